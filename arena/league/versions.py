"""A version of an entrant's bot: from a source to a checked program in versions/, and from there to play."""

import contextlib
import os
import shutil
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from arena.errors import InputError, ungrouped_errors
from arena.execution.pool import Pool
from arena.execution.trial_launch import BuildOnly, LaunchProblem
from arena.files import Busy, locked
from arena.league.folder import VERSIONS, League
from arena.programs.bot import Bot
from arena.programs.cache import PACKAGES
from arena.programs.fresh_copy import set_outputs_aside
from arena.programs.sources import unpack_source
from arena.programs.stored_version import (
    BUILT,
    EARLIER,
    SOURCE,
    altered,
    locked_requirements,
    needs_building,
    read_record,
    write_record,
)
from arena.progress import Notice, OnProgress
from arena.runtime.conditions import Conditions
from arena.storage.entries import Entry
from arena.system.cleanup import remove_folder
from arena.system.scratch import ScratchFolder, clear_abandoned
from arena.text import slug
from arena.workbench.checklist import check_bot

_INCOMING = ".incoming-"
_RETRY_SECONDS = 600
_failed_builds: dict[tuple[Path, Conditions], tuple[float, str]] = {}  # A server starts a round every few seconds.


@dataclass(frozen=True)
class IncomingVersion:
    """Unpacked and hashed, and not yet built."""

    bot: Bot
    sha256: str
    commit: str | None
    folder: Path


@contextlib.asynccontextmanager
async def receive_version(league: League, source: str) -> AsyncIterator[IncomingVersion]:
    """Raises InputError for a bad source. Unless it is kept, nothing is left when the block ends."""
    config = league.config
    scratch = await trio.to_thread.run_sync(ScratchFolder, league.folder / VERSIONS, _INCOMING)
    try:
        version = scratch.path / "version"
        version.mkdir(mode=0o700)  # An unsandboxed bot could leave a set-user-id program for other users to find.
        unpacked = await trio.to_thread.run_sync(
            unpack_source, source, version / SOURCE, config.max_size, config.max_files, trio.from_thread.check_cancelled
        )
        yield IncomingVersion(unpacked.bot, unpacked.sha256, unpacked.commit, version)
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(scratch.remove)


async def check_version(league: League, incoming: IncomingVersion, name: str, pool: Pool, report: OnProgress) -> bool:
    """Builds it and puts it through the checklist, on a local pool. Whether nothing failed."""
    conditions = _conditions(league)
    bot = await trio.to_thread.run_sync(_copy_to_build, replace(incoming.bot, name=name), incoming.folder)
    if not await check_bot(bot, {"the league's game": conditions.rules}, conditions, pool, report):
        return False
    await _build_and_record(bot, incoming.sha256, conditions, pool, report)
    return True


def keep_version(league: League, incoming: IncomingVersion, bot_id: int, name: str, version: int) -> Bot:
    """Replaces whatever is in its place. Returns the bot to store, whose folder is relative to the league's."""
    place = Path(VERSIONS, f"{bot_id:04}-{slug(name)}-v{version}")
    remove_folder(league.folder / place)
    incoming.folder.rename(league.folder / place)
    return replace(incoming.bot, name=name, folder=str(place))


async def playing_copies(league: League, ids: Iterable[int], pool: Pool, report: OnProgress) -> dict[int, Bot]:
    """Stored versions as the pool's workers must be given them. One that mustn't play has a `problem`."""
    entries, conditions = league.store.entries(), _conditions(league)
    bots = {number: entries[number].bot for number in ids}

    async def prepare(number: int) -> None:
        version = (league.folder / entries[number].bot.folder).resolve()
        try:
            bots[number] = await _playing_copy(entries[number], version, conditions, pool, report)
        except InputError as error:
            # If a round seats it all the same, it forfeits.
            bots[number] = Bot(bots[number].name, os.sep, ("false",), files=(), problem=str(error))

    await trio.to_thread.run_sync(clear_abandoned, league.folder / VERSIONS, _INCOMING)
    with ungrouped_errors():
        async with trio.open_nursery() as nursery:
            for number in bots:
                nursery.start_soon(prepare, number)
    return bots


async def _playing_copy(entry: Entry, version: Path, conditions: Conditions, pool: Pool, report: OnProgress) -> Bot:
    if not version.is_dir():
        raise InputError(f"{VERSIONS}/{version.name} is gone. Put it back from a backup, or submit it again.")
    while True:
        with contextlib.suppress(Busy), locked(version):  # Someone else may be building it.
            if problem := await trio.to_thread.run_sync(altered, version, entry.sha256):
                raise InputError(problem)
            bot = replace(entry.bot, requirements=locked_requirements(version), accepted=True)
            if not pool.here:
                return replace(bot, folder=str(version / SOURCE))  # Each machine builds its own.
            if needs_building(version, bot, bool(conditions.sandbox)):
                await _rebuild(bot, version, entry.sha256, conditions, pool, report)
            elif not read_record(version):
                await trio.to_thread.run_sync(write_record, version, entry.sha256, bool(conditions.sandbox), "")
            return replace(bot, folder=str(version / BUILT), build=(), cache=str(version))
        await trio.sleep(0.1)


async def _rebuild(
    bot: Bot, version: Path, sha256: str, conditions: Conditions, pool: Pool, report: OnProgress
) -> None:
    """The earlier build is kept until there is a new one, as the packages that it fetched may be gone."""
    earlier, parts = version / EARLIER, (BUILT, PACKAGES)
    retry_at, problem = _failed_builds.get((version, conditions), (0.0, ""))
    if time.monotonic() < retry_at:
        raise InputError(problem)
    report(Notice(f"{bot.name} has no build for this place and machine, so it is built again from its source."))
    if not earlier.exists():  # Otherwise an attempt was cut short.
        earlier.mkdir()
        for part in filter(lambda part: (version / part).exists(), parts):
            (version / part).rename(earlier / part)
    for part in parts:
        await trio.to_thread.run_sync(remove_folder, version / part)
    try:
        bot = await trio.to_thread.run_sync(_copy_to_build, bot, version)
        await _build_and_record(bot, sha256, conditions, pool, report)
    except InputError as error:
        _failed_builds[version, conditions] = time.monotonic() + _RETRY_SECONDS, str(error)
        for part in parts:
            await trio.to_thread.run_sync(remove_folder, version / part)
            if (earlier / part).exists():
                (earlier / part).rename(version / part)
        earlier.rmdir()
        raise
    await trio.to_thread.run_sync(remove_folder, earlier)


def _copy_to_build(bot: Bot, version: Path) -> Bot:
    shutil.copytree(version / SOURCE, version / BUILT, symlinks=True)
    bot = replace(bot, folder=str(version / BUILT), cache=str(version), accepted=True)
    set_outputs_aside(bot)
    return bot


async def _build_and_record(bot: Bot, sha256: str, conditions: Conditions, pool: Pool, report: OnProgress) -> None:
    built = await pool.run(BuildOnly(conditions, {0: bot}), report)
    if isinstance(built, LaunchProblem):
        raise InputError(built.reason)
    await trio.to_thread.run_sync(write_record, Path(bot.cache), sha256, bool(conditions.sandbox), built.requirements)


def _conditions(league: League) -> Conditions:
    return Conditions(league.config.settings.rules, league.config.settings.limits, league.sandbox())
