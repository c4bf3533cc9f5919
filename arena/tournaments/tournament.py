"""Starting a tournament, and finishing one that was interrupted."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.execution.trial_launch import ready_bots
from arena.pairing.round import Round
from arena.pairing.round_robin import RoundRobin
from arena.programs.bot import Bot
from arena.programs.house import house_bot, ready_made_names
from arena.programs.lookup import find_bots
from arena.programs.source_files import fingerprint, written_since
from arena.progress import BotSkipped, FolderOpened, OnProgress
from arena.runtime.conditions import Conditions
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.runtime.sandbox.hidden_paths import sandbox_for
from arena.settings.tournament import Settings
from arena.storage.rows import Entry, EventInfo
from arena.storage.store import Store, lock_for_play, require_unused
from arena.tournaments.planning import check_field, make_folder, plan_round
from arena.tournaments.runner import Runner


@dataclass(frozen=True)
class ReadyTournament:
    """Its bots have started, and nothing has been written."""

    settings: Settings
    bots: dict[int, Bot]  # By id, with any that are skipped.
    sandbox: Sandbox | None
    plan: Round


async def prepare_tournament(settings: Settings, pool: Pool, report: OnProgress) -> ReadyTournament:
    specs = settings.bots or _house_field(settings.rules.sides)
    found, skipped = await trio.to_thread.run_sync(find_bots, specs, settings.bots_folder, settings.skip_broken)
    for reason in skipped:
        report(BotSkipped(reason))
    check_field(found, settings)
    if settings.out:
        require_unused(settings.out)
    bots = dict(enumerate(found))
    sandbox = sandbox_for(found, settings.out or Path("leaderboards")) if settings.sandbox else None
    ready = await ready_bots(
        pool, Conditions(settings.rules, settings.limits, sandbox), bots, report, settings.skip_broken
    )
    return ReadyTournament(settings, bots, sandbox, await trio.to_thread.run_sync(plan_round, found, ready, settings))


async def play_tournament(ready: ReadyTournament, pool: Pool, report: OnProgress) -> Path:
    """Returns its folder."""
    settings = ready.settings
    info = EventInfo("tournament", settings.name or "Dominoes tournament", settings.rules, settings.format)
    async with new_store(ready, info, report) as store:
        await Runner(store, pool, report).play(RoundRobin(ready.plan), ready.bots, ready.sandbox)
    return store.folder


async def resume_tournament(folder: Path, allow_changed: bool, pool: Pool, report: OnProgress) -> None:
    async with store_for_play(folder, report) as store:
        (plan,) = store.rounds()
        if not store.is_complete(plan):
            bots, sandbox = await stored_bots(store, plan, allow_changed, pool, report)
            await Runner(store, pool, report).play(RoundRobin(plan), bots, sandbox)


@contextlib.asynccontextmanager
async def new_store(
    ready: ReadyTournament, info: EventInfo, report: OnProgress, add_more: Callable[[Store], None] = lambda store: None
) -> AsyncIterator[Store]:
    def create() -> None:
        entries = [
            Entry(replace(bot, folder="") if bot.house else bot, _fingerprint(bot)) for bot in ready.bots.values()
        ]
        with Store.creating(folder, info, entries) as store:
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


async def stored_bots(
    store: Store, plan: Round, allow_changed: bool, pool: Pool, report: OnProgress
) -> tuple[dict[int, Bot], Sandbox | None]:
    """The round's bots, ready to play on."""
    entries = store.entries()
    bots = {bot: entries[bot].bot for bot in plan.field}
    if not allow_changed:
        await trio.to_thread.run_sync(_require_unchanged, [entries[bot] for bot in bots], plan)
    sandbox = sandbox_for(bots.values(), store.folder) if plan.sandbox else None
    await ready_bots(pool, Conditions(store.info().rules, plan.limits, sandbox), bots, report)
    return bots, sandbox


def _require_unchanged(entries: list[Entry], plan: Round) -> None:
    if changed := [entry.bot for entry in entries if _fingerprint(entry.bot) != entry.sha256]:
        began = datetime.fromisoformat(plan.started).timestamp()
        newer = [name for bot in changed if not bot.house for name in written_since(bot, began)]
        raise InputError(
            f"The files of {', '.join(bot.name for bot in changed)} have changed since the tournament began"
            + (f" (see {', '.join(newer[:5])})" if newer else "")
            + ", so it would mix two versions. Put them back, or pass --allow-changed."
        )


def _house_field(sides: int) -> list[str]:
    """Repeats house bots if there are too few to fill a table."""
    names = ready_made_names()
    return [f"house:{names[place % len(names)]}" for place in range(max(sides, len(names)))]


def _fingerprint(bot: Bot) -> str:
    return fingerprint(house_bot(bot.house) if bot.house else bot)
