"""A version of an entrant's bot: from a source to a checked program in versions/, and from there to play."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.league.folder import BUILT, SOURCE, VERSIONS, League
from arena.programs.archives import take_path
from arena.programs.bot import Bot
from arena.programs.git import is_git_url, take_git
from arena.programs.house import house_bot, house_names
from arena.programs.limited_folder import LimitedFolder
from arena.programs.manifest import MANIFEST, name_from_file, read_manifest
from arena.programs.repair import repair
from arena.programs.source_files import digest_files, list_files
from arena.progress import OnProgress
from arena.runtime.conditions import Conditions
from arena.system.cleanup import remove_folder
from arena.text import slug
from arena.workbench.checklist import check_bot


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
    scratch = Path(tempfile.mkdtemp(prefix=".incoming-", dir=league.folder / VERSIONS)).resolve()
    try:
        try:
            incoming = await trio.to_thread.run_sync(_receive, league, source, scratch, abandon_on_cancel=True)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch / 'version' / SOURCE}/", "")) from None
        yield incoming
    finally:
        remove_folder(scratch)


async def check_version(league: League, incoming: IncomingVersion, name: str, pool: Pool, report: OnProgress) -> bool:
    """Builds it and puts it through the checklist, on a local pool. Whether nothing failed."""
    settings, built = league.config.settings, incoming.folder / BUILT
    await trio.to_thread.run_sync(shutil.copytree, incoming.folder / SOURCE, built, True)
    bot = replace(incoming.bot, name=name, folder=str(built))
    conditions = Conditions(settings.rules, settings.limits, league.sandbox())
    return await check_bot(bot, {"the league's game": settings.rules}, conditions, pool, report)


def keep_version(league: League, incoming: IncomingVersion, bot_id: int, name: str, version: int) -> Bot:
    """Returns the bot to store, whose folder is relative to the league's."""
    place = Path(VERSIONS, f"{bot_id:04}-{slug(name)}-v{version}")
    remove_folder(league.folder / place)  # Left by a submission that was killed before it was recorded.
    incoming.folder.rename(league.folder / place)
    return replace(incoming.bot, name=name, folder=str(place))


async def playing_copies(league: League, ids: Iterable[int], pool: Pool, report: OnProgress) -> dict[int, Bot]:
    """Stored versions as the pool's workers must be given them."""
    entries = league.store.entries()
    bots = {}
    for number in ids:
        bot = entries[number].bot
        version = (league.folder / bot.folder).resolve()
        if pool.here:
            bots[number] = replace(bot, folder=str(version / BUILT), build=())
        else:
            bots[number] = replace(bot, folder=str(version / SOURCE), accepted=True)  # Each machine builds its own.
    return bots


def _receive(league: League, source: str, scratch: Path) -> IncomingVersion:
    destination = LimitedFolder(scratch / "unpacked", league.config.max_size, league.config.max_files)
    commit, version = None, scratch / "version"
    if is_git_url(source):
        commit = take_git(source, destination, scratch / "git")
        label = re.split(r"[/:]", source.partition("#")[0].rstrip("/"))[-1]
    else:
        path = _local_path(source)
        take_path(path, destination)
        label = path.resolve().name
    destination.finish()
    root, suggested = repair(destination.root)
    version.mkdir(mode=0o700)  # A build could leave a set-user-id program for other users to find.
    root.rename(version / SOURCE)
    label = re.sub(r"(?i)\.(git|zip|tgz|tar(\.\w+)?|py|[cm]?js|sh|pl|rb|jar)$", "", label)
    bot = read_manifest(version / SOURCE, name_from_file(suggested or label))
    return IncomingVersion(bot, digest_files(version / SOURCE, list_files(version / SOURCE)), commit, version)


def _local_path(source: str) -> Path:
    if os.path.exists(source):
        return Path(source).parent if Path(source).name == MANIFEST else Path(source)
    if source.startswith("house:") or source in house_names():
        return Path(house_bot(source.removeprefix("house:")).folder)
    raise InputError(f"There is no file or folder called {source!r}, and it isn't a git URL.")
