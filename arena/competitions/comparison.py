"""A comparison plays a new bot against an old one, deal after deal, until it is clear which is stronger.

Its pairing, `UntilDecided`, feeds one round's deals to the test of sequential_test.py. The rest of the file stores the
question and its verdict, and puts that verdict into words.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import trio

from arena.competitions.competition import Account, Competition, Plan, Report
from arena.competitions.field import Field, new_field
from arena.competitions.pairing import Calculation, RoundRobin, RoundSetup, Terms
from arena.competitions.sequential_test import BOUND, ComparisonResult, SequentialTest
from arena.competitions.tournament import require_anchor
from arena.dominoes import Rules
from arena.dominoes.exported import FORMAT
from arena.dominoes.luck import luck_of_deals
from arena.dominoes.match import new_seed
from arena.dominoes.records import Record
from arena.errors import InputError
from arena.play.launch import Conditions
from arena.progress import MatchesPlayed
from arena.results.rounds import Round
from arena.results.scale import Floats
from arena.results.snapshot import Snapshot
from arena.results.store import Store
from arena.settings import COMPARE
from arena.text import counted, printable

_DEALS_AT_ONCE = 100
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
        if question.result:
            return None
        (round,) = so_far.rounds
        rules = so_far.info.rules
        if self.field:
            field = self.field.with_copies([1] * (rules.sides - 2))
        elif so_far.is_complete(round):  # It was stopped between its last match and its verdict, so it needs no bots.
            field = Field({}, Conditions(rules, round.limits))
        else:
            field, _ = await self.field_to_go_on(round, so_far, None)
        pairing = UntilDecided(Terms("round-robin", "", deals=round.deals), field.setup(), rules, question)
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
        render = result_as_json if self.store.info().output_format == "json" else result_as_text
        return Report(render(result, *compared_names(self.store)), self.folder, result.verdict)

    @classmethod
    def account(cls, store: Store) -> Account:
        if not (result := read_question(store).result):
            return Account(
                "Comparison", "The comparison has no verdict yet.", "", _METHOD, "It goes on until there is a verdict."
            )
        new, old = compared_names(store)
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

    def __init__(self, terms: Terms, setup: RoundSetup, rules: Rules, question: Question) -> None:
        """Set up a test that may take at most the terms' deals."""
        super().__init__(terms, setup, [tuple(range(setup.sides))])
        self.test = SequentialTest(question.elo0, question.elo1, terms.deals or 0)
        self._rules = rules
        self._round: Round | None = None
        self._matches: dict[int, list[Record]] = {}  # A deal's matches are kept here until the test takes it.
        self._luck: dict[int, Floats] = {}
        self._needing_luck: list[int] = []

    def next_round(self, so_far: Snapshot) -> Round | None:
        self._round = super().next_round(so_far)
        return self._round

    def is_finished(self, round: Round, so_far: Snapshot) -> bool:
        return self.decided

    def add_matches(self, records: Sequence[Record]) -> None:
        for record in records:
            deal = record.match // self.setup.sides
            self._matches[deal] = sorted([*self._matches.get(deal, ()), record])
            if len(self._matches[deal]) == self.setup.sides:
                self._needing_luck.append(deal)

    def next_calculation(self) -> Calculation[list[Floats]] | None:
        if not self._needing_luck or not self._round:
            return None
        indexes, self._needing_luck = self._needing_luck[:_DEALS_AT_ONCE], self._needing_luck[_DEALS_AT_ONCE:]
        deals = [(self._round.deal(0, index), self._matches[index]) for index in indexes]
        return Calculation(partial(luck_of_deals, self._rules, deals), partial(self._add_luck, indexes))

    @property
    def decided(self) -> bool:
        return self.test.result is not None

    def progress(self, round: Round, played: int) -> MatchesPlayed:
        return replace(super().progress(round, played), status=f" at most; LLR {self.test.llr:+.2f} of ±{BOUND:.2f}")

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
    (round,) = store.rounds()
    used = replace(round, deals=result.deals, planned_deals=round.deals)
    with store.database.transaction():
        store.matches.delete_from(used.matches.stop)
        store.change_round(used)
        store.database.put("comparison", Question(result.elo0, result.elo1, result), id=1)


def compared_names(store: Store) -> tuple[str, str]:
    new, old, *_ = store.entries()  # Any others are copies of the old one.
    return new.name, old.name


def result_as_json(result: ComparisonResult, new: str, old: str) -> str:
    return json.dumps({"format": FORMAT, "new": new, "old": old, **asdict(result)}, indent=1, allow_nan=False)


def result_as_text(result: ComparisonResult, new: str, old: str) -> str:
    names = {"new": printable(new), "old": printable(old)}
    faults = [
        f"{names[role]} forfeited {counted(sum(kinds.values()), 'match', 'matches')}: "
        + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        for role, kinds in result.faults.items()
        if kinds
    ]
    lines = [
        f"{result.verdict.capitalize()}: {_explanation(result, **names)}",
        "",
        f"Elo     {result.elo:+.1f}, with a 95% interval of {result.low:+.1f} to {result.high:+.1f}",
        f"Wins    {result.wins['new']:,} to {result.wins['old']:,} in {counted(result.deals, 'deal')}",
        f"LLR     {result.llr:+.2f}, with bounds of {-BOUND:+.2f} and {BOUND:+.2f}",
        "Faults  " + ("\n        ".join(faults) or "none"),
    ]
    return "\n".join(lines)


def _explanation(result: ComparisonResult, new: str, old: str) -> str:
    match result.reason, result.verdict:
        case "identical", _:
            return f"{new} and {old} made the same moves in every deal."
        case "faults", _:
            return f"forfeits would decide between {new} and {old}. Mend the faults, and compare again."
        case "max-deals", _:
            mend = "Mend the faults, or raise" if any(result.faults.values()) else "Raise"
            return f"{counted(result.deals, 'deal')} didn't settle {new} against {old}. {mend} --max-deals."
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
