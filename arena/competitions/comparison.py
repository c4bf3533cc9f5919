"""A comparison plays a new bot against an old one, deal after deal, until it is clear which is stronger.

Its pairing, `UntilDecided`, feeds the deals to the test of sequential_test.py. The rest of the file stores the question
and its verdict, and puts that verdict into words.

A commitment binds a round's `planned_deals`. A comparison plans all the deals that it could ever be asked for, and
keeps its limit in `deals`. So it can be carried on under the same commitment, with the same seed's next deals.
"""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import trio

from arena.competitions.competition import Account, Competition, Plan, Report
from arena.competitions.field import Field, new_field
from arena.competitions.pairing import Calculation, RoundRobin, RoundSetup, Terms
from arena.competitions.sequential_test import BOUND, ComparisonResult, SequentialTest
from arena.competitions.tournament import require_anchor
from arena.dominoes import Deal, Rules
from arena.dominoes.exported import FORMAT
from arena.dominoes.luck import luck_of_deals
from arena.dominoes.match import new_seed
from arena.dominoes.records import Record
from arena.errors import InputError
from arena.play.launch import Conditions
from arena.play.pool import Pool
from arena.progress import MatchesPlayed, Notice, OnProgress, ProgressEvent, RoundStarted
from arena.results.rounds import Round, derived_seed
from arena.results.scale import Floats
from arena.results.snapshot import Snapshot
from arena.results.store import Store
from arena.settings import COMPARE, Settings
from arena.text import counted, printable

_DEALS_AT_ONCE = 100
_PLANNED_DEALS = 1_000_000_000  # This is the most that --max-deals takes.
_METHOD = (
    "Two bots play until a sequential test reaches its verdict. "
    "The test allows for the luck of the tiles, so its figures differ from the plain ratings in the standings."
)


@dataclass(frozen=True)
class Question:
    """A question is what a comparison asks, as it is stored, with the answer once there is one."""

    elo0: float
    elo1: float
    result: ComparisonResult | None = None


class Comparison(Competition):
    kind = "comparison"
    takes = COMPARE

    field: Field | None = None  # A caller that has its two bots ready gives them here, in place of the settings' bots.

    def __init__(self, settings: Settings, pool: Pool, progress: OnProgress, folder: Path | None = None) -> None:
        def report(event: ProgressEvent) -> None:
            # A comparison is for its author, who has nobody to announce a commitment to.
            progress(Notice("Playing until the answer is clear.") if isinstance(event, RoundStarted) else event)

        super().__init__(settings, pool, report, folder)

    @classmethod
    def require_max_deals(cls, folder: Path) -> None:
        pass

    async def plan(self) -> Plan:
        settings = self.settings
        if settings.elo0 >= settings.elo1:
            raise InputError(f"--elo1 must be above --elo0, and they are {settings.elo1:g} and {settings.elo0:g}.")
        pair = self.field or await new_field(settings, self.pool, self.progress)
        require_anchor(settings, [bot.name for bot in pair.bots.values()])
        field = pair.with_copies([1] * (settings.rules.sides - 2))  # The old bot takes every side but one.
        terms = Terms("round-robin", settings.seed or new_seed(), deals=settings.max_deals)
        pairing = UntilDecided(terms, field.setup(), settings.rules, Question(settings.elo0, settings.elo1))
        return await self.plan_with(field, pairing)

    async def plan_the_rest(self) -> Plan | None:
        question, so_far = await trio.to_thread.run_sync(read_question, self.store), await self.so_far()
        round, rules, limit = so_far.rounds[-1], so_far.info.rules, self.settings.carry_on_to
        if limit == round.next_deal and not question.result:  # The command was interrupted, and is given again.
            limit = None
        if limit:
            _require_can_carry_on(question.result, so_far, limit, self.store.folder)
        elif question.result:
            return None
        if self.field:
            field = self.field.with_copies([1] * (rules.sides - 2))
        elif so_far.is_complete(round) and not limit:  # It lacks only its verdict, so it needs no bots.
            field = Field({}, Conditions(rules, round.limits))
        else:
            field, _ = await self.field_to_go_on(round, so_far, None)
        if limit:  # The bots are ready first, so that a refusal of theirs leaves the old verdict in place.
            await trio.to_thread.run_sync(_carry_on, self.store, question, limit)
        terms = Terms("round-robin", "", deals=limit or round.next_deal)
        pairing = UntilDecided(terms, field.setup(), rules, question, round.first_deal + 1)
        plan = await self.plan_with(field, pairing)
        await trio.to_thread.run_sync(lambda: pairing.add_matches(list(self.store.matches.records())))
        return plan

    def describe(self, plan: Plan) -> str:
        return f"At most: {super().describe(plan)}"

    def store_own_settings(self, store: Store) -> None:
        store.database.put("comparison", Question(self.settings.elo0, self.settings.elo1), id=1)

    async def conclude(self, plan: Plan | None) -> None:
        await super().conclude(plan)
        if plan and isinstance(plan.pairing, UntilDecided) and (result := plan.pairing.test.result):
            await trio.to_thread.run_sync(put_result, self.store, result)

    def report(self) -> Report:
        result = read_question(self.store).result
        assert result
        new, old = compared_names(self.store)
        if self.store.info().output_format == "json":
            return Report(result_as_json(result, new, old), self.folder, result.verdict)
        new, old = _names_with_partners(self.store)
        return Report(result_as_text(result, new, old, self.store.folder), self.folder, result.verdict)

    @classmethod
    def account(cls, store: Store) -> Account:
        if not (result := read_question(store).result):
            return Account(
                "Comparison", "The comparison has no verdict yet.", "", _METHOD, "It goes on until there is a verdict."
            )
        new, old = _names_with_partners(store)
        elo, low, high = (f"{number:+.1f}".replace("-", "−") for number in (result.elo, result.low, result.high))
        interval = f"with a 95% interval of {low} to {high}, after {counted(result.deals, 'deal')}"
        return Account(
            "Comparison",
            _headline(result, new, old),
            f"The test's estimate for {new} is {elo} Elo, {interval}.",
            _METHOD,
        )


class UntilDecided(RoundRobin):
    """One table plays until the test has a result. The test gets whole deals in order, however they come in."""

    needs_deals_in_order = True

    def __init__(self, terms: Terms, setup: RoundSetup, rules: Rules, question: Question, min_deals: int = 1) -> None:
        """Set up a test that may take at most the terms' deals. Only the last round can be cut, hence `min_deals`."""
        super().__init__(terms, setup, [tuple(range(setup.sides))])
        self.test = SequentialTest(question.elo0, question.elo1, terms.deals or 0, min_deals)
        self._rules = rules
        self._dealt_from: Sequence[Round] = []
        self._matches: dict[int, list[Record]] = {}  # A deal's matches are kept here until the test takes it.
        self._luck: dict[int, Floats] = {}
        self._needing_luck: list[int] = []

    def next_round(self, so_far: Snapshot) -> Round | None:
        if round := super().next_round(so_far):
            self._dealt_from = so_far.rounds or [round]
        return round

    def choose(self, so_far: Snapshot) -> Round | None:
        round = super().choose(so_far)
        return replace(round, planned_deals=_PLANNED_DEALS) if round else None

    def is_finished(self, round: Round, so_far: Snapshot) -> bool:
        return self.decided

    def add_matches(self, records: Sequence[Record]) -> None:
        for record in records:
            deal = record.match // self.setup.sides
            self._matches[deal] = sorted([*self._matches.get(deal, ()), record])
            if len(self._matches[deal]) == self.setup.sides:
                self._needing_luck.append(deal)

    def next_calculation(self) -> Calculation[list[Floats]] | None:
        if not self._needing_luck:
            return None
        indexes, self._needing_luck = self._needing_luck[:_DEALS_AT_ONCE], self._needing_luck[_DEALS_AT_ONCE:]
        deals = [(self._deal(index), self._matches[index]) for index in indexes]
        return Calculation(partial(luck_of_deals, self._rules, deals), partial(self._add_luck, indexes))

    @property
    def decided(self) -> bool:
        return self.test.result is not None

    def progress(self, round: Round, played: int) -> MatchesPlayed:
        share, verdict = min(1, abs(self.test.llr) / BOUND), "better" if self.test.llr > 0 else "not better"
        return replace(super().progress(round, played), status=f' at most; {share:.0%} of the way to "{verdict}"')

    def _deal(self, number: int) -> Deal:
        round = next(round for round in self._dealt_from if number < round.next_deal)
        return round.deal(0, number - round.first_deal)

    def _add_luck(self, indexes: list[int], luck: list[Floats]) -> None:
        self._luck.update(zip(indexes, luck, strict=True))
        while not self.decided and (index := self.test.deals) in self._luck:
            self.test.add_deal(self._matches.pop(index), self._luck.pop(index))


def read_question(store: Store) -> Question:
    with store.database.as_damage():
        return store.database.read(Question, "comparison")[0]


def read_result(store: Store) -> ComparisonResult | None:
    """Return the verdict that the store holds, or None if it holds none, whatever kind of results they are."""
    return next((question.result for question in store.database.read(Question, "comparison")), None)


def put_result(store: Store, result: ComparisonResult) -> None:
    """Store the verdict, and leave a finished round of just the deals that it used."""
    used = _ending_at(store.rounds()[-1], result.deals)
    with store.database.transaction():
        store.matches.delete_from(used.matches.stop)
        store.change_round(used)
        store.database.put("comparison", Question(result.elo0, result.elo1, result), id=1)


def _require_can_carry_on(result: ComparisonResult | None, so_far: Snapshot, limit: int, folder: Path) -> None:
    resume, last = _resume_command(folder), so_far.rounds[-1]
    if result and result.reason == "faults":
        raise InputError(
            "More deals can't settle it, because forfeits would decide. Mend the faults, and compare again."
        )
    if result and result.reason != "max-deals":
        raise InputError(f"This comparison is already decided: {result.verdict}. To see its figures: {resume}")
    played = int(so_far.outcomes.match.max(initial=-1)) // last.sides + 1
    if limit <= played:
        raise InputError(
            f"--max-deals counts the deals in all, so it must be above the {played:,} that it has reached."
        )
    if not result and limit > _committed_to(last):
        committed = counted(_committed_to(last), "deal")
        raise InputError(f"This comparison is committed to {committed}. Finish those first, with: {resume}")


def _carry_on(store: Store, question: Question, limit: int) -> None:
    """Drop the verdict and store the new limit, both at once, so that a plain `resume` can finish the job."""
    for suffix in ("json", "csv", "md"):  # These say that play is complete, which `verify` would hold against it.
        (store.folder / f"leaderboard.{suffix}").unlink(missing_ok=True)
    last = store.rounds()[-1]
    with store.database.transaction():
        if limit <= _committed_to(last):
            store.change_round(_ending_at(last, limit))
        else:  # Earlier releases committed to no more than the limit, so further deals need a round of their own.
            number = last.number + 1
            more = replace(last, seed=derived_seed(last.seed or "", number), number=number, first_deal=last.next_deal)
            store.begin_round(_ending_at(replace(more, afresh=False, planned_deals=_PLANNED_DEALS), limit))
        store.database.put("comparison", replace(question, result=None), id=1)
        store.add_act("carry-on", None, f"The limit of {counted(last.next_deal, 'deal')} was changed to {limit:,}.")


def _committed_to(last: Round) -> int:
    """Return how many deals in all the commitments allow."""
    return last.first_deal + (last.planned_deals or last.deals)


def _ending_at(last: Round, deals: int) -> Round:
    """Return the last round as it is with this many deals in all. Its commitment still holds."""
    return replace(last, deals=deals - last.first_deal, planned_deals=last.planned_deals or last.deals)


def _resume_command(folder: Path) -> str:
    return f"arena resume {printable(shlex.quote(str(folder)))}"


def compared_names(store: Store) -> tuple[str, str]:
    new, old, *_ = store.entries()  # Any others are copies of the old one.
    return new.name, old.name


def _names_with_partners(store: Store) -> list[str]:
    return [f"{one.name} with {one.partner.name}" if one.partner else one.name for one in store.entries()[:2]]


def result_as_json(result: ComparisonResult, new: str, old: str) -> str:
    return json.dumps({"format": FORMAT, "new": new, "old": old, **asdict(result)}, indent=1, allow_nan=False)


def result_as_text(result: ComparisonResult, new: str, old: str, folder: Path = Path("DIR")) -> str:
    names = {"new": printable(new), "old": printable(old)}
    faults = [
        f"{names[role]} forfeited {counted(sum(kinds.values()), 'match', 'matches')}: "
        + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        for role, kinds in result.faults.items()
        if kinds
    ]
    lines = [
        f"{result.verdict.capitalize()}: {_explanation(result, folder, **names)}",
        "",
        f"Elo     {result.elo:+.1f}, with a 95% interval of {result.low:+.1f} to {result.high:+.1f}",
        f"Wins    {result.wins['new']:,} to {result.wins['old']:,} in {counted(result.deals, 'deal')}",
        "Faults  " + ("\n        ".join(faults) or "none"),
    ]
    if result.verdict == "better" and result.reason == "bound" and result.low <= result.elo0:
        lines += ["", f"This is a narrow result: the gain could be {result.elo0:g}. To be surer, compare on new deals."]
    return "\n".join(lines)


def _explanation(result: ComparisonResult, folder: Path, new: str, old: str) -> str:
    match result.reason, result.verdict:
        case "identical", _:
            return f"{new} and {old} made the same moves in every deal."
        case "faults", _:
            return f"forfeits would decide between {new} and {old}. Mend the faults, and compare again."
        case "max-deals", _:
            mend = "Mend the faults, or carry" if any(result.faults.values()) else "Carry"
            advice = f"{mend} on with: {_resume_command(folder)} --max-deals {2 * result.deals}"
            return f"{counted(result.deals, 'deal')} didn't settle {new} against {old}. {advice}"
        case _, "better" if result.elo0 == 0:
            return f"{new} is stronger than {old}."
        case _, "better":
            return f"{new} gains more than {result.elo0:g} Elo on {old}."
        case _:
            return f"{new} gains less than {result.elo1:g} Elo on {old}, if anything."


def _headline(result: ComparisonResult, new: str, old: str) -> str:
    deals = counted(result.deals, "deal")
    if result.reason == "identical":
        return f"Not better: {new} and {old} made the same moves in all {deals}."
    if result.verdict == "undecided":
        cause = "forfeits would decide it" if result.reason == "faults" else f"{deals} didn't settle it"
        return f"Undecided between {new} and {old}: {cause}."
    gain = f"gains less than {result.elo1:g} Elo on {old}, if anything"
    if result.verdict == "better":
        gain = f"gains more than {result.elo0:g} Elo on {old}" if result.elo0 else f"is stronger than {old}"
    return f"{result.verdict.capitalize()}: {new} {gain}."
