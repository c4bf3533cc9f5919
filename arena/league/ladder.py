"""A league's ladder plays rounds among the current versions, which add to the standings or start them over.

`Ladder` plays the rounds that the organiser asks for. everyday.py plays those that a server starts by itself.
"""

import contextlib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import trio

from arena.competitions.competition import Account, Competition, Plan, Report, terms_of
from arena.competitions.field import Field
from arena.competitions.pairing import RoundSetup, Terms, table_depths
from arena.competitions.runner import end_series
from arena.competitions.tournament import require_anchor
from arena.errors import InputError
from arena.files import opened_in_thread
from arena.league.estimates import estimate
from arena.league.folder import League, load_league_settings, open_league, read_league
from arena.league.readiness import ready_versions, record_builds
from arena.play.pool import Pool
from arena.progress import BotSkipped, FolderOpened, Notice, OnProgress
from arena.results.rounds import MOST_TABLES, Round, Table, all_tables
from arena.results.snapshot import Snapshot
from arena.results.store import Store, lock_for_play
from arena.settings import LEAGUE, Settings
from arena.text import counted

_NOTHING_LACKING = (
    "Every table has been played with the current versions. "
    "For more matches, use --pairing adaptive with a budget, or start over with --all."
)

CHOICES = (
    "You can mend what it needs, submit a version that works, restore an earlier one, or withdraw it. "
    "From the command line, that is: arena league withdraw DIR NAME"
)
AS_PLANNED = "That play is finished as it was planned. Any other pairing or budget needs another run."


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

    @classmethod
    def account(cls, store: Store) -> Account:
        counts = "Only matches between the entrants' current versions count, under limits that today's would allow."
        return Account("League", goes_on=True, what_counts=counts)

    async def start(self) -> Report:
        async with self.opened():
            return await self.play_ladder()

    async def play_ladder(self) -> Report:
        """Finish any unfinished play in place of anything new, unless the standings are to start over after it."""
        unfinished = await self.plan_the_rest()
        if not unfinished:
            return await self.carry_out(await self.plan())
        if not self.settings.afresh or _starts_over(unfinished):
            self.progress(Notice(AS_PLANNED))
            return await self.carry_out(unfinished)
        finished = await self.carry_out(unfinished)
        afresh = await self.carry_out(await self.plan())
        if self.settings.dry_run:
            return Report(f"{finished.text}\nThen the standings start over.\n{afresh.text}")
        return afresh

    async def plan(self) -> Plan:
        settings, sides, so_far = self.settings, self.settings.rules.sides, await self.so_far()
        terms = replace(terms_of(settings), first_round=len(so_far.rounds) + 1, afresh=settings.afresh)
        current = await trio.to_thread.run_sync(self.league.current)
        _require_a_table(len(current), sides, "it has")
        require_anchor(settings, [entry.name for entry in so_far.entries])
        if settings.pairing == "round-robin":
            require_few_tables(len(current), sides)

        field, broken = await ready_versions(self.league, current, self.league.conditions(), self.pool, self.progress)
        if broken and settings.afresh:
            raise InputError("\n".join([*broken.values(), CHOICES, "Nothing was played."]))
        for reason in broken.values():
            self.progress(BotSkipped(reason))
        _require_a_table(len(field.bots), sides, "those that start are")
        setup = _with_absent(field, broken, so_far)

        def tables() -> list[Table]:
            every = _every_table(setup)
            return every if terms.has_budget or terms.afresh else _lacking(every, setup, so_far, settings.deals)

        return await self.plan_on_terms(field, terms, setup, tables)

    async def plan_the_rest(self) -> Plan | None:
        so_far = await self.so_far()
        if (
            so_far.more_to_come
            and not so_far.counting.has_todays(so_far.rounds[-1].limits)
            and not self.settings.dry_run
        ):
            await trio.to_thread.run_sync(end_series, self.store)  # More rounds under its limits might never count.
        return await super().plan_the_rest()

    async def field_to_go_on(self, last: Round, so_far: Snapshot, terms: Terms | None) -> tuple[Field, RoundSetup]:
        """Have the last round's bots ready again. One that no longer starts sits the rest of it out."""
        self.progress(Notice(f"Finishing round {last.number}. Any later submission waits for the next."))
        entries, sandbox = so_far.entries, self.league.sandbox(even_if_off=last.sandbox)
        conditions = replace(self.league.conditions(), limits=last.limits, sandbox=sandbox)
        left = {bot for bot in last.field if entries[bot].withdrawn}.union(last.withdrawn)
        seated = {last.field[place] for table in last.tables for place in table}
        needed = {bot: entries[bot] for bot in last.field if bot not in left and (terms or bot in seated)}
        field, broken = await ready_versions(self.league, needed, conditions, self.pool, self.progress)
        for reason in broken.values():
            self.progress(BotSkipped(reason))
        if broken and not self.settings.dry_run:
            await trio.to_thread.run_sync(self.store.change_round, replace(last, withdrawn=(*last.withdrawn, *broken)))
        absent = frozenset(last.field).difference(field.bots)
        return field, RoundSetup(last.field, last.sides, last.limits, last.sandbox, last.rated, absent)

    def tables_to_go_on(self, setup: RoundSetup, so_far: Snapshot) -> Sequence[Table]:
        return _every_table(setup)

    async def so_far(self) -> Snapshot:
        so_far = await super().so_far()
        # A dry run doesn't store league.toml's limits, nor its rules, which may change until the first round.
        info = replace(so_far.info, rules=self.settings.rules, limits=self.settings.limits)
        if so_far.info.rules != info.rules:
            return replace(Snapshot.before_play(info), entries=so_far.entries)
        return so_far if so_far.info == info else replace(so_far, info=info)

    async def play(self, plan: Plan) -> None:
        await trio.to_thread.run_sync(self.store_anchor)
        if not plan.first_round and not plan.pairing.rounds:
            self.progress(Notice(_why_nothing(plan)))
        await super().play(plan)

    def store_anchor(self) -> None:
        """Keep an anchor that was given as a flag."""
        if (anchor := self.settings.anchor) and anchor != self.league.settings.anchor:
            self.store.put_info(replace(self.store.info(), anchor=anchor))

    async def conclude(self, plan: Plan | None) -> None:
        await super().conclude(plan)
        await trio.to_thread.run_sync(record_builds, self.store, self.pool)

    def describe(self, plan: Plan) -> str:
        """Describe the plan, and say how long it would take at the bots' measured speed."""
        if not (first := plan.first_round):
            return _why_nothing(plan)
        so_far, lines, played = self.store.snapshot(), [plan.pairing.describe(first)], 0
        if first.started:
            left = so_far.left_to_play(first)
            lines.append(f"Round {first.number} is unfinished, and lacks {counted(left, 'match', 'matches')}.")
            played = len(first.matches) - left
        return "\n".join([*lines, *estimate(plan, played, [so_far], self.pool.size).sentences()])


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
    rated = set(so_far.totals.bots.ravel().tolist()).intersection(absent)
    return replace(field.setup(), field=(*field.bots, *sorted(rated)), absent=frozenset(rated))


def _every_table(setup: RoundSetup) -> list[Table]:
    places = [place for place, bot in enumerate(setup.field) if bot not in setup.absent]
    return [tuple(places[at] for at in table) for table in all_tables(len(places), setup.sides)]


def _lacking(tables: Sequence[Table], setup: RoundSetup, so_far: Snapshot, deals: int) -> list[Table]:
    """Return the tables that have had neither a plain round robin nor as many deals in other ways."""
    plain = (round for round in so_far.counted_rounds if round.pairing == "round-robin")
    due = {frozenset(round.field[place] for place in table): round.deals for round in plain for table in round.tables}
    depths = table_depths(so_far)
    seated = {table: frozenset(setup.field[place] for place in table) for table in tables}
    return [table for table, bots in seated.items() if depths[bots] < min(deals, due.get(bots, deals))]


def _why_nothing(plan: Plan) -> str:
    if plan.pairing.rounds:
        return "Its last round has been played."
    return "The ranking is settled." if plan.pairing.terms.pairing == "adaptive" else _NOTHING_LACKING
