"""Leaving no process and no scratch folder behind."""

import contextlib
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from arena.system import host
from arena.system.group_guard import guard

_PATIENCE = 5.0  # A process stuck in the kernel dies when it gets out, and we needn't wait for that.


def prepare_child(confined: bool) -> None:
    """Runs between fork and exec. The child keeps its own orphans, so its tree stays whole and countable."""
    host.adopt_orphans()
    host.die_with_parent()
    if confined:
        host.protect_devices()
        guard.add(os.getpid())


def signal_groups(groups: Iterable[int], number: int) -> None:
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)


def kill_orphans(spared: Collection[int] = ()) -> None:
    """Kill and reap every child but the spared ones, and the orphans that we inherit as they die."""
    deadline = time.monotonic() + _PATIENCE
    while orphans := [pid for pid in host.children(os.getpid()) if pid not in spared and pid != guard.pid]:
        for pid in orphans:
            with contextlib.suppress(ProcessLookupError, PermissionError, ChildProcessError):
                # Killing a whole group at once is what outruns a fork bomb.
                if (group := os.getpgid(pid)) != os.getpgrp():
                    signal_groups([group], signal.SIGKILL)
                os.kill(pid, signal.SIGKILL)
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)
        if time.monotonic() > deadline:
            return
        time.sleep(0.001)


def remove_folder(folder: Path) -> None:
    """Remove it even if a program took away our right to list or change parts of it, or made it very deep."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        # Unlike Python's, these reach any depth. Neither follows a link inside.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            with contextlib.suppress(OSError):
                subprocess.run([*command, os.path.abspath(folder)], env={"PATH": os.defpath}, capture_output=True)
