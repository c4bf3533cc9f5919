"""Workers on this machine, one for each core."""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Protocol

import trio

from arena.errors import ArenaError
from arena.sandbox.bubblewrap import require_sandbox
from arena.system import host
from arena.system.cleanup import kill_strays, remove_folder
from arena.tournament.jobs import Job, Placement, Report, Setup, Unframer, frame

_FILES_FOR_ONE_WORKER = 40
_FILES_PER_WORKER = 2


class WorkerLost(ArenaError):
    """The job may succeed if tried again."""


class Slot(Protocol):
    """Somewhere to do one job at a time."""

    block_seconds: float  # How long a block should take, to be worth the trip.

    @property
    def alive(self) -> bool:
        """Whether it can take another job after losing one."""

    async def do(self, job: Job, receive: Callable[[Report], None]) -> None: ...


class Pool(Protocol):
    async def serve(self, feed: Callable[[Slot], Awaitable[None]]) -> None:
        """Run `feed` for every slot, and return once they have all returned."""

    async def close(self, receive: Callable[[Report], None], gently: bool) -> None:
        """End the workers, passing on their last reports. Gently, bots get their moment to exit."""


def launch_worker() -> subprocess.Popen[bytes]:
    # -P keeps the caller's folder, where a bot may be called random.py, off the import path.
    command = [sys.executable, "-P", "-m", "arena.tournament.worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True)


class LocalSlot:
    """Starts its worker when there is work, and again if it was lost."""

    block_seconds = 0.25
    alive = True

    def __init__(self, setup: Setup, core: int, sweep: Callable[[], None]) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._setup = setup
        self._core = core
        self._sweep = sweep

    async def do(self, job: Job, receive: Callable[[Report], None]) -> None:
        greeting = b"" if self.process else self._start()
        with contextlib.suppress(trio.BrokenResourceError):
            await self._jobs.send_all(greeting + frame(job))
        trouble = ""
        async for data in self._reports:
            for report in self._unframer.feed(data):
                receive(report)
                trouble = report.trouble or trouble
                if report.done:
                    return
        status = await self.stop(receive, gently=False)
        raise WorkerLost(trouble or f"A worker process ended with status {status}")

    async def stop(self, receive: Callable[[Report], None], gently: bool) -> int | None:
        if self.process is None:
            return None
        with trio.CancelScope(shield=True, deadline=trio.current_time() + (3 if gently else 1)):
            with contextlib.suppress(trio.BrokenResourceError):
                await (self._jobs.send_all(frame(None)) if gently else self._jobs.aclose())
            async for data in self._reports:
                for report in self._unframer.feed(data):
                    receive(report)
        process, self.process = self.process, None
        self._jobs.close()
        self._reports.close()
        process.kill()
        process.wait()
        self._sweep()
        remove_folder(self._scratch)
        return process.returncode

    def _start(self) -> bytes:
        try:
            self._scratch = Path(tempfile.mkdtemp(prefix="arena-"))
            process = launch_worker()
            assert process.stdin and process.stdout
            with process.stdin, process.stdout:
                self._jobs = trio.lowlevel.FdStream(os.dup(process.stdin.fileno()))
                self._reports = trio.lowlevel.FdStream(os.dup(process.stdout.fileno()))
        except OSError as error:
            raise WorkerLost(f"Can't start a worker process: {error.strerror or error}") from None
        self.process = process
        self._unframer = Unframer()
        return frame(self._setup) + frame(Placement(self._core, str(self._scratch)))


class LocalPool:
    def __init__(self, setup: Setup, jobs: int | None, warn: Callable[[str], None]) -> None:
        if setup.sandbox:
            require_sandbox()
        cores = host.usable_cores()
        count = _affordable(jobs or len(cores), warn)
        host.adopt_orphans()  # If a worker is killed, its bots come to us.
        self._elders = host.children(os.getpid())
        self._slots = [LocalSlot(setup, cores[index % len(cores)], self._sweep) for index in range(count)]

    async def serve(self, feed: Callable[[Slot], Awaitable[None]]) -> None:
        async with trio.open_nursery() as nursery:
            for slot in self._slots:
                nursery.start_soon(feed, slot)

    async def close(self, receive: Callable[[Report], None], gently: bool) -> None:
        async with trio.open_nursery() as nursery:
            for slot in self._slots:
                nursery.start_soon(slot.stop, receive, gently)

    def _sweep(self) -> None:
        kill_strays([*self._elders, *(slot.process.pid for slot in self._slots if slot.process)])


def _affordable(jobs: int, warn: Callable[[str], None]) -> int:
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return jobs
    if files < _FILES_FOR_ONE_WORKER:
        raise ArenaError(f"Only {files} open files are allowed, too few to run bots. Try ulimit -n 1024.")
    most = 1 + (files - _FILES_FOR_ONE_WORKER) // _FILES_PER_WORKER
    if jobs > most:
        warn(f"Only {files} open files are allowed, so {most} of the {jobs} jobs will run. See ulimit -n.")
    return min(jobs, most)
