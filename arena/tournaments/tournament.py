"""Starting a tournament, and finishing one that was interrupted."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from arena.execution.pool import Pool
from arena.pairing.round import Round
from arena.pairing.round_robin import RoundRobin
from arena.progress import FolderOpened, OnProgress
from arena.settings.tournament import Settings
from arena.storage.rows import EventInfo
from arena.storage.store import Store, lock_for_play, require_unused
from arena.tournaments.field import Field, new_field, stored_field
from arena.tournaments.planning import check_field, make_folder, plan_round
from arena.tournaments.runner import Runner


@dataclass(frozen=True)
class ReadyTournament:
    """Its bots have started, and nothing has been written."""

    settings: Settings
    field: Field
    plan: Round


async def prepare_tournament(settings: Settings, pool: Pool, report: OnProgress) -> ReadyTournament:
    if settings.out:
        require_unused(settings.out)
    field = await new_field(settings, pool, report, lambda bots: check_field(bots, settings))
    return ReadyTournament(settings, field, await trio.to_thread.run_sync(plan_round, field.bots, settings))


async def play_tournament(ready: ReadyTournament, pool: Pool, report: OnProgress) -> Path:
    """Returns its folder."""
    settings = ready.settings
    info = EventInfo("tournament", settings.name or "Dominoes tournament", settings.rules, settings.format)
    async with new_store(ready, info, report) as store:
        await Runner(store, pool, report).play(RoundRobin(ready.plan), ready.field.bots, ready.field.sandbox)
    return store.folder


async def resume_tournament(folder: Path, allow_changed: bool, pool: Pool, report: OnProgress) -> None:
    async with store_for_play(folder, report) as store:
        (plan,) = store.rounds()
        if not store.is_complete(plan):
            field = await stored_field(store, plan, allow_changed, pool, report)
            await Runner(store, pool, report).play(RoundRobin(plan), field.bots, field.sandbox)


@contextlib.asynccontextmanager
async def new_store(
    ready: ReadyTournament, info: EventInfo, report: OnProgress, add_more: Callable[[Store], None] = lambda store: None
) -> AsyncIterator[Store]:
    def create() -> None:
        with Store.creating(folder, info, ready.field.entries) as store:
            store.add_round(ready.plan)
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
