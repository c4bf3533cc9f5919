"""From a submission to an entrant's current version: copy, repair, build, check, and only then accept."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import trio

from arena.errors import ArenaError, InputError
from arena.execution.pool import Pool
from arena.league.folder import BUILT, SOURCE, VERSIONS, League
from arena.pairing.round import timestamp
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
from arena.storage.rows import Entry
from arena.system.cleanup import remove_folder
from arena.text import slug
from arena.workbench.checklist import check_bot


async def submit(
    league: League, source: str, name: str | None, author: str | None, pool: Pool, report: OnProgress
) -> Entry:
    settings = league.config.settings
    scratch = Path(tempfile.mkdtemp(prefix=".incoming-", dir=league.folder / VERSIONS)).resolve()
    version = scratch / "version"

    def receive() -> Entry:
        try:
            bot, commit = _receive(league, source, scratch, version)
        except InputError as error:
            reason = str(error).replace(f"{version / SOURCE}/", "")
            raise InputError(f"The submission is refused. {reason}") from None
        bot = replace(bot, name=name or bot.name, author=author or bot.author)
        _next_version(league.store.entries(), bot.name, replacing=name is not None)
        shutil.copytree(version / SOURCE, version / BUILT, symlinks=True)
        return Entry(bot, digest_files(version / SOURCE, list_files(version / SOURCE)), commit=commit)

    try:
        entry = await trio.to_thread.run_sync(receive, abandon_on_cancel=True)
        playing = replace(entry.bot, folder=str(version / BUILT))
        conditions = Conditions(settings.rules, settings.limits, league.sandbox())
        if not await check_bot(playing, {"the league's game": settings.rules}, conditions, pool, report):
            raise ArenaError(
                f"The submission is refused, because {playing.name} failed a check. The league is unchanged."
            )
        entry = replace(entry, submitted=timestamp())
        return await trio.to_thread.run_sync(_accept, league, entry, version, name is not None)
    finally:
        remove_folder(scratch)


def _receive(league: League, source: str, scratch: Path, version: Path) -> tuple[Bot, str | None]:
    destination = LimitedFolder(scratch / "unpacked", league.config.max_size, league.config.max_files)
    commit = None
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
    return read_manifest(version / SOURCE, name_from_file(suggested or label)), commit


def _local_path(source: str) -> Path:
    if os.path.exists(source):
        return Path(source).parent if Path(source).name == MANIFEST else Path(source)
    if source.startswith("house:") or source in house_names():
        return Path(house_bot(source.removeprefix("house:")).folder)
    raise InputError(f"There is no file or folder called {source!r}, and it isn't a git URL.")


def _accept(league: League, entry: Entry, version: Path, replacing: bool) -> Entry:
    with league.changing_entrants():
        entries = league.store.entries()
        number = _next_version(entries, entry.bot.name, replacing)
        earlier = [old.bot.author for old in entries if old.bot.name == entry.bot.name]
        place = Path(VERSIONS, f"{len(entries):04}-{slug(entry.bot.name)}-v{number}")
        bot = replace(entry.bot, folder=str(place), author=entry.bot.author or "".join(earlier[-1:]))
        entry = replace(entry, bot=bot, version=number)
        remove_folder(league.folder / place)  # Left by a submission that was killed before it was recorded.
        version.rename(league.folder / place)
        league.store.put_entry(len(entries), entry)
    return entry


def _next_version(entries: Sequence[Entry], name: str, replacing: bool) -> int:
    taken = [entry.bot.name for entry in entries if entry.bot.name.casefold() == name.casefold()]
    if taken and not (replacing and taken[0] == name):
        raise InputError(
            f"The name {taken[0]!r} is taken. To replace that entrant's bot, pass exactly that as --name. "
            "For a new entrant, pass another."
        )
    return len(taken) + 1
