"""Every competition has the same life cycle: plan, play, stop, resume and report.

`start` makes a plan, which stores nothing. A dry run ends there, by describing that plan. Otherwise the plan is stored
in one transaction and played. Cancelling the task stops it, with every finished match saved. `resume` makes a plan of
what the store still lacks, and goes on in the same way. Both end with a report.

A kind is a subclass. It says how to plan, and may change any later step.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

import trio

from arena.competitions.adaptive import Adaptive
from arena.competitions.field import Field, stored_field
from arena.competitions.pairing import Knockout, MoreTables, Pairing, RoundRobin, RoundRobinPasses, RoundSetup, Terms
from arena.competitions.runner import Runner, end_series, put_terms, read_terms
from arena.dominoes.match import new_seed
from arena.errors import InputError
from arena.files import opened_in_thread
from arena.play.pool import Pool
from arena.progress import FolderOpened, OnProgress
from arena.results.formatting import FORMATS, save_leaderboard
from arena.results.rounds import Round, Table
from arena.results.snapshot import Snapshot
from arena.results.store import CompetitionInfo, Store, lock_for_play, require_unused
from arena.settings import RUN, CommandKeys, Settings, load_settings
from arena.text import slug


@dataclass(frozen=True)
class Plan:
    field: Field
    pairing: Pairing
    first_round: Round | None  # It is None if the pairing has nothing left to play.


@dataclass(frozen=True)
class Report:
    text: str
    folder: Path | None = None  # A dry run has none.
    verdict: str | None = None  # Only a comparison has one.


@dataclass(frozen=True)
class Account:
    """An account is what a kind tells a site's readers. Where it says nothing, the site goes by the standings."""

    title: str  # It says what this is, as in "Tournament" or "Final 2".
    headline: str = ""
    estimate: str = ""  # It is a figure that the standings don't show.
    method: str = ""
    while_unfinished: str = ""
    when_finished: str = "Finished"
    goes_on: bool = False  # A ladder is never finished, so nobody has won it.
    what_counts: str = ""
    has_scores: bool = False  # A marking's result is its scores against the benchmarks, and not its standings.


class Competition(ABC):
    kind: ClassVar[str]  # It is stored with the results.
    takes: ClassVar[CommandKeys] = RUN
    resume_command: ClassVar[tuple[str, ...]] = ("resume",)

    def __init__(self, settings: Settings, pool: Pool, progress: OnProgress, folder: Path | None = None) -> None:
        """Take the `folder` of its results so far. A new competition has none, and makes the one in its settings."""
        self.settings = settings
        self.pool = pool
        self.progress = progress
        self.folder = folder
        self._store: Store | None = None
        self._runner: Runner | None = None

    @classmethod
    def load_settings(cls, flags: Mapping[str, Any], folder: Path) -> Settings:
        """Return the settings with which to go on in a folder of this kind."""
        return load_settings(flags, takes=cls.takes)

    @classmethod
    def require_max_deals(cls, folder: Path) -> None:
        """Raise InputError unless this kind has a limit on its deals, which resuming may raise."""
        raise InputError(f"--max-deals carries a comparison on, and {folder} holds a {cls.kind}.")

    @property
    def store(self) -> Store:
        assert self._store, "it has none until its plan is stored"
        return self._store

    async def start(self) -> Report:
        async with self.opened():
            return await self.carry_out(await self.plan())

    async def resume(self) -> Report:
        async with self.opened():
            return await self.carry_out(await self.plan_the_rest())

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Hold its folder and its store for the block, from the start or from whenever its plan is stored."""
        async with contextlib.AsyncExitStack() as self._until_the_end:
            if self.folder:
                await self.open(self._until_the_end)
            elif self.settings.out:
                require_unused(self.settings.out)
            yield

    @abstractmethod
    async def plan(self) -> Plan:
        """Have its bots ready and its first round chosen, or raise InputError. Store nothing."""

    async def plan_the_rest(self) -> Plan | None:
        """Plan what the store still lacks, or return None if it lacks nothing."""
        if not await trio.to_thread.run_sync(self.store.is_unfinished):
            return None
        so_far, terms = await self.so_far(), await trio.to_thread.run_sync(read_terms, self.store)
        last = so_far.rounds[-1]
        field, setup = await self.field_to_go_on(last, so_far, terms)
        if terms is None:
            return await self.plan_with(field, RoundRobin(Terms(last.pairing, "", last.number), setup, ()))
        tables = partial(self.tables_to_go_on, setup, so_far)
        return await self.plan_on_terms(field, terms, setup, tables)

    async def field_to_go_on(self, last: Round, so_far: Snapshot, terms: Terms | None) -> tuple[Field, RoundSetup]:
        """Have the last round's bots ready again."""
        settings = self.settings_to_go_on(last, so_far)
        entries = {bot: so_far.entries[bot] for bot in last.field}
        field = await stored_field(entries, so_far.rounds[0].started, settings, self.pool, self.progress)
        return field, field.setup()

    def settings_to_go_on(self, last: Round, so_far: Snapshot) -> Settings:
        """Return its settings with the stored rules, and the last round's limits and sandbox."""
        return replace(self.settings.playing_under(so_far.info.rules, last.limits, last.sandbox), out=self.folder)

    def tables_to_go_on(self, setup: RoundSetup, so_far: Snapshot) -> Sequence[Table]:
        """Return the tables of an unfinished round robin in passes."""
        return so_far.rounds[0].tables

    async def plan_on_terms(
        self, field: Field, terms: Terms, setup: RoundSetup, tables: Callable[[], Sequence[Table]]
    ) -> Plan:
        """Plan with the pairing that the terms name. Listing its tables can be slow, so that is done in a thread."""
        return await self.plan_with(field, await trio.to_thread.run_sync(pairing_for, terms, setup, tables))

    async def plan_with(self, field: Field, pairing: Pairing) -> Plan:
        return Plan(field, pairing, await trio.to_thread.run_sync(pairing.next_round, await self.so_far()))

    async def so_far(self) -> Snapshot:
        if self._store:
            return await trio.to_thread.run_sync(self._store.snapshot)
        return Snapshot.before_play(self.info())

    async def carry_out(self, plan: Plan | None) -> Report:
        if plan and self.settings.dry_run:
            return Report(await trio.to_thread.run_sync(self.describe, plan))
        if plan:
            await self.play(plan)
        await self.conclude(plan)
        return await trio.to_thread.run_sync(self._write_up)

    def describe(self, plan: Plan) -> str:
        assert plan.first_round
        return plan.pairing.describe(plan.first_round)

    async def play(self, plan: Plan) -> None:
        if plan.first_round:
            first = await self._store_plan(plan, plan.first_round)
            self._runner = self._runner or Runner(self.store, self.pool, self.progress)
            await self._runner.play(plan.pairing, first, plan.field, partial(self.begin_round, self.store, plan))
        if plan.pairing.is_series:
            await trio.to_thread.run_sync(end_series, self.store)

    def info(self) -> CompetitionInfo:
        """Describe a new competition to its store."""
        settings = self.settings
        return CompetitionInfo(
            self.kind, settings.name or f"Dominoes {self.kind}", settings.rules, settings.format, settings.anchor
        )

    def store_own_settings(self, store: Store) -> None:  # noqa: B027
        """Store whatever else a new plan of this kind will need in order to be resumed."""

    def begin_round(self, store: Store, plan: Plan, round: Round) -> Round:
        """Store a round that the pairing has just chosen, and return it with its commitment."""
        return store.begin_round(round)

    async def conclude(self, plan: Plan | None) -> None:
        """Do what follows the last match. A resumed competition that had nothing left to play has no plan."""
        await self.stop_bots()

    async def stop_bots(self) -> None:
        if self._runner:
            await self._runner.stop_bots()

    def report(self) -> Report:
        """Say how the competition came out. This call blocks."""
        style = self.store.info().output_format or "table"
        return Report(FORMATS[style](self.store.snapshot().leaderboard()).removesuffix("\n"), self.folder)

    @classmethod
    def account(cls, store: Store) -> Account:
        return Account("Knockout" if any(round.stage for round in store.rounds()) else cls.kind.capitalize())

    async def open(self, until: contextlib.AsyncExitStack) -> None:
        """Become the only arena that plays in its folder, and open the store there."""
        assert self.folder
        until.enter_context(lock_for_play(self.folder))
        await self.open_store(self.folder, until)

    async def open_store(self, folder: Path, until: contextlib.AsyncExitStack) -> None:
        self.progress(FolderOpened(folder))
        self._store = await until.enter_async_context(opened_in_thread(partial(Store.open, folder, writing=True)))

    async def _store_plan(self, plan: Plan, first: Round) -> Round:
        if first.started:  # It was stored before an interruption.
            return first

        def put_in(store: Store) -> Round:
            with store.database.transaction():
                for number, entry in plan.field.new_entries.items():
                    store.put_entry(number, entry)
                if plan.pairing.is_series:
                    put_terms(store, plan.pairing.terms)
                if not plan.pairing.rounds:
                    self.store_own_settings(store)
                return self.begin_round(store, plan, first)

        def create(folder: Path) -> Round:
            with Store.creating(folder, self.info()) as store:
                return put_in(store)

        if self._store:
            return await trio.to_thread.run_sync(put_in, self._store)
        self.folder = _make_folder(self.settings)
        self._until_the_end.enter_context(lock_for_play(self.folder))
        stored = await trio.to_thread.run_sync(create, self.folder)
        await self.open_store(self.folder, self._until_the_end)
        return stored

    def _write_up(self) -> Report:
        save_leaderboard(self.store)
        return self.report()


def cancel_unfinished(store: Store) -> Round | None:
    """Drop the unfinished round, and any that were to follow it. The caller holds the lock for play."""
    if not store.is_unfinished():
        return None
    last = store.rounds()[-1]
    with store.database.transaction():
        end_series(store)
        if last.stage or not store.is_complete(last):
            store.change_round(replace(last, cancelled=True))
            played = f"{store.matches.count(last.matches):,} of its {len(last.matches):,} matches"
            store.add_act("cancel", None, f"Round {last.number} was cancelled after {played}, which don't count.")
        else:
            store.add_act("cancel", None, f"The rounds that were to follow round {last.number} were cancelled.")
    return last


def terms_of(settings: Settings) -> Terms:
    if settings.pairing == "round-robin" and settings.top:
        raise InputError("--top needs --pairing adaptive or --pairing knockout.")
    if settings.pairing == "knockout" and settings.rules.sides != 2:
        raise InputError(
            f"A knockout needs a game of two sides, and this has {settings.rules.sides}. Use duel or teams."
        )
    if settings.pairing == "knockout" and settings.top == 1:
        raise InputError("A knockout needs --top 2 or more.")
    if settings.pairing != "round-robin" and (settings.gauntlet or settings.max_tables):
        raise InputError(f"--gauntlet and --max-tables choose a round robin's tables, so not with {settings.pairing}.")
    terms = Terms(
        settings.pairing,
        settings.seed or new_seed(),
        deals=settings.deals,
        top=settings.top,
        most_matches=settings.matches,
        most_seconds=None if settings.duration is None else settings.duration / 1000,
    )
    return replace(terms, deals=None) if terms.has_budget and not settings.deals_given else terms


def pairing_for(terms: Terms, setup: RoundSetup, tables: Callable[[], Sequence[Table]]) -> Pairing:
    """Return the pairing that the terms name.

    `tables` is called only for a round robin, because the other pairings may have far too many tables to list.
    """
    if terms.pairing == "round-robin":
        return (RoundRobinPasses if terms.has_budget else RoundRobin)(terms, setup, tables())
    others: dict[str, type[Pairing]] = {"adaptive": Adaptive, "knockout": Knockout, "extension": MoreTables}
    return others[terms.pairing](terms, setup)


def _make_folder(settings: Settings) -> Path:
    if settings.out:
        settings.out.mkdir(parents=True, exist_ok=True)
        return settings.out
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}" + (f"-{slug(settings.name)}" if settings.name else "")
    for attempt in count(1):
        folder = Path("leaderboards", stem if attempt == 1 else f"{stem}-{attempt}")
        folder.parent.mkdir(exist_ok=True)
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
