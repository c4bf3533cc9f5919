"""A league's ladder plays rounds among the current versions, which add to the standings or start them over.

`Ladder` plays what the organiser asks for. `EverydayPlay` plays the short rounds that a server starts by itself.
"""

import contextlib
import math
import statistics
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import trio

from arena.competitions.adaptive import OneAdaptiveRound
from arena.competitions.competition import Competition, Plan, Report, terms_of
from arena.competitions.field import Field
from arena.competitions.pairing import RoundSetup, Terms, table_depths
from arena.competitions.tournament import require_anchor
from arena.dominoes.match import new_seed
from arena.errors import InputError
from arena.files import opened_in_thread
from arena.league.folder import League, load_league_settings, open_league, read_league
from arena.play.launch import Conditions
from arena.play.pool import Pool
from arena.play.preparing import find_broken_bots
from arena.programs.versions import Bot
from arena.progress import BotSkipped, FolderOpened, Notice, OnProgress
from arena.results.rounds import MOST_TABLES, Round, Table, all_tables
from arena.results.snapshot import Snapshot
from arena.results.store import Entry, lock_for_play
from arena.results.totals import totals_of
from arena.settings import LEAGUE, Settings
from arena.text import counted, long_duration

_NOTHING_LACKING = (
    "Every table has been played with the current versions. "
    "For more matches, use --pairing adaptive with a budget, or start over with --all."
)

_AS_PLANNED = "That play is finished as it was planned. Any other pairing or budget needs another run."
_SHORT_ROUND_SECONDS = 8.0
_RETRY_BROKEN_SECONDS = 600.0
_ARENA_SECONDS = 0.003  # This is roughly the arena's own share of a match.
_MOVES_FOR_A_POINT = 1 / 3  # A bot is asked about this often in a match, for each point of the target.


class Ladder(Competition):
    kind = "league"
    takes = LEAGUE
    resume_command = ("league", "run")

    def __init__(
        self, settings: Settings, pool: Pool, progress: OnProgress, folder: Path | None, league: League | None = None
    ) -> None:
        """Pass `league` too if it is already open. The caller must then hold its lock for play."""
        super().__init__(settings, pool, progress, folder)
        self._league = league

    @classmethod
    def load_settings(cls, flags: Mapping[str, Any], folder: Path) -> Settings:
        return load_league_settings(folder, flags)

    @property
    def league(self) -> League:
        assert self._league, "it has none until it is opened"
        return self._league

    async def open(self, until: contextlib.AsyncExitStack) -> None:
        assert self.folder
        if not self._league:
            if not self.settings.dry_run:
                until.enter_context(lock_for_play(self.folder))
                self.progress(FolderOpened(self.folder))
            open_it = partial(read_league if self.settings.dry_run else open_league, self.folder)
            self._league = await until.enter_async_context(opened_in_thread(open_it))
        self._store = self._league.store

    async def start(self) -> Report:
        """Finish any unfinished play in place of anything new, unless the standings are to start over after it."""
        async with self.opened():
            unfinished = await self.plan_the_rest()
            if not unfinished:
                return await self.carry_out(await self.plan())
            if not self.settings.afresh or _starts_over(unfinished):
                self.progress(Notice(_AS_PLANNED))
                return await self.carry_out(unfinished)
            finished = await self.carry_out(unfinished)
            afresh = await self.carry_out(await self.plan())
        if self.settings.dry_run:
            return Report(f"{finished.text}\nThen the standings start over.\n{afresh.text}")
        return afresh

    async def plan(self) -> Plan:
        settings, sides, so_far = self.settings, self.settings.rules.sides, await self.so_far()
        terms = replace(terms_of(settings), first_round=len(so_far.rounds) + 1, afresh=settings.afresh)
        knockout = settings.pairing == "knockout"
        if knockout and settings.afresh:
            raise InputError("A knockout leaves the standings alone, so it doesn't take --all.")
        current = await trio.to_thread.run_sync(self.league.current)
        _require_a_table(len(current), sides, "it has")
        require_anchor(settings, [entry.name for entry in so_far.entries])
        if knockout:
            current = await trio.to_thread.run_sync(_seeded, current, so_far, settings.top)
        elif settings.pairing == "round-robin":
            require_few_tables(len(current), sides)

        field, broken = await self._ready(current, self.league.conditions())
        if broken and (settings.afresh or knockout):
            raise InputError(_choices(broken, "Nothing was played."))
        for reason in broken.values():
            self.progress(BotSkipped(reason))
        _require_a_table(len(field.bots), sides, "those that start are")
        setup = replace(_with_absent(field, broken, so_far), rated=not knockout)
        self._warn_of_changes(terms, so_far)

        def tables() -> list[Table]:
            every = _every_table(setup)
            return every if terms.has_budget or terms.afresh else _lacking(every, setup, so_far, settings.deals)

        return await self.plan_on_terms(field, terms, setup, tables)

    async def field_to_go_on(self, last: Round, so_far: Snapshot, terms: Terms | None) -> tuple[Field, RoundSetup]:
        self.progress(Notice(f"Finishing round {last.number}. Any later submission waits for the next."))
        entries = so_far.entries
        conditions = Conditions(so_far.info.rules, last.limits, self.league.sandbox(even_if_off=last.sandbox))
        left = {bot for bot in last.field if entries[bot].withdrawn}.union(last.withdrawn)
        seated = {last.field[place] for table in last.tables for place in table}
        needed = {bot: entries[bot] for bot in last.field if bot not in left and (terms or bot in seated)}
        field, broken = await self._ready(needed, conditions)
        if stuck := {bot: reason for bot, reason in broken.items() if bot in seated or last.stage}:
            raise InputError(_choices(stuck, f"Or drop round {last.number}: arena league run DIR --cancel"))
        absent = frozenset(last.field).difference(field.bots)
        return field, RoundSetup(last.field, last.sides, last.limits, last.sandbox, last.pairing != "knockout", absent)

    def tables_to_go_on(self, setup: RoundSetup, so_far: Snapshot) -> Sequence[Table]:
        return _every_table(setup)

    async def so_far(self) -> Snapshot:
        so_far = await super().so_far()
        if so_far.info.rules == self.settings.rules:
            return so_far
        # A dry run doesn't store league.toml's rules, which may change until the first round.
        return replace(Snapshot.before_play(replace(so_far.info, rules=self.settings.rules)), entries=so_far.entries)

    async def play(self, plan: Plan) -> None:
        if (anchor := self.settings.anchor) and anchor != self.league.settings.anchor:
            await trio.to_thread.run_sync(lambda: self.store.put_info(replace(self.store.info(), anchor=anchor)))
        if not plan.first_round and not plan.pairing.rounds:
            self.progress(Notice(_why_nothing(plan)))
        await super().play(plan)

    def describe(self, plan: Plan) -> str:
        """Describe the plan, and say how long it would take at the bots' measured speed."""
        if not (first := plan.first_round):
            return _why_nothing(plan)
        pairing, so_far, jobs = plan.pairing, self.store.snapshot(), max(1, self.pool.size)
        lines, matches = [pairing.describe(first)], pairing.expected_matches(first)
        if first.started:
            left = so_far.left_to_play(first)
            lines.append(f"Round {first.number} is unfinished, and lacks {counted(left, 'match', 'matches')}.")
            matches -= len(first.matches) - left

        # A series may seat any bot of its field, whatever its first round has.
        seated = (
            list(plan.field.bots) if pairing.is_series else [first.field[at] for table in first.tables for at in table]
        )
        measured = _seconds_for_a_match(so_far)
        at_most = first.limits.move_ms / 1000 * self.settings.rules.target * _MOVES_FOR_A_POINT
        thinking = statistics.fmean(measured.get(so_far.entries[bot].name, at_most) for bot in seated)
        pace = (first.sides * thinking + _ARENA_SECONDS) / jobs
        seconds = min(matches * pace, (pairing.terms.most_seconds or math.inf) - pairing.terms.seconds_played)
        lines.append(
            f"That would take about {long_duration(seconds)}, with {counted(jobs, 'match', 'matches')} at once."
        )
        if unmeasured := len({so_far.entries[bot].name for bot in seated} - measured.keys()):
            lines.append(
                f"{counted(unmeasured, 'bot')} with no match yet may be quicker: each is taken to use all its time."
            )
        return "\n".join(lines)

    async def _ready(self, entries: Mapping[int, Entry], conditions: Conditions) -> tuple[Field, dict[int, str]]:
        """Return the field of those that start, in the order given, and what is wrong with each of the others."""
        bots: dict[int, Bot] = {}
        broken: dict[int, str] = {}

        def read_versions() -> None:
            for number, entry in entries.items():
                try:
                    bots[number] = self.league.bot(entry)
                except InputError as error:
                    broken[number] = f"{entry.name} is broken. {error}"

        await trio.to_thread.run_sync(read_versions)
        broken |= await find_broken_bots(self.pool, conditions, self._untried(bots), self.progress)
        return Field({number: bot for number, bot in bots.items() if number not in broken}, conditions), broken

    def _untried(self, bots: dict[int, Bot]) -> dict[int, Bot]:
        """Return the bots that must be launched to see whether they start."""
        return bots

    def _warn_of_changes(self, terms: Terms, so_far: Snapshot) -> None:
        if terms.afresh or terms.pairing == "knockout" or not so_far.counted_rounds:
            return
        last, is_plain = so_far.counted_rounds[-1], terms.pairing == "round-robin" and not terms.has_budget
        if last.limits != self.settings.limits or (
            is_plain and last.pairing == "round-robin" and last.deals != terms.deals
        ):
            self.progress(
                Notice("The limits or deals have changed. Earlier matches still count, until a round with --all.")
            )


class EverydayPlay(Ladder):
    """This is a server's ladder.

    Each `start` plays one adaptive round of a few seconds, and leaves the bots running for the next.
    """

    def __init__(self, league: League, pool: Pool, progress: OnProgress) -> None:
        super().__init__(league.settings, pool, progress, league.folder, league)
        self.has_played = False  # After a `start`, false means that the ranking is settled, or that too few can play.
        self._started: set[Bot] = set()
        self._broken_at: dict[int, float] = {}
        self._deals = 0

    async def plan(self) -> Plan:
        settings, moment = self.settings, time.monotonic()
        current, so_far = await trio.to_thread.run_sync(self.league.current), await self.so_far()
        resting = {bot for bot, when in self._broken_at.items() if moment - when < _RETRY_BROKEN_SECONDS}
        field, broken = await self._ready(
            {bot: current[bot] for bot in current if bot not in resting}, self.league.conditions()
        )
        self._started = set(field.bots.values())
        for bot, reason in broken.items():
            self.progress(BotSkipped(reason))
            self._broken_at[bot] = moment
        top = settings.top if settings.pairing == "adaptive" else None
        terms = Terms("adaptive", new_seed(), len(so_far.rounds) + 1, afresh=False, top=top)
        setup = _with_absent(field, current.keys() - field.bots.keys(), so_far)
        return await self.plan_with(field, OneAdaptiveRound(terms, setup, max(1, self.pool.size, self._deals)))

    async def carry_out(self, plan: Plan | None) -> Report:
        self.has_played = bool(plan and plan.first_round)
        if plan and (round := plan.first_round) and not round.started:
            began = time.monotonic()
            await self.play(plan)
            self._deals = int(
                len(round.tables) * round.deals * min(4, _SHORT_ROUND_SECONDS / (time.monotonic() - began))
            )
            return Report("")
        if plan and not plan.first_round and not (await self.so_far()).rounds:
            return Report("")  # There is no leaderboard to write yet.
        return await super().carry_out(plan)

    def _untried(self, bots: dict[int, Bot]) -> dict[int, Bot]:
        return {number: bot for number, bot in bots.items() if bot not in self._started}


def require_few_tables(entrants: int, sides: int) -> None:
    if (count := math.comb(entrants, sides)) > MOST_TABLES:
        raise InputError(f"{entrants} entrants make {count:,} tables, which is too many. Use --pairing adaptive.")


def _require_a_table(entrants: int, sides: int, which: str) -> None:
    if entrants < sides:
        raise InputError(
            f"The league's game needs {sides} entrants, and {which} {counted(entrants, 'entrant')}. "
            "Add more with: arena submit SOURCE --league DIR"
        )


def _starts_over(plan: Plan) -> bool:
    if plan.pairing.is_series:
        return plan.pairing.terms.afresh
    return plan.first_round is not None and plan.first_round.afresh


def _with_absent(field: Field, absent: Collection[int], so_far: Snapshot) -> RoundSetup:
    """Return the round's setup, in which a bot that sits out keeps its place in the standings from earlier matches."""
    rated = {bot for round in so_far.counted_rounds for bot in round.field}.intersection(absent) if absent else set()
    return replace(field.setup(), field=(*field.bots, *sorted(rated)), absent=frozenset(rated))


def _every_table(setup: RoundSetup) -> list[Table]:
    places = [place for place, bot in enumerate(setup.field) if bot not in setup.absent]
    return [tuple(places[at] for at in table) for table in all_tables(len(places), setup.sides)]


def _lacking(tables: Sequence[Table], setup: RoundSetup, so_far: Snapshot, deals: int) -> list[Table]:
    """Return the tables that have had neither a plain round robin nor as many deals in other ways."""
    earlier = so_far.counted_rounds
    depths, met = table_depths(earlier), table_depths(round for round in earlier if round.pairing == "round-robin")
    seated = {table: frozenset(setup.field[place] for place in table) for table in tables}
    return [table for table, bots in seated.items() if bots not in met and depths[bots] < deals]


def _seeded(current: Mapping[int, Entry], so_far: Snapshot, top: int | None) -> dict[int, Entry]:
    """Order a knockout's entrants by the standings. Benchmarks stay out, and entrants with no rating come last."""
    order = {row.bot: at for at, row in enumerate(so_far.leaderboard().standings) if row.rated}
    entrants = [bot for bot, entry in current.items() if not entry.benchmark]
    _require_a_table(len(entrants), 2, "besides benchmarks it has")
    return {
        bot: current[bot] for bot in sorted(entrants, key=lambda bot: order.get(current[bot].name, len(order)))[:top]
    }


def _seconds_for_a_match(so_far: Snapshot) -> dict[str, float]:
    """Return each entrant's thinking time in a match, by the last of its versions that has played."""
    totals, size = totals_of(so_far.outcomes), len(so_far.entries)
    played, ms = totals.by_bot(size, totals.matches[:, None]), totals.by_bot(size, totals.total_ms)
    return {entry.name: ms[bot] / played[bot] / 1000 for bot, entry in enumerate(so_far.entries) if played[bot]}


def _why_nothing(plan: Plan) -> str:
    if plan.pairing.rounds:
        return "Its last round has been played."
    return "The ranking is settled." if plan.pairing.terms.pairing == "adaptive" else _NOTHING_LACKING


def _choices(broken: Mapping[int, str], last_words: str) -> str:
    advice = (
        "Mend what it needs, or take it out with: arena league withdraw DIR NAME\n"
        "Before a new round, you can also submit a version that works, or restore an earlier one."
    )
    return "\n".join([*broken.values(), advice, last_words])
