"""A worker builds a version here, unless it has a build that is still good.

It copies source/ to built/, runs the manifest's commands through build_commands.py, checks what they left, installs the
Python packages and writes the record. A league's version is built from nothing. Any other keeps its earlier outputs,
for its tools to use again.
"""

import contextlib
import os
import re
import shlex
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import trio

from arena.files import Busy, locked, remove_folder
from arena.play.build_commands import FOR_A_SHELL, BuildFailed, BuildRunner
from arena.play.commands import Command
from arena.play.launch import Conditions
from arena.play.supervisor import Supervisor
from arena.programs.contents import DEEPEST, file_state, is_compiled
from arena.programs.manifest import build_steps, expand
from arena.programs.packages import SpoiledPackages, install_packages, lacks_packages
from arena.programs.surroundings import link_surroundings
from arena.programs.versions import (
    BUILT,
    EARLIER,
    PACKAGES,
    SOURCE,
    Bot,
    BuildRecord,
    Version,
    copy_for_build,
    has_current_build,
    record_of_build,
    take_record,
    write_record,
)
from arena.progress import BuildStarted, Notice, OnProgress

_MOST_FILES = 200_000
_MOST_IN_HOLES = 2**30
_SHELL_SYNTAX = re.compile(r"\S*\*\S*|\$\S+|\S*;|\S+&&\S*|[|><]")


async def build_if_stale(bot: Bot, conditions: Conditions, supervisor: Supervisor, progress: OnProgress) -> None:
    """Leave the bot ready to launch, with its packages installed. Raise BuildFailed if that can't be done."""
    version, sandboxed = bot.version, conditions.sandbox is not None
    while True:
        with contextlib.suppress(Busy), locked(version.folder / SOURCE):  # Another worker may be building it.
            if has_current_build(version, sandboxed) and not lacks_packages(version):
                link_surroundings(version)
                return
            with _keeping_earlier_build(version) if version.sealed else contextlib.nullcontext():
                await _build(bot, conditions, BuildRunner(version, conditions, supervisor, progress), progress)
            return
        await trio.sleep(0.1)


async def _build(bot: Bot, conditions: Conditions, runner: BuildRunner, progress: OnProgress) -> None:
    version, sandbox = bot.version, conditions.sandbox
    earlier = None if version.sealed else take_record(version.folder)
    names, dates_are_true = copy_for_build(version, earlier)
    link_surroundings(version)
    before = {name: file_state(str(version.built_path(name)))[:2] for name in names if not name.endswith("/")}

    def untouched(name: str) -> bool:
        return file_state(str(version.built_path(name)))[:2] == before.get(name)

    async def install(words: Sequence[str], folder: Path, env: dict[str, str]) -> None:
        await runner.run(Command(words, folder, env, building=True), "Installing its packages")
        _require_within_limits(folder)

    record = BuildRecord("", "", "", "", earlier.files if earlier and dates_are_true else {})
    try:
        if version.manifest.build:
            await _run_build_commands(bot, dates_are_true, conditions, runner, progress)
            try:
                _require_within_limits(version.built)
                _require_no_links_out(version, before)
            except BuildFailed:
                remove_folder(version.folder / BUILT)  # Otherwise the next build would be refused for it too.
                raise
            program = os.path.normpath(version.manifest.run[0])
            if untouched(program) and is_compiled(version.built / program):
                progress(
                    Notice(f"The build of {bot.name} doesn't make {program}, so the one that was handed in plays.")
                )
        if lacks_packages(version):
            progress(BuildStarted(bot.name, "installing its packages"))
        requirements = await install_packages(version, install, bool(sandbox and not sandbox.build_network))
        if (version.sealed or version.manifest.build) and (problem := runner.too_large()):
            raise BuildFailed(f"Its build {problem}.")
        record = record_of_build(version, sandbox is not None, requirements)
    except SpoiledPackages as error:
        raise BuildFailed(str(error)) from None
    finally:
        if not version.sealed:  # Even after a failure, the next build must know what this one was given and changed.
            record.copied = list(map(os.fsencode, names))
            record.rewritten = [os.fsencode(name) for name in before if not untouched(name)]
        if record.sha256 or not version.sealed:
            write_record(version.folder, record)


async def _run_build_commands(
    bot: Bot, dates_are_true: bool, conditions: Conditions, runner: BuildRunner, progress: OnProgress
) -> None:
    version, manifest = bot.version, bot.version.manifest
    progress(
        BuildStarted(bot.name, f"the recipe for {manifest.recipe}" if manifest.recipe else shlex.join(manifest.build))
    )
    # A file's date says nothing about it once it has been copied, so make is then told to remake everything.
    env = manifest.env if dates_are_true else {"MAKEFLAGS": "-B"} | manifest.env
    fetched = None if version.sealed else version.folder.with_name("fetched")
    copy_root = version.folder / BUILT if version.home else None
    for step in build_steps(manifest.build):
        words = expand(step, conditions.limits.memory_mb)
        command = Command(words, version.built, env, building=True, fetched=fetched, copy_root=copy_root)
        try:
            await runner.run(command, f"Its build, {shlex.join(step)},")
        except BuildFailed as failure:
            word = next(filter(_SHELL_SYNTAX.fullmatch, step), None)
            if word and not (manifest.recipe or "-c" in step):
                raise BuildFailed(
                    f"{failure}\nThere is no shell, so {word} was passed as it is. {FOR_A_SHELL}"
                ) from None
            raise


@contextlib.contextmanager
def _keeping_earlier_build(version: Version) -> Iterator[None]:
    """Build a league's version from nothing, but put its earlier build back if that fails.

    The packages that the earlier one fetched may no longer be there to fetch.
    """
    earlier, parts = version.folder / EARLIER, (BUILT, PACKAGES)
    earlier.mkdir(exist_ok=True)
    for part in parts:
        if not (earlier / part).exists():  # An attempt that was cut short may have set it aside already.
            (version.folder / part).mkdir(exist_ok=True)
            (version.folder / part).rename(earlier / part)
        remove_folder(version.folder / part)
    try:
        yield
    except BuildFailed:
        for part in parts:
            remove_folder(version.folder / part)
            if any((earlier / part).iterdir()):
                (earlier / part).rename(version.folder / part)
        remove_folder(earlier)
        raise
    remove_folder(earlier)


def _require_within_limits(folder: Path) -> None:
    """Refuse a build that left too much. The arena reads all that a stranger's build leaves, so make it readable."""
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
    _require_few_holes(statuses)


def _require_few_holes(statuses: list[os.stat_result]) -> None:
    """Refuse sparse files, which take no disk but are as slow to read as any. Allow for disks that compress."""
    if sum(status.st_size - 8 * 512 * status.st_blocks for status in statuses if status.st_size) > _MOST_IN_HOLES:
        raise BuildFailed(f"Its build left over {_MOST_IN_HOLES >> 30} GiB of sparse files.")


def _require_no_links_out(version: Version, sources: Iterable[str]) -> None:
    root = (version.folder / BUILT).resolve()
    if not all(Path(os.path.realpath(version.built_path(name))).is_relative_to(root) for name in sources):
        raise BuildFailed("Its build replaced a source file with a link that leads out of its folder.")
