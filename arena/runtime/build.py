"""Building a bot when its sources or its place have changed, and not otherwise."""

import contextlib
import os
import shlex
import stat
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import trio

from arena.errors import InputError
from arena.files import Busy, locked
from arena.programs.bot import Bot
from arena.programs.build_notes import is_up_to_date, noting_build
from arena.programs.cache import PACKAGES
from arena.programs.fresh_copy import awaits_build, files_set_aside, put_back
from arena.programs.packages import install_packages
from arena.programs.source_files import DEEPEST, list_files, source_files
from arena.programs.stored_version import place_of
from arena.progress import BuildStarted, Notice, OnProgress
from arena.runtime.build_commands import MOST_DISK, BuildFailed, BuildOutput, BuildRunner
from arena.runtime.conditions import Conditions
from arena.runtime.supervisor import Supervisor

__all__ = ["BuildFailed", "BuildOutput", "build_if_stale"]

_MOST_FILES = 200_000
_MOST_IN_HOLES = 2**30


async def build_if_stale(bot: Bot, conditions: Conditions, supervisor: Supervisor, report: OnProgress) -> Bot:
    """Installs its packages too. Returns it ready to launch, with its requirements locked."""

    async def install(installer: Bot) -> None:
        if not runner.has_run:
            report(BuildStarted(bot.name, "installing its packages"))
        await runner.run(installer, "Installing its packages")
        _require_within_limits(Path(installer.folder))

    runner, folder, sandbox = BuildRunner(conditions, supervisor, report), Path(bot.folder), conditions.sandbox
    # House bots play wherever they were built, and every arena on the machine shares them.
    place = "" if bot.house else place_of(folder, bool(sandbox))
    while bot.build:
        # Another worker may be building the same folder.
        with contextlib.suppress(Busy), locked(folder):
            if awaits_build(bot) if bot.accepted else not is_up_to_date(bot, place):
                report(BuildStarted(bot.name, f"the recipe for {bot.recipe}" if bot.recipe else shlex.join(bot.build)))
                with contextlib.nullcontext() if bot.accepted else noting_build(bot, place):
                    await _build(bot, runner, report)
            break
        await trio.sleep(0.1)
    if not bot.requirements:
        return bot
    try:
        offline = bool(sandbox and not sandbox.build_network)
        return await install_packages(bot, Path(bot.cache, PACKAGES), install, offline=offline)
    except InputError as error:
        raise BuildFailed(str(error)) from None


async def _build(bot: Bot, runner: BuildRunner, report: OnProgress) -> None:
    folder = Path(bot.folder)
    sources = list_files(folder) if bot.accepted else source_files(bot)
    outside = _leading_outside(folder, sources)
    try:
        await runner.run(replace(bot, cache="") if bot.accepted else bot)  # A league keeps nothing that it fetched.
    except BuildFailed as failure:
        for name in files_set_aside(bot):
            if Path(name).name in str(failure) and name not in map(os.path.normpath, bot.run):
                raise BuildFailed(
                    f"{failure}\nIt is built without {name}, which looks like a build's output."
                ) from None
        raise
    if awaits_build(bot):
        _require_within_limits(folder)
    _require_few_holes([(folder / name).stat() for name in sources if os.path.isfile(folder / name)])
    if _leading_outside(folder, sources) - outside:
        raise BuildFailed("Its build replaced a source file with a link that leads out of its folder.")
    for name in sources:
        if os.path.exists(folder / name) and not (os.path.isfile(folder / name) or os.path.isdir(folder / name)):
            raise BuildFailed(f"Its build replaced {name} with a pipe or a socket.")
    for name in set(put_back(bot)).intersection(map(os.path.normpath, bot.run)):
        report(Notice(f"The build of {bot.name} doesn't make {name}, so the one that was handed in plays."))


def _require_within_limits(folder: Path) -> None:
    """The arena reads all that a stranger's build leaves, so it also makes that readable."""
    statuses: list[os.stat_result] = []
    folder.chmod(0o755)
    for parent, folders, names in os.walk(folder):
        if len(Path(parent).relative_to(folder).parts) > DEEPEST or len(os.fsencode(parent)) > 3000:
            raise BuildFailed(f"Its build made folders more than {DEEPEST} deep, or paths that are too long.")
        if len(statuses) + len(folders) + len(names) > _MOST_FILES:
            raise BuildFailed(f"Its build left more than {_MOST_FILES:,} files.")
        for path in (Path(parent, name) for name in (*folders, *names)):
            statuses.append(status := path.lstat())
            if stat.S_ISDIR(status.st_mode):
                path.chmod(0o755)
            elif stat.S_ISREG(status.st_mode):
                path.chmod(status.st_mode & 0o777 | 0o400)
            elif not stat.S_ISLNK(status.st_mode):
                raise BuildFailed(f"Its build left {path.relative_to(folder)}, which is a pipe or a socket.")
    if sum(status.st_size for status in statuses) > MOST_DISK:
        raise BuildFailed(f"Its build left over {MOST_DISK >> 30} GiB of files.")
    _require_few_holes(statuses)


def _require_few_holes(statuses: list[os.stat_result]) -> None:
    """A sparse file takes no disk, but as long to read as any other. Some disks compress, so allow for that."""
    if sum(status.st_size - 8 * 512 * status.st_blocks for status in statuses if status.st_size) > _MOST_IN_HOLES:
        raise BuildFailed(f"Its build left over {_MOST_IN_HOLES >> 30} GiB of sparse files.")


def _leading_outside(folder: Path, names: Iterable[str]) -> set[str]:
    return {name for name in names if not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve())}
