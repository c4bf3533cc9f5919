"""Starting a tournament, and finishing one that was interrupted."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from arena.bot import Bot
from arena.errors import InputError
from arena.inputs.config import Settings
from arena.players.confinement import sandbox_for
from arena.players.house import house_bot, ready_made_names
from arena.players.naming import find_bots
from arena.players.sources import fingerprint, written_since
from arena.results.store import Entry, Store, claim, require_unused
from arena.schedule.round import Round
from arena.tournament.jobs import Setup
from arena.tournament.lifecycle import open_pool, ready_bots, resumable, resume_command, run_interruptibly
from arena.tournament.planning import check_field, make_folder, plan_round
from arena.tournament.pool import Pool
from arena.tournament.runner import Observer, Runner

Play = Callable[[Store, Round, Pool, Observer], Awaitable[None]]


async def play_every_match(store: Store, plan: Round, pool: Pool, observer: Observer) -> None:
    await Runner(store, plan, observer).run(pool)


def start_tournament(
    settings: Settings,
    observer: Observer,
    play: Play = play_every_match,
    about: Mapping[str, Any] | None = None,
) -> tuple[Path | None, Round]:
    """Returns its folder, or None for a dry run. Nothing is written until every bot has started."""
    specs = settings.bots or _house_field(settings.rules.sides)
    bots, skipped = find_bots(specs, settings.bots_folder, settings.skip_broken)
    for reason in skipped:
        observer.warn(f"{reason} Playing without it.")
    check_field(bots, settings)
    if settings.out:
        require_unused(settings.out)
    sandbox = sandbox_for(bots, settings.out or Path("leaderboards")) if settings.sandbox else None
    made: Path | None = None

    async def work() -> Round:
        nonlocal made
        setup = Setup(settings.rules, settings.limits, dict(enumerate(bots)), sandbox)
        async with open_pool(setup, settings, observer) as pool:
            plan = plan_round(bots, await ready_bots(pool, setup.bots, settings.skip_broken, observer), settings)
            if settings.dry_run:
                return plan
            entries = [Entry(replace(bot, folder="") if bot.house else bot, _fingerprint(bot)) for bot in bots]
            folder = make_folder(settings)
            facts = {
                "kind": "tournament",
                "name": settings.name or "Dominoes tournament",
                "rules": settings.rules,
            }
            with claim(folder):
                Store.create(folder, {**facts, **(about or {})}, entries, [plan])
                made = folder
                observer.warn(plan.announcement())
                with Store.open(folder, writing=True) as store:
                    await play(store, plan, pool, observer)
        return plan

    with resumable(lambda: resume_command(made, settings) if made else None):
        plan = run_interruptibly(work)
    return made, plan


def resume_tournament(
    folder: Path, settings: Settings, allow_changed: bool, observer: Observer, play: Play = play_every_match
) -> None:
    """Of `settings`, only where to play is used. The rest is as it was stored."""
    with Store.open(folder, writing=True) as store, claim(folder):
        (plan,) = store.rounds()
        if store.is_complete(plan):
            return
        entries = store.entries()
        bots = {bot: entries[bot].bot for bot in plan.field}
        changed = [bot for number, bot in bots.items() if _fingerprint(bot) != entries[number].sha256]
        if changed and not allow_changed:
            began = datetime.fromisoformat(plan.started).timestamp()
            newer = [name for bot in changed if not bot.house for name in written_since(bot, began)]
            raise InputError(
                f"The files of {', '.join(bot.name for bot in changed)} have changed since the tournament began"
                + (f" (see {', '.join(newer[:5])})" if newer else "")
                + ", so it would mix two versions. Put them back, or pass --allow-changed."
            )
        sandbox = sandbox_for(bots.values(), folder) if plan.sandbox else None

        async def work() -> None:
            async with open_pool(Setup(store.rules, plan.limits, bots, sandbox), settings, observer) as pool:
                await ready_bots(pool, bots, False, observer)
                await play(store, plan, pool, observer)

        with resumable(lambda: resume_command(folder, settings) + ["--allow-changed"] * allow_changed):
            run_interruptibly(work)


def _house_field(sides: int) -> list[str]:
    """Repeats house bots if there are too few to fill a table."""
    names = ready_made_names()
    return [f"house:{names[place % len(names)]}" for place in range(max(sides, len(names)))]


def _fingerprint(bot: Bot) -> str:
    return fingerprint(house_bot(bot.house) if bot.house else bot)
