"""The tasks that run on a Dask worker. They only relay jobs to the arena's ordinary worker processes.

Cancelling a Dask task doesn't end its children. So every task returns within a second, and a worker
process that no task has visited for a while is stopped.
"""

import contextlib
import os
import select
import subprocess
import tempfile
import threading
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import arena
from arena.cluster.luggage import Luggage, unpack
from arena.players.house import BOTS_FOLDER
from arena.players.sources import digest_files
from arena.sandbox.bubblewrap import require_sandbox
from arena.system import host
from arena.system.cleanup import remove_folder
from arena.tournament.jobs import Job, Placement, Report, Setup, Unframer, frame
from arena.tournament.pool import launch_worker

_VISIT_SECONDS = 0.5
_PROCESS_LEASE = 10.0
_FILES_LEASE = 3600.0
_runs: dict[str, "_Run"] = {}


def identity() -> str:
    """Tells two copies of the arena apart, even if their version numbers are the same."""
    package = Path(arena.__path__[0])
    code = sorted(str(path.relative_to(package)) for path in package.rglob("*.py") if BOTS_FOLDER not in path.parents)
    return f"{version('domino-arena')} ({digest_files(package, code)[:12]})"


def install(run: str, setup: Setup, luggage: dict[int, Luggage]) -> None:
    from distributed import get_worker

    if setup.sandbox:
        require_sandbox()
    if run not in _runs:
        _runs[run] = _Run(run, setup, luggage, get_worker().local_directory)


def visit(run: str, slot: int, job: Job | None) -> list[Report] | None:
    """Start the job, if any, and return the slot's reports. None if the run's files are no longer here."""
    return _runs[run].visit(slot, job) if run in _runs else None


def finish(run: str, gently: bool) -> list[Report]:
    return _runs[run].close(gently) if run in _runs else []


class _Run:
    def __init__(self, name: str, setup: Setup, luggage: dict[int, Luggage], parent: str) -> None:
        self._name = name
        self._folder = Path(tempfile.mkdtemp(prefix="arena-", dir=parent)).resolve()
        bots = {number: unpack(packed, self._folder / str(number)) for number, packed in luggage.items()}
        sandbox = setup.sandbox and replace(setup.sandbox, hidden=(str(self._folder),))
        self._setup = replace(setup, bots=bots, sandbox=sandbox)
        self._processes: dict[int, _Process] = {}
        self._lock = threading.Lock()
        self._visited = time.monotonic()
        self._closed = threading.Event()
        threading.Thread(target=self._enforce_leases, daemon=True).start()

    def visit(self, slot: int, job: Job | None) -> list[Report] | None:
        with self._lock:
            if self._closed.is_set():
                return None
            self._visited = time.monotonic()
            if job is not None and (slot not in self._processes or self._processes[slot].ended):
                self._processes[slot] = _Process(self._setup, slot)
            process = self._processes[slot]
            process.visited = self._visited
        if job is not None:
            process.send(job)
        return process.collect(_VISIT_SECONDS)

    def close(self, gently: bool) -> list[Report]:
        with self._lock:
            self._closed.set()
            _runs.pop(self._name, None)
        for process in self._processes.values():
            process.send(None) if gently else process.hang_up()
        reports = [report for process in self._processes.values() for report in process.stop()]
        remove_folder(self._folder)
        return reports

    def _enforce_leases(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                for process in self._processes.values():
                    if not process.ended and time.monotonic() - process.visited > _PROCESS_LEASE:
                        process.hang_up()
                        process.stop()
            if time.monotonic() - self._visited > _FILES_LEASE:
                self.close(gently=False)


class _Process:
    def __init__(self, setup: Setup, slot: int) -> None:
        self.visited = time.monotonic()
        self.ended = False
        self._popen = launch_worker()
        assert self._popen.stdin and self._popen.stdout
        self._input, self._output = self._popen.stdin, self._popen.stdout
        self._unframer = Unframer()
        self._reading = threading.Lock()
        cores = sorted(host.usable_cores())
        self.send(setup)
        self.send(Placement(cores[slot % len(cores)], tempfile.mkdtemp(prefix="arena-")))

    def send(self, value: object) -> None:
        data = memoryview(frame(value))
        with contextlib.suppress(BrokenPipeError, ValueError):  # `collect` will find that it has ended.
            while data:
                data = data[self._input.write(data) :]

    def collect(self, seconds: float) -> list[Report]:
        """Until the job is done or the time is up. The last has `trouble` if the process has ended."""
        reports: list[Report] = []
        deadline = time.monotonic() + seconds
        with self._reading:
            while not self.ended and not (reports and reports[-1].done):
                waiting = select.poll()
                waiting.register(self._output, select.POLLIN)
                if not waiting.poll(max(0.0, deadline - time.monotonic()) * 1000):
                    break
                data = os.read(self._output.fileno(), 1 << 20)
                reports += self._unframer.feed(data)
                if not data:
                    self._reap()
            if self.ended and not any(report.trouble for report in reports):
                reports.append(Report(trouble=f"A worker process ended with status {self._popen.returncode}"))
        return reports

    def hang_up(self) -> None:
        self._input.close()

    def stop(self) -> list[Report]:
        reports = self.collect(3) + self.collect(3)
        with self._reading:
            self._reap()
        return reports

    def _reap(self) -> None:
        self.ended = True
        self.hang_up()
        self._output.close()
        try:
            self._popen.wait(3)
        except subprocess.TimeoutExpired:
            self._popen.kill()
            self._popen.wait()
