"""Starting a tournament, and finishing one that was interrupted."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import trio

from arena.execution.pool import Pool
from arena.pairing.round import Round, new_seed
from arena.pairing.round_robin import RoundRobin
from arena.pairing.series import SeriesStart, SeriesTerms
from arena.progress import FolderOpened, OnProgress
from arena.settings.tournament import Settings
from arena.storage.rows import EventInfo
from arena.storage.series import put_series, read_series
from arena.storage.store import Store, lock_for_play, require_unused
from arena.text import counted, long_duration
from arena.tournaments.field import Field, new_field, stored_field
from arena.tournaments.planning import check_field, make_folder, round_robin_tables
from arena.tournaments.runner import Runner
from arena.tournaments.series import make_series, model_of, play_series, series_terms


@dataclass(frozen=True)
class ReadyTournament:
    """Its bots have started, and nothing has been stored."""

    settings: Settings
    field: Field
    plan: Round  # Its first.
    terms: SeriesTerms | None = None  # If more are to follow.

    def describe_size(self) -> str:
        if self.terms is None:
            return self.plan.describe_size()
        terms, bots = self.terms, len(self.plan.field)
        ends = [f"at most {terms.most_matches:,} matches"] if terms.most_matches else []
        ends += [f"about {long_duration(terms.most_seconds)}"] if terms.most_seconds else []
        how = {
            "round-robin": f"{counted(len(self.plan.tables), 'table')} in passes",
            "adaptive": "adaptive rounds" + ("" if ends else " until the ranking is settled"),
            "knockout": counted(bots - 1, "tie") + ("" if ends else f" of {counted(self.plan.deals, 'deal')}"),
        }
        return f"{counted(bots, 'bot')}, {how[terms.pairing]}{', for ' * bool(ends)}{' and '.join(ends)}."


async def prepare_tournament(settings: Settings, pool: Pool, report: OnProgress) -> ReadyTournament:
    terms = series_terms(settings)
    if settings.out:
        require_unused(settings.out)
    field = await new_field(settings, pool, report, lambda bots: check_field(bots, settings))
    return ReadyTournament(settings, field, await trio.to_thread.run_sync(first_round, field, settings, terms), terms)


def first_round(field: Field, settings: Settings, terms: SeriesTerms | None) -> Round:
    ids = tuple(field.bots)[: settings.top if settings.pairing == "knockout" else None]
    playing = [field.bots[bot] for bot in ids]
    check_field(playing, settings)
    model, tables = (
        Round("", ids, (), 0, settings.limits, sandbox=settings.sandbox),
        partial(round_robin_tables, playing, settings),
    )
    if terms is None:
        return replace(model, seed=settings.seed or new_seed(), tables=tuple(tables()), deals=settings.deals)
    plan = make_series(SeriesStart(terms, model, [], settings.rules.sides), None, tables).next_round()
    assert plan
    return plan


async def play_tournament(ready: ReadyTournament, pool: Pool, report: OnProgress) -> Path:
    """Returns its folder."""
    settings = ready.settings
    info = EventInfo(
        "tournament", settings.name or "Dominoes tournament", settings.rules, settings.format, settings.anchor
    )
    async with new_store(ready, info, report) as store:
        await _play_on(store, ready.field, pool, report)
    return store.folder


async def resume_tournament(folder: Path, allow_changed: bool, pool: Pool, report: OnProgress) -> None:
    async with store_for_play(folder, report) as store:
        last = store.rounds()[-1]
        if store.more_to_come() or not store.is_complete(last):
            await _play_on(store, await stored_field(store, last, allow_changed, pool, report), pool, report)


async def _play_on(store: Store, field: Field, pool: Pool, report: OnProgress) -> None:
    runner, rounds = Runner(store, pool, report), store.rounds()
    if terms := read_series(store):
        await play_series(terms, model_of(rounds[-1]), runner, field.bots, field.sandbox, lambda: rounds[0].tables)
    else:
        await runner.play(RoundRobin(rounds[-1]), field.bots, field.sandbox)


@contextlib.asynccontextmanager
async def new_store(
    ready: ReadyTournament,
    info: EventInfo,
    report: OnProgress,
    add_more: Callable[[Store], None] = lambda store: None,
) -> AsyncIterator[Store]:
    def create() -> None:
        with Store.creating(folder, info, ready.field.entries) as store:
            store.begin_round(ready.plan)
            if ready.terms:
                put_series(store, ready.terms)
            add_more(store)

    folder = make_folder(ready.settings)
    async with store_for_play(folder, report, create) as store:
        yield store


@contextlib.asynccontextmanager
async def store_for_play(
    folder: Path, report: OnProgress, create: Callable[[], None] | None = None
) -> AsyncIterator[Store]:
    with lock_for_play(folder):
        if create:
            await trio.to_thread.run_sync(create)
        report(FolderOpened(folder))
        with await trio.to_thread.run_sync(Store.open, folder, True) as store:
            yield store
