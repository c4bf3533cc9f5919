"""A `WorkerProcess` is the caller's end of a worker: it starts one, holds its pipes, and ends it."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from arena.files import ScratchFolder
from arena.play import worker
from arena.system import host

_IDLE_SHARE = 0.25  # All of a machine's idle bots together may hold this share of its memory.
_EXIT_SECONDS = 6


class WorkerProcess:
    """A worker has a session of its own, so that no signal meant for the caller reaches it."""

    def __init__(self, core: int, workers_on_machine: int, fork: bool = False) -> None:
        self._scratch = ScratchFolder()
        arguments = core, self._scratch.path, int(_IDLE_SHARE * host.usable_memory() / workers_on_machine)
        # -P keeps the caller's folder, where a bot may be called random.py, off the import path.
        command = [sys.executable, "-P", "-m", worker.__name__, *map(str, arguments)]
        try:
            self._process = (
                _Fork(partial(worker.main, *arguments))
                if fork
                else subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
                )
            )
        except OSError:
            self._scratch.remove()
            raise
        assert self._process.stdin
        assert self._process.stdout
        self.input, self.output = self._process.stdin, self._process.stdout

    def end(self) -> int | None:
        """End the process, and return its exit status.

        To get its last reports, first close its input and read to the end.
        """
        self.input.close()
        self.output.close()
        for number in (signal.SIGTERM, signal.SIGKILL):
            deadline = time.monotonic() + _EXIT_SECONDS
            if self._process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self._process.pid, number)
            while self._process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.001)
        self._scratch.remove()
        return self._process.poll()


class _Fork:
    """A fork is a copy of this process that runs a function. It has as much of Popen as `WorkerProcess` uses."""

    def __init__(self, run: Callable[[], NoReturn]) -> None:
        self._status: int | None = None
        jobs, reports = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(jobs[1], "wb", 0), os.fdopen(reports[0], "rb", 0)
        # A signal must not raise in the copy, which would then carry on with the caller's work.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, worker.STOP_SIGNALS)
        try:
            self.pid = os.fork()
            if not self.pid:
                _run_detached(run, jobs[0], reports[1])
        finally:
            os.close(jobs[0])
            os.close(reports[1])
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def poll(self) -> int | None:
        if self._status is None:
            try:
                pid, status = os.waitpid(self.pid, os.WNOHANG)
                self._status = os.waitstatus_to_exitcode(status) if pid else None
            except ChildProcessError:  # The caller inherited an ignored SIGCHLD, which loses the status.
                self._status = 0
        return self._status


def _run_detached(run: Callable[[], NoReturn], jobs: int, reports: int) -> NoReturn:
    try:
        gc.freeze()  # Collecting the caller's garbage could close a file whose number has been used again.
        os.setsid()
        os.dup2(jobs, 0)
        os.dup2(reports, 1)
        os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
        run()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)
