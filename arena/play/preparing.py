"""The bots that a user names are copied, built and launched once here, so that each is known to start.

`copy_bots` runs in the caller's process. `ready_bots` then sends a `Prepare` job for each bot to a worker.
"""

import contextlib
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from arena.dominoes.faults import FaultError
from arena.errors import InputError, suggest, ungrouped_errors
from arena.play.build import build_if_stale
from arena.play.build_commands import BuildFailed
from arena.play.commands import Command
from arena.play.idle_players import UNCLAIMED, KeptPlayer, PlayerKind
from arena.play.jobs import BotJob, WorkerContext
from arena.play.launch import Conditions
from arena.play.player import Player
from arena.play.pool import Pool
from arena.play.sandbox import sandbox_for
from arena.programs.cache import hold_version
from arena.programs.house import house_names
from arena.programs.manifest import build_steps, expand
from arena.programs.sources import Source, read_bot_name
from arena.programs.versions import Bot, Version
from arena.progress import BotSkipped, BuildStarted, Notice, OnProgress, ProgressEvent
from arena.settings import Settings
from arena.text import unique


class LaunchProblem(NamedTuple):
    reason: str
    missing_toolchain: str = ""


@dataclass(frozen=True)
class Prepare(BotJob[LaunchProblem | None]):
    """This job builds one bot if it needs that, and then sees that it says ready, unless `launch` is false."""

    launch: bool = True
    keep: bool = False  # Play is about to begin, so the process is kept for it.

    async def run(self, worker: WorkerContext) -> LaunchProblem | None:
        (bot,) = self.bots.values()
        player = Player(bot, self.conditions, worker.supervisor)
        try:
            await build_if_stale(bot, self.conditions, worker.supervisor, worker.send_now)
            if self.launch:
                await player.start()
        except (BuildFailed, FaultError) as failure:
            return LaunchProblem(str(failure), _missing_toolchain(bot.version))
        if self.keep:
            worker.idle_players.put_back(KeptPlayer(PlayerKind(UNCLAIMED, self.conditions, bot), player))
            await worker.idle_players.keep_within_budget()
        else:
            await player.stop()
        return None


async def copy_bots(settings: Settings, until: contextlib.ExitStack, progress: OnProgress) -> list[Bot]:
    """Copy the bots that the settings name, as they are now, and hold those copies until the stack closes.

    Every bad one is reported at once. With `skip_broken`, one that exists but can't be copied is only left out.
    """
    bots: list[Bot] = []
    unknown: list[str] = []
    broken: list[str] = []
    for spec in settings.bots:
        try:
            name, source = read_bot_name(spec, settings.bots_folder)
        except InputError as error:
            unknown.append(str(error))
            continue
        try:
            bots.append(Bot.of(await copy_version(source, settings.sandbox, until, progress), name))
        except InputError as error:
            broken.append(str(error))
    if unknown or (broken and not settings.skip_broken):
        raise InputError("\n".join([*unknown, *broken]))
    for reason in broken:
        progress(BotSkipped(reason))

    names = unique([bot.name for bot in bots])
    playing = {name: replace(bot, name=name) for name, bot in zip(names, bots, strict=True)}
    partners = await _copy_partners(settings, playing, until, progress)
    every = playing | {partner.name: partner for partner in partners.values()}
    for name in settings.set.keys() - every.keys():
        raise InputError(f"--set names {name!r}, which isn't playing. {suggest(name, every)}")
    every = {name: replace(bot, env=bot.env | settings.set.get(name, {})) for name, bot in every.items()}
    for bot in every.values():
        report_notices(bot, progress)
    return [replace(every[name], partner=every[partners[name].name] if name in partners else None) for name in names]


async def _copy_partners(
    settings: Settings, playing: Mapping[str, Bot], until: contextlib.ExitStack, progress: OnProgress
) -> dict[str, Bot]:
    """Return each bot's partner by the bot's name. A partner is one of those playing, or any other source."""
    if settings.partners and not settings.rules.teams:
        raise InputError("--partner needs a game of teams, such as --preset teams.")
    partners, named = {}, dict(playing)
    for name, spec in settings.partners.items():
        if name not in playing:
            raise InputError(f"--partner names {name!r}, which isn't playing. {suggest(name, playing)}")
        if not (partner := playing.get(spec) if isinstance(spec, str) else None):
            own_name, source = read_bot_name(spec, settings.partners_folder)
            partner = Bot.of(await copy_version(source, settings.sandbox, until, progress), own_name)
            if (other := named.get(partner.name)) and other.version.sha256 != partner.version.sha256:
                partner = replace(partner, name=unique([*named, partner.name])[-1])
        partners[name] = named.setdefault(partner.name, partner)
    return {name: partner for name, partner in partners.items() if partner.name != name}


async def copy_version(source: Source, sandboxed: bool, until: contextlib.ExitStack, progress: OnProgress) -> Version:
    try:
        return await trio.to_thread.run_sync(hold_version, source, sandboxed, until, progress)
    except InputError as error:
        named = str(error) if Path(source.place).name in str(error).partition(" ")[0] else f"{source}: {error}"
        is_like_house_bot = source.path and source.path.is_dir() and source.path.name in house_names()
        advice = f"\nFor the house bot, write house:{Path(source.place).name}." if is_like_house_bot else ""
        raise InputError(named + advice) from None


def conditions_for(settings: Settings, bots: Iterable[Bot]) -> Conditions:
    sandbox = (
        sandbox_for([one for bot in bots for one in bot.pair], settings.out or Path("leaderboards"))
        if settings.sandbox
        else None
    )
    return Conditions(settings.rules, settings.limits, sandbox)


def report_notices(bot: Bot, progress: OnProgress) -> None:
    for notice in bot.version.notices():
        progress(Notice(f"{bot.name}: {notice}"))


def note_builds(pool: Pool, version: Version, progress: OnProgress, event: ProgressEvent) -> None:
    """Pass the event on. A league's version that is built again may differ from the one accepted, so note that."""
    if isinstance(event, BuildStarted) and version.sealed:
        pool.rebuilt.add(version.sha256)
    progress(event)


async def find_broken_bots(
    pool: Pool,
    conditions: Conditions,
    bots: Mapping[int, Bot],
    progress: OnProgress,
    launch: bool = True,
    keep: bool = False,
) -> dict[int, str]:
    """Prepare every bot, and return what is wrong with each that doesn't build or say ready, by its id."""
    broken: dict[int, str] = {}

    async def prepare(number: int) -> None:
        for bot in bots[number].pair:
            report = partial(note_builds, pool, bot.version, progress)
            if problem := await pool.run(Prepare(conditions, {number: bot}, launch, keep), report):
                broken.setdefault(number, f"{bot.name} is broken. {problem.reason}")

    with ungrouped_errors():
        async with trio.open_nursery() as nursery:
            for number in bots:
                nursery.start_soon(prepare, number)
    return dict(sorted(broken.items()))


async def ready_bots(
    pool: Pool,
    conditions: Conditions,
    bots: Mapping[int, Bot],
    progress: OnProgress,
    skip_broken: bool = False,
    keep: bool = False,
) -> dict[int, Bot]:
    """Return the bots that say ready. Any that doesn't is an error, unless it may be skipped."""
    broken = await find_broken_bots(pool, conditions, bots, progress, keep=keep)
    if broken and not skip_broken:
        raise InputError("\n".join([*broken.values(), "Nothing was played."]))
    for reason in broken.values():
        progress(BotSkipped(reason))
    return {number: bot for number, bot in bots.items() if number not in broken}


def _missing_toolchain(version: Version) -> str:
    commands = [*build_steps(version.manifest.build), version.run]
    programs = [Command(expand(words), version.built).located()[0] for words in commands]
    return next((program for program in programs if "/" not in program and not shutil.which(program)), "")
