"""These tasks run on a Dask worker. They only relay jobs to the arena's ordinary worker processes.

Cancelling a Dask task doesn't end its children. So every task returns within a second, and a worker
process that no task has visited for a while is stopped. Values travel pickled, so that Dask leaves them alone.
"""

import contextlib
import os
import pickle
import select
import tarfile
import tempfile
import threading
import time
from importlib.metadata import version
from pathlib import Path

import arena
from arena.files import remove_folder
from arena.play.job_loop import FrameReader, JobNews
from arena.play.worker_process import WorkerProcess
from arena.programs.contents import digest_files
from arena.programs.house import BOTS_FOLDER
from arena.programs.versions import this_machine
from arena.system import host

_VISIT_SECONDS = 0.5
_PROCESS_LEASE = 10.0
_FILES_LEASE = 3600.0
_runs: dict[str, "_Run"] = {}
_runs_lock = threading.Lock()


def identity() -> str:
    """Return a text that tells two copies of the arena apart, even if their version numbers are the same."""
    package = Path(arena.__path__[0])
    code = sorted(str(path.relative_to(package)) for path in package.rglob("*.py") if BOTS_FOLDER not in path.parents)
    return f"{version('domino-arena')} ({digest_files(package, code)[:12]})"


def begin(run: str) -> tuple[str, str]:
    """Return the folder that will hold the run's bots, and what kind of machine this is."""
    from distributed import get_worker

    with _runs_lock:
        if run not in _runs:
            _runs[run] = _Run(run, get_worker().local_directory)
        return str(_runs[run].folder), this_machine()


def receive_piece(run: str, name: str, piece: bytes) -> None:
    if run in _runs:
        with (_runs[run].folder / f"{name}.tar").open("ab") as packed:
            packed.write(piece)


def unpack_version(run: str, name: str) -> str | None:
    """Return the folder of the version that was sent. Like `visit`, it gives None if the run is no longer here."""
    if run not in _runs:
        return None
    folder, packed = _runs[run].folder / name / "version", _runs[run].folder / f"{name}.tar"
    with tarfile.open(packed) as archive:  # The organiser's arena packed it from real folders, so no path leads out.
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python has it from 3.11.4.
        archive.extractall(folder)
    packed.unlink()
    return str(folder)


def visit(run: str, slot: int, job: bytes | None) -> bytes | None:
    """Start the job, if any, and return the slot's reports."""
    reports = _runs[run].visit(slot, job) if run in _runs else None
    return None if reports is None else pickle.dumps(reports)


def finish(run: str) -> None:
    if run in _runs:
        _runs[run].close()


class _Run:
    def __init__(self, name: str, parent: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="arena-", dir=parent)).resolve()
        self._name = name
        self._slots: dict[int, _Slot] = {}
        self._lock = threading.Lock()
        self._visited = time.monotonic()
        self._closed = threading.Event()
        threading.Thread(target=self._enforce_leases, daemon=True).start()

    def visit(self, number: int, job: bytes | None) -> list[JobNews] | None:
        with self._lock:
            if self._closed.is_set():
                return None
            self._visited = time.monotonic()
            if job is not None and number in self._slots and self._slots[number].busy:
                self._slots[number].stop()  # Its last job was cancelled.
            if job is not None and (number not in self._slots or self._slots[number].status is not None):
                self._slots[number] = _Slot(number)
            slot = self._slots[number]
            slot.visited = self._visited
        if job is not None:
            slot.send(job)
        return slot.collect(_VISIT_SECONDS)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            _runs.pop(self._name, None)
        for slot in self._slots.values():
            slot.process.input.close()
        for slot in self._slots.values():
            slot.stop()
        remove_folder(self.folder)

    def _enforce_leases(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                for slot in self._slots.values():
                    if time.monotonic() - slot.visited > _PROCESS_LEASE:
                        slot.stop()
            if time.monotonic() - self._visited > _FILES_LEASE:
                self.close()


class _Slot:
    def __init__(self, number: int) -> None:
        cores = sorted(host.usable_cores())
        self.process = WorkerProcess(cores[number % len(cores)], len(cores))
        self.visited = time.monotonic()
        self.busy = False
        self.status: int | None = None  # It is set once the process has ended.
        self._reader = FrameReader()
        self._reading = threading.Lock()

    def send(self, job: bytes) -> None:
        self.busy, data = True, memoryview(job)
        with contextlib.suppress(BrokenPipeError, ValueError):  # `collect` will find that it has ended.
            while data:
                data = data[self.process.input.write(data) :]

    def collect(self, seconds: float) -> list[JobNews]:
        """Read reports until the job is done or the time is up. The last has `trouble` if the process has ended."""
        reports: list[JobNews] = []
        deadline = time.monotonic() + seconds
        with self._reading:
            while self.status is None and self.busy:
                waiting = select.poll()
                waiting.register(self.process.output, select.POLLIN)
                if not waiting.poll(max(0.0, deadline - time.monotonic()) * 1000):
                    break
                data = os.read(self.process.output.fileno(), 1 << 20)
                reports += self._reader.feed(data)
                self.busy = not any(report.done for report in reports)
                if not data:
                    self.status = self.process.end()
            if self.status is not None and not any(report.trouble for report in reports):
                reports.append(JobNews(trouble=f"A worker process ended with status {self.status}"))
        return reports

    def stop(self) -> None:
        self.process.input.close()
        with self._reading:
            if self.status is None:
                self.status = self.process.end()
