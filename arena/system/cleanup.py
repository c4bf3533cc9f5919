"""This module limits child processes, and keeps them from outliving the arena.

`prepare_child` ties a new child to its parent, and `kill_orphans` clears away whatever the child leaves behind. The
`guard` covers a sandbox that is still starting.
"""

import contextlib
import os
import resource
import signal
import subprocess
import time
from collections.abc import Collection, Iterable

from arena.system import host

_SCRIPT = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -9 $groups'
_PATIENCE = 5.0  # A process stuck in the kernel dies when it gets out, and we needn't wait for that.


class GroupGuard:
    """The guard is a small process that kills some process groups if this process dies.

    bubblewrap's init waits for a word from its parent before it arranges to die with it. The parent can be killed in
    between, as when both of a worker's processes are. Without the guard, the init would then wait for ever.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._groups: set[int] = set()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        """Start the guard's process, unless it is running."""
        if self._process is None or self._process.poll() is not None:
            if self._process and self._process.stdin:
                self._process.stdin.close()
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                cwd="/",
                env={},
                start_new_session=True,
            )

    def add(self, group: int) -> None:
        """Guard the group. A new child calls this too, before exec, because its parent may not live to do so."""
        self._groups.add(group)
        self._send()

    def discard(self, group: int) -> None:
        if group in self._groups:
            self._groups.remove(group)
            self._send()

    def _send(self) -> None:
        assert self._process
        assert self._process.stdin
        try:
            os.write(self._process.stdin.fileno(), b"".join(b"-%d " % group for group in self._groups) + b"\n")
        except BrokenPipeError:
            return  # The next launch starts another guard.


guard = GroupGuard()


def prepare_child(confined: bool, stack_bytes: int | None) -> None:
    """Set up a child between fork and exec. It keeps its own orphans, so that its tree stays whole and countable."""
    host.adopt_orphans()
    host.die_with_parent()
    if stack_bytes:
        resource.setrlimit(resource.RLIMIT_STACK, (stack_bytes, stack_bytes))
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


def set_limit(kind: int, most: int) -> None:
    """Limit this process and its children, if the system allows it.

    A lower hard limit that the user has set stays, and macOS has no limit on memory.
    """
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
