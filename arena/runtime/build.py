"""Running a bot's build when its sources have changed, and not otherwise."""

import contextlib
import errno
import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import trio

from arena.errors import ArenaError
from arena.files import Busy, locked, write_atomically
from arena.programs.bot import Bot, expand
from arena.programs.source_files import (
    STAMP,
    digest_files,
    git_ignores,
    list_files,
    modified_times,
    read_stamp,
    source_files,
)
from arena.progress import BuildStarted, OnProgress
from arena.runtime.conditions import Conditions
from arena.runtime.launch import launch
from arena.runtime.process import CantLaunch, ProcessTree
from arena.runtime.sandbox.bubblewrap import require_entered
from arena.runtime.supervisor import Supervisor
from arena.settings.limits import Limits
from arena.system import host
from arena.system.cleanup import remove_folder
from arena.text import duration

_OUTPUT_KEPT = 6000
_COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")
_MOST_CORES = 4
_MOST_TASKS = 2048
_LEAST_MEMORY_MB = 4096
_MOST_DISK = 8 * 2**30
_LEAST_FREE_DISK = 100 * 2**20
_TO_INSTALL = {
    "cargo": "Rust, with rustup",
    "go": "Go (Debian: golang)",
    "npm": "Node.js and npm (Debian: nodejs npm)",
    "node": "Node.js (Debian: nodejs)",
    "mvn": "Maven and a JDK (Debian: maven default-jdk)",
    "javac": "a JDK (Debian: default-jdk)",
    "make": "make and a C compiler (Debian: build-essential)",
    "cc": "a C compiler (Debian: build-essential)",
    "gcc": "a C compiler (Debian: build-essential)",
}


class BuildFailed(Exception):
    """Its text ends with the tool's own message."""


async def build_if_stale(bot: Bot, conditions: Conditions, supervisor: Supervisor, report: OnProgress) -> bool:
    """Returns whether it had to build."""
    folder = Path(bot.folder)
    while bot.build:
        # Another worker may be building the same folder.
        with contextlib.suppress(Busy), locked(folder):
            if _is_fresh(bot):
                break
            report(BuildStarted(bot.name, shlex.join(bot.build)))
            await _build_and_stamp(bot, conditions, supervisor)
            return True
        await trio.sleep(0.1)
    return False


def _is_fresh(bot: Bot) -> bool:
    folder = Path(bot.folder)
    stamp = read_stamp(folder)
    unchanged = stamp.get("sources") == digest_files(folder, source_files(bot))
    return unchanged and all(os.path.lexists(folder / name) for name in stamp["needed"])


async def _build_and_stamp(bot: Bot, conditions: Conditions, supervisor: Supervisor) -> None:
    folder, earlier = Path(bot.folder), read_stamp(Path(bot.folder))
    before = {name: digest_files(folder, [name]) for name in source_files(bot)}
    outside = _leading_outside(folder, before)
    present = set(os.listdir(folder)).difference(earlier.get("needed", ()))
    stamp: dict[str, object] = {}
    try:
        await _run_build(bot, conditions, supervisor)
        if _leading_outside(folder, before) - outside:
            raise BuildFailed("Its build replaced a source file with a link that leads out of its folder.")
        # A source that changed meanwhile was saved by its author, unless the same happened last time.
        stamp["rewritten"] = rewritten = [name for name, old in before.items() if digest_files(folder, [name]) != old]
        if set(rewritten) <= set(earlier.get("rewritten", ())):
            stamp["sources"] = digest_files(folder, [name for name in before if os.path.isfile(folder / name)])
    finally:
        # Even a failed build's outputs are noted, so that they are never taken for sources.
        stamp["made"] = modified_times(folder, set(list_files(folder, git_ignores(folder))) - before.keys())
        named = [word for word in expand(bot.run) if not os.path.isabs(word) and os.path.exists(folder / word)]
        stamp["needed"] = sorted({*os.listdir(folder), *named} - present - {STAMP})
        with contextlib.suppress(PermissionError):
            write_atomically(folder / STAMP, json.dumps(stamp).encode())


def _leading_outside(folder: Path, names: Iterable[str]) -> set[str]:
    return {name for name in names if not Path(os.path.realpath(folder / name)).is_relative_to(folder.resolve())}


async def _run_build(bot: Bot, conditions: Conditions, supervisor: Supervisor) -> None:
    output = bytearray()

    def keep(data: bytes) -> None:
        output[:] = (output + data)[-_OUTPUT_KEPT:]

    try:
        with _on_cores(supervisor.cores[:_MOST_CORES]):
            tree, scratch = launch(bot, conditions.sandbox, supervisor.scratch_parent, keep, building=True)
    except CantLaunch as failure:
        raise BuildFailed(_cant_launch(bot, failure.errno == errno.ENOENT, failure.reason)) from None
    try:
        tree.close_input()
        problem = await _follow(tree, conditions.limits, Path(bot.folder), scratch, keep)
        if conditions.sandbox and tree.exit_status():
            require_entered(scratch, bytes(output))
    finally:
        tree.kill()
        tree.close()
        supervisor.kill_orphans()
        remove_folder(scratch)
    said = _COLOURS.sub("", output.decode(errors="replace")).strip()
    if problem and shutil.disk_usage(bot.folder).free < _LEAST_FREE_DISK:
        raise ArenaError(f"The disk is too full to build {bot.name}.")
    if problem and said.startswith("sandbox: ") and said.endswith("not found"):
        raise BuildFailed(_cant_launch(bot, True, said))
    if problem:
        raise BuildFailed(f"Its build, {shlex.join(bot.build)}, {problem}" + (f":\n{said}" if said else "."))


async def _follow(
    tree: ProcessTree, limits: Limits, folder: Path, scratch: Path, keep: Callable[[bytes], None]
) -> str | None:
    """Wait for the build to end. Returns what went wrong, if anything."""
    memory_mb = max(_LEAST_MEMORY_MB, limits.memory_mb)
    floors = {place: max(shutil.disk_usage(place).free - _MOST_DISK, _LEAST_FREE_DISK) for place in (folder, scratch)}
    remaining = limits.build_ms / 1000
    while remaining > 0:
        status = tree.exit_status()
        keep(tree.read() or b"")
        tree.drain_log()
        if status is not None:
            return f"failed with status {status}" if status else None
        usage = host.measure(tree.pid, _MOST_TASKS)
        if usage.tasks > _MOST_TASKS:
            return f"ran more than {_MOST_TASKS:,} processes and threads"
        if usage.resident > memory_mb << 20 and host.memory_without_sharing(usage) > memory_mb << 20:
            return f"used more than {memory_mb:,} MiB of memory"
        if any(shutil.disk_usage(place).free < floor for place, floor in floors.items()):
            return "used too much of the disk"
        before = trio.current_time()
        await trio.sleep(0.05)
        remaining -= min(trio.current_time() - before, 1.0)  # A longer gap is a suspended machine.
    return f"took more than {duration(limits.build_ms)} (see --build-time)"


def _cant_launch(bot: Bot, missing: bool, reason: str | None) -> str:
    program = bot.build[0]
    if not missing:
        return f"Its build command, {program}, can't be run: {reason}."
    if "/" in program:
        return f"Its build needs {program}, which is missing, or is a script with CRLF line ends or no interpreter."
    return f"Its build needs {program}, which wasn't found. Install {_TO_INSTALL.get(program, 'it')}."


@contextlib.contextmanager
def _on_cores(cores: Iterable[int]) -> Iterator[None]:
    """A worker keeps to one core, but a compiler needn't."""
    pinned = host.usable_cores()
    host.pin(cores)
    try:
        yield
    finally:
        host.pin(pinned)
