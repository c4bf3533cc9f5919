"""From the bots that a tournament names, or has stored, to programs that are ready to play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import trio

from arena.errors import InputError, suggest
from arena.execution.pool import Pool
from arena.execution.trial_launch import BuildOnly, LaunchProblem, ready_bots
from arena.pairing.round import Round
from arena.programs.bot import Bot
from arena.programs.house import house_bot, ready_made_names
from arena.programs.lookup import find_bot, find_bots, for_this_machine
from arena.programs.snapshot import end_snapshot, take_snapshot
from arena.programs.source_files import fingerprint, written_since
from arena.progress import BotSkipped, Notice, OnProgress
from arena.runtime.conditions import Conditions
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.runtime.sandbox.hidden_paths import sandbox_for
from arena.settings.tournament import NamedBot, Settings
from arena.storage.entries import Entry
from arena.storage.store import Store
from arena.system.scratch import ScratchFolder


@dataclass(frozen=True)
class Field:
    entries: list[Entry]  # By id, as they are stored, with any that are skipped.
    bots: dict[int, Bot]  # Those that play, by id.
    sandbox: Sandbox | None


async def new_field(
    settings: Settings, pool: Pool, report: OnProgress, check: Callable[[Sequence[Bot]], None] = lambda bots: None
) -> Field:
    """`check` sees the bots before any is built."""
    specs = settings.bots or _house_field(settings.rules.sides)
    found, skipped = await trio.to_thread.run_sync(
        find_bots, specs, settings.bots_folder, settings.skip_broken, settings.sandbox
    )
    for reason in skipped:
        report(BotSkipped(reason))
    found = _with_variables(found, settings)
    check(found)
    for notice in (notice for bot in found for notice in bot.notices()):
        report(Notice(notice))
    sandbox = sandbox_for(found, settings.out or Path("leaderboards")) if settings.sandbox else None
    conditions = Conditions(settings.rules, settings.limits, sandbox)
    ready = await ready_bots(pool, conditions, dict(enumerate(found)), report, settings.skip_broken)
    bots = await _kept_as_they_are({bot: found[bot] for bot in ready}, sandbox, pool, report)
    hashes = await trio.to_thread.run_sync(lambda: list(map(_fingerprint, found)))
    entries = [Entry(replace(b, folder="") if b.house else b, sha256) for b, sha256 in zip(found, hashes, strict=True)]
    return Field(entries, bots, sandbox)


async def stored_field(store: Store, plan: Round, allow_changed: bool, pool: Pool, report: OnProgress) -> Field:
    """The round's bots, ready to play on."""
    entries = store.entries()
    bots = {bot: entries[bot].bot for bot in plan.field}
    if not allow_changed:
        await trio.to_thread.run_sync(_require_unchanged, [entries[bot] for bot in bots], plan)
    bots = await trio.to_thread.run_sync(lambda: {at: for_this_machine(bot, plan.sandbox) for at, bot in bots.items()})
    sandbox = sandbox_for(bots.values(), store.folder) if plan.sandbox else None
    await ready_bots(pool, Conditions(store.info().rules, plan.limits, sandbox), bots, report)
    return Field(entries, await _kept_as_they_are(bots, sandbox, pool, report), sandbox)


async def built_bot(spec: str | NamedBot, settings: Settings, pool: Pool, report: OnProgress) -> Bot:
    """Built outside the sandbox, and not launched."""
    found = await trio.to_thread.run_sync(find_bot, spec, settings.bots_folder)
    for notice in found.notices():
        report(Notice(notice))
    (bot,) = _with_variables([found], settings)
    built = await pool.run(BuildOnly(Conditions(settings.rules, settings.limits), {0: bot}), report)
    if isinstance(built, LaunchProblem):
        raise InputError(f"{bot.name} is broken. {built.reason}")
    return built


async def _kept_as_they_are(
    bots: dict[int, Bot], sandbox: Sandbox | None, pool: Pool, report: OnProgress
) -> dict[int, Bot]:
    """Until the pool closes. A cluster's machines have copies already."""

    def keep(number: int, bot: Bot) -> Bot:
        bot = take_snapshot(bot, folder / str(number), sandbox.hidden if sandbox else None)
        pool.cleanup.callback(end, bot)
        return bot

    def end(bot: Bot) -> None:
        if edited := [Path(path).name for path in end_snapshot(bot)]:
            report(Notice(f"{', '.join(edited[:5])} changed during play. {bot.name} went on as it was at the start."))

    if not pool.here or all(bot.house for bot in bots.values()):
        return bots
    folder = pool.cleanup.enter_context(await trio.to_thread.run_sync(ScratchFolder))
    return await trio.to_thread.run_sync(lambda: {at: bot if bot.house else keep(at, bot) for at, bot in bots.items()})


def _with_variables(bots: list[Bot], settings: Settings) -> list[Bot]:
    names = [bot.name for bot in bots]
    for name in settings.set.keys() - names:
        raise InputError(f"--set names {name!r}, which isn't playing. {suggest(name, names)}")
    return [replace(bot, env=bot.env | settings.set.get(bot.name, {})) for bot in bots]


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
