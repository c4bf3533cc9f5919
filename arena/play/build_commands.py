"""A `BuildRunner` runs the commands of a build, within its limits, and says why one failed."""

import contextlib
import errno
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import trio

from arena.errors import ArenaError
from arena.files import disk_used, remove_folder
from arena.play.commands import Command
from arena.play.launch import Conditions, launch
from arena.play.process import CantLaunch, ProcessTree
from arena.play.sandbox import require_entered
from arena.play.supervisor import Supervisor
from arena.programs.versions import EARLIER, SOURCE, Version
from arena.progress import OnProgress, ProgressEvent
from arena.system import host
from arena.text import duration, size

_OUTPUT_KEPT = 6000
_OUTPUT_SENT = 256 * 1024
_COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")
FOR_A_SHELL = 'For one, write build = ["sh", "-c", "..."].'
_MOST_CORES = 4
_MOST_TASKS = 2048
_LEAST_MEMORY_MB = 4096
_LEAST_FREE_DISK = 100 * 2**20
_DISK_FULL = "The disk is too full to build a bot."
_TO_INSTALL = {
    "cargo": "Rust, with rustup",
    "go": "Go (Debian: golang)",
    "npm": "Node.js and npm (Debian: nodejs npm)",
    "node": "Node.js (Debian: nodejs)",
    "mvn": "Maven and a JDK (Debian: maven default-jdk)",
    "javac": "a JDK (Debian: default-jdk)",
    "make": "make and a C compiler (Debian: build-essential)",
    "cc": "a C compiler (Debian: build-essential)",
    "c++": "a C++ compiler (Debian: build-essential)",
    "g++": "a C++ compiler (Debian: build-essential)",
    "cmake": "CMake (Debian: cmake)",
    "rustc": "Rust, with rustup",
    "gcc": "a C compiler (Debian: build-essential)",
}


class BuildFailed(Exception):
    """A bot can't be built. The text ends with the tool's own message."""


@dataclass(frozen=True)
class BuildOutput(ProgressEvent):
    """This is what a build writes, as it comes. A terminal shows only the end of a failed build's output."""

    text: str


class BuildRunner:
    """All the commands that one runner runs share one time limit."""

    def __init__(self, version: Version, conditions: Conditions, supervisor: Supervisor, progress: OnProgress) -> None:
        self._version = version
        self._conditions = conditions
        self._supervisor = supervisor
        self._progress = progress
        self._seconds_left = conditions.limits.build_ms / 1000
        self._room_to_send = _OUTPUT_SENT
        self._output = b""

    async def run(self, command: Command, subject: str) -> None:
        """Run one step, or raise BuildFailed. `subject` begins the sentence about a failure."""
        sandbox, supervisor, self._output = self._conditions.sandbox, self._supervisor, b""
        program = command.words[0]
        try:
            with _on_cores(supervisor.cores[:_MOST_CORES]):
                tree, scratch = launch(command, sandbox, supervisor.scratch_parent, self._keep)
        except CantLaunch as failure:
            raise BuildFailed(_cant_launch(program, failure.errno == errno.ENOENT, failure.reason)) from None
        try:
            tree.close_input()
            problem = await self._follow(tree, command.folder, scratch)
            if sandbox and tree.exit_status():
                require_entered(scratch, self._output)
        finally:
            tree.kill()
            tree.close()
            supervisor.kill_orphans()
            remove_folder(scratch)
        if not problem:
            return
        said = _COLOURS.sub("", self._output.decode(errors="replace")).strip()
        if command.copy_root:
            said = said.replace(str(command.copy_root), "")
        if shutil.disk_usage(command.folder).free < _LEAST_FREE_DISK:
            raise ArenaError(_DISK_FULL)
        if said.startswith("sandbox: ") and said.endswith("not found"):
            raise BuildFailed(_cant_launch(program, True, said))
        raise BuildFailed(f"{subject} {problem}" + (f":\n{said}" if said else "."))

    def too_large(self, *scratch: Path) -> str | None:
        """Say so if the build takes more disk than it may."""
        parts = [part for part in self._version.folder.iterdir() if part.name not in (SOURCE, EARLIER)]
        if sum(map(disk_used, (*parts, *scratch))) > self._conditions.build_bytes:
            return f"took more than the {size(self._conditions.build_bytes)} of disk that it may have"
        return None

    def _keep(self, data: bytes) -> None:
        self._output = (self._output + data)[-_OUTPUT_KEPT:]
        if sent := data[: self._room_to_send]:
            self._room_to_send -= len(sent)
            self._progress(BuildOutput(_COLOURS.sub("", sent.decode(errors="replace"))))

    async def _follow(self, tree: ProcessTree, folder: Path, scratch: Path) -> str | None:
        """Wait for the step to end, and return what went wrong, if anything."""
        limits = self._conditions.limits
        memory_mb = max(_LEAST_MEMORY_MB, limits.memory_mb)
        room, free_before = self._conditions.build_bytes, {at: shutil.disk_usage(at).free for at in (folder, scratch)}
        while self._seconds_left > 0:
            status = tree.exit_status()
            self._keep(tree.read() or b"")
            tree.drain_log()
            if status is not None:
                return f"failed with status {status}" if status else None
            usage = host.measure(tree.pid, _MOST_TASKS)
            if usage.tasks > _MOST_TASKS:
                return f"ran more than {_MOST_TASKS:,} processes and threads"
            if usage.resident > memory_mb << 20 and host.memory_without_sharing(usage) > memory_mb << 20:
                return f"used more than {memory_mb:,} MiB of memory"
            for place, before_it in free_before.items():
                # Others use the disk too, so a build is blamed only for the files that it has itself.
                free = shutil.disk_usage(place).free
                is_short = free < max(_LEAST_FREE_DISK, before_it // 2 if self._version.sealed else 0)
                if (is_short or before_it - free > room) and (problem := self.too_large(scratch)):
                    return problem
                if is_short:
                    raise ArenaError(
                        f"{_DISK_FULL} During this build it went from {size(before_it)} free to {size(free)}."
                    )
            before = trio.current_time()
            await trio.sleep(0.05)
            self._seconds_left -= min(trio.current_time() - before, 1.0)  # A longer gap is a suspended machine.
        return f"took more than {duration(limits.build_ms)} (see --build-time)"


def _cant_launch(program: str, missing: bool, reason: str | None) -> str:
    if program in ("cd", "export", "source") or "=" in program:
        return f"Its build begins a command with {program}, but there is no shell. {FOR_A_SHELL}"
    if not missing:
        return f"Its build command, {program}, can't be run: {reason}."
    if "/" in program:
        return f"Its build needs {program}, which is missing, or is a script with CRLF line ends or no interpreter."
    return f"Its build needs {program}, which wasn't found. Install {_TO_INSTALL.get(program, 'it')}."


@contextlib.contextmanager
def _on_cores(cores: Iterable[int]) -> Iterator[None]:
    """Use these cores for the block. A worker keeps to one core, but a compiler needn't."""
    pinned = host.usable_cores()
    host.pin(cores)
    try:
        yield
    finally:
        host.pin(pinned)
