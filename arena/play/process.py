"""A `ProcessTree` is a bot's running processes and the pipes to them, and a `LogBuffer` keeps what they log.

Neither knows anything of the protocol.
"""

import errno
import fcntl
import os
import signal
import struct
import subprocess
import termios
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from arena.dominoes.limits import MAX_TASKS
from arena.errors import ArenaError
from arena.system import host
from arena.system.cleanup import guard, prepare_child, signal_groups
from arena.system.usage import TreeUsage

READ_SIZE = 64 * 1024
_ANSWER_SIZE = 448  # A usual answer fits. Python allocates all that a read asks for, which is quickest below 512 bytes.
_TASKS_WORTH_COUNTING = 2 * MAX_TASKS
_SHORTAGES = {errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN, errno.ENOSPC, errno.EDQUOT, errno.EIO}

_HEAD = 32 * 1024
_TAIL = 32 * 1024
_RECENT = 16 * 1024  # A sanitizer's report is long.


class CantLaunch(Exception):
    """The program is missing or isn't one. A shortage on the machine raises ArenaError instead."""

    def __init__(self, error: OSError) -> None:
        self.errno = error.errno
        self.reason = error.strerror


class ProcessTree:
    def __init__(
        self,
        command: Sequence[str],
        folder: str,
        env: Mapping[str, str],
        on_log: Callable[[bytes], None],
        confined: bool = False,
        stack_bytes: int | None = None,
    ) -> None:
        try:
            if confined:
                guard.start()
            # trio's open_process forks in a short-lived thread, whose end would trigger die_with_parent.
            self._root = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
                preexec_fn=partial(prepare_child, confined, stack_bytes),
            )
        except OSError as error:
            if error.errno in _SHORTAGES:
                raise ArenaError(f"The machine can't launch another process: {error.strerror}.") from None
            raise CantLaunch(error) from None
        assert self._root.stdin
        assert self._root.stdout
        assert self._root.stderr
        self._pipes = (self._root.stdin, self._root.stdout, self._root.stderr)
        self.input, self.output, self.log = (pipe.fileno() for pipe in self._pipes)
        for pipe in (self.input, self.output, self.log):
            os.set_blocking(pipe, False)
        self.pid = self._root.pid
        if confined:
            guard.add(self.pid)
        self.paused = False
        self.log_open = True
        self.usage = TreeUsage(groups={self.pid})
        self.cpu = 0.0  # This and `queued` only ever grow, though threads and children come and go.
        self.queued = 0.0
        self._blocking = False
        self._on_log = on_log
        self._confined = confined

    def write(self, data: bytes) -> bytes:
        """Write to the bot's input, and return what didn't fit in the pipe."""
        try:
            return b"" if not data or (sent := os.write(self.input, data)) == len(data) else data[sent:]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            return b""  # Whether it crashed or only stopped listening will show in its output.

    def read(self) -> bytes | None:
        """Return some of the bot's output: None if there is nothing yet, and b"" at its end."""
        try:
            return os.read(self.output, READ_SIZE)
        except BlockingIOError:
            return None

    def read_until_alarm(self) -> bytes | None:
        """Read as `read` does, but wait. The caller needs a repeating signal whose handler calls `stop_blocking`."""
        if not self._blocking:
            self._blocking = True
            os.set_blocking(self.output, True)
        try:
            return os.read(self.output, _ANSWER_SIZE)
        except BlockingIOError:
            return None

    def stop_blocking(self) -> None:
        """End a blocked read. Python tries it again after a signal's handler, and this makes it fail at once."""
        os.set_blocking(self.output, False)
        self._blocking = False

    def drain_log(self) -> None:
        if self.log_open:
            try:
                data = os.read(self.log, READ_SIZE)
            except BlockingIOError:
                return
            self.log_open = bool(data)
            self._on_log(data)

    def unread_input(self) -> int:
        try:
            return int(struct.unpack("i", fcntl.ioctl(self.input, termios.FIONREAD, bytes(4)))[0])
        except OSError:
            return 0

    def close_input(self) -> None:
        self._pipes[0].close()

    def measure(self) -> TreeUsage:
        before, self.usage = self.usage, host.measure(self.pid, _TASKS_WORTH_COUNTING)
        self.usage.groups.add(self.pid)
        self.cpu += max(0.0, self.usage.cpu - before.cpu)
        if not self.usage.hides_children:  # They would pass for other programs, and earn it time.
            self.queued += sum(max(0.0, now - before.waits.get(task, 0.0)) for task, now in self.usage.waits.items())
        return self.usage

    def pause(self) -> None:
        signal_groups(self.usage.groups, signal.SIGSTOP)
        self.paused = True

    def resume(self) -> None:
        signal_groups(self.usage.groups, signal.SIGCONT)
        self.paused = False

    def exit_status(self) -> int | None:
        """Return the exit status, which is negative for a signal, or None while the process runs."""
        status = self._root.poll()
        # bubblewrap reports a signal as a shell does.
        return 128 - status if self._confined and status and 128 < status < 128 + signal.NSIG else status

    def kill(self) -> None:
        """Kill the processes. Descendants that slip through become the caller's orphans, for `kill_orphans`."""
        if self._root.returncode is None:
            if self._confined:
                # That takes the whole namespace. Paused in its set-up, a sandbox wouldn't die with us.
                signal_groups([self.pid], signal.SIGKILL)
            else:
                self.pause()
            signal_groups(self.measure().groups, signal.SIGKILL)
            self._root.kill()
            self._root.wait()
        else:
            signal_groups([self.pid], signal.SIGKILL)
        guard.discard(self.pid)
        self.usage = TreeUsage()
        self.drain_log()

    def close(self) -> None:
        self.log_open = False
        for pipe in self._pipes:
            pipe.close()


class LogBuffer:
    def __init__(self) -> None:
        self.recent = b""  # A fault quotes from this.
        self.first_stray = b""
        self._head = b""
        self._tail = bytearray()
        self._cut = 0

    def write(self, data: bytes) -> None:
        self.recent = (self.recent + data[-_RECENT:])[-_RECENT:]
        self._keep(data)

    def stray(self, line: bytes) -> None:
        self.first_stray = self.first_stray or line
        self._keep(b"[stray output] " + line + b"\n")

    def mark(self, text: str) -> None:
        """Add a line of the arena's own."""
        last = self._tail or self._head
        self._keep(b"%b=== %b ===\n" % (b"\n" if last and not last.endswith(b"\n") else b"", text.encode()))

    def take(self) -> bytes:
        """Return everything since the last call, with the middle cut out if it was long."""
        text = self._head + (b"\n=== %d bytes cut ===\n" % self._cut if self._cut else b"") + self._tail
        self._head, self._cut = b"", 0
        self._tail.clear()
        return text + b"\n" if text and not text.endswith(b"\n") else text

    def _keep(self, data: bytes) -> None:
        room = _HEAD - len(self._head)
        if room:
            self._head += data[:room]
        if len(data) > room:
            self._tail += data[room:]
            self._cut += max(0, len(self._tail) - _TAIL)
            del self._tail[:-_TAIL]
