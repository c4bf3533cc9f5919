"""From any source to a clean folder. Every command that takes an archive or a submission comes through here.

The work is done by `unpacker.py` in a process of its own, whose limits hold for every decompressor and parser.
"""

import os
import pickle
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.programs.bot import Bot
from arena.system.cleanup import signal_groups
from arena.system.scratch import ScratchFolder

MAX_MEGABYTES, MAX_FILES = 200, 20_000  # Unless a league says otherwise.
_SECONDS = 300


@dataclass(frozen=True)
class Unpacked:
    bot: Bot
    sha256: str
    commit: str | None


def is_git_url(source: str) -> bool:
    place, has_ref, _ = source.partition("#")
    if os.path.exists(source):
        return os.path.isfile(Path(source, "HEAD")) and os.path.isdir(Path(source, "objects"))
    return bool(re.match(r"[a-z+]+://|[\w.-]+@[\w.-]+:", place)) or (bool(has_ref) and os.path.isdir(place))


def unpack_source(
    source: str,
    folder: Path,
    max_megabytes: int = MAX_MEGABYTES,
    max_files: int = MAX_FILES,
    check_cancelled: Callable[[], None] = lambda: None,
) -> Unpacked:
    """Makes `folder`, with a bot.toml at its top. Raises InputError for a bad source."""
    name = os.path.basename(source.rstrip("/")) or source
    if "\0" in source:
        raise InputError(f"There is no file or folder called {source!r}.")
    with ScratchFolder(folder.parent, ".unpacking-") as scratch:
        arguments = map(str, (source, folder.resolve(), scratch, max_megabytes, max_files))
        command = [sys.executable, "-P", "-m", "arena.programs.unpacker", *arguments]
        deadline = time.monotonic() + _SECONDS
        # In a session of its own, git and ssh have no terminal to ask at.
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
        ) as process:
            try:
                while (streams := _wait_a_moment(process)) is None:
                    check_cancelled()
                    if time.monotonic() > deadline:
                        raise InputError(f"{name} took more than {_SECONDS} s to fetch and unpack.")
            finally:
                signal_groups([process.pid], signal.SIGKILL)
    if process.returncode == -signal.SIGXCPU:
        raise InputError(f"{name} takes too long to unpack. Pack it again as a plain zip or tar.gz.")
    if process.returncode:
        cause = streams[1].decode(errors="replace").strip().rpartition("\n")[2][:300]
        raise ArenaError(f"Unpacking {name} ended with status {process.returncode}. {cause}".strip())
    result: Unpacked | Exception = pickle.loads(streams[0])
    if isinstance(result, Exception):
        raise result
    return result


def _wait_a_moment(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes] | None:
    try:
        return process.communicate(timeout=0.1)
    except subprocess.TimeoutExpired:
        return None
