"""A small process that kills some process groups if this one dies.

bubblewrap's init waits for a word from its parent before it arranges to die with it. Killed in between, as when both of
a worker's processes are, the parent would leave it waiting for ever.
"""

import os
import subprocess

_SCRIPT = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -9 $groups'


class GroupGuard:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._groups: set[int] = set()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        """Unless it is running."""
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
        """A new child calls it too, before exec, since its parent may not live to."""
        self._groups.add(group)
        self._send()

    def discard(self, group: int) -> None:
        if group in self._groups:
            self._groups.remove(group)
            self._send()

    def _send(self) -> None:
        assert self._process and self._process.stdin
        try:
            os.write(self._process.stdin.fileno(), b"".join(b"-%d " % group for group in self._groups) + b"\n")
        except BrokenPipeError:
            return  # The next launch starts another.


guard = GroupGuard()
