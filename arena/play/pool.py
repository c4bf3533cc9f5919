"""A `Pool` lends out workers for one job at a time. Any number of competitions may share one, and are served in turn.

`open_pool` gives a pool of this machine's cores, or of a cluster through cluster.py. A local worker is a
`WorkerProcess`, which starts when there is work. Work that a lost worker dropped is tried again.
"""

import contextlib
import os
import resource
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeVar

import trio

from arena.errors import ArenaError
from arena.files import ScratchFolder
from arena.play.idle_players import FILES_FOR_ONE_TABLE
from arena.play.job_loop import FrameReader, frame
from arena.play.jobs import Job
from arena.progress import Notice, OnProgress, WorkRetried, ignore
from arena.system import default_jobs, host

T = TypeVar("T")
Receive = Callable[[Any], None]  # It gets each update that a job sends.
Answer = Callable[[Any], Awaitable[object]]  # It answers each question that a job asks.
_TRIES = 3

_IDLE_SHARE = 0.25  # All of a machine's idle bots together may hold this share of its memory.
_EXIT_SECONDS = 6

_FILES_PER_WORKER = 2
_LAST_REPORT_SECONDS = 1


class WorkerLost(ArenaError):
    """A worker has dropped its job, which may succeed if it is tried again."""


class Worker(Protocol):
    batch_seconds: float  # A job should take this long, to be worth the trip.

    @property
    def alive(self) -> bool:
        """Return whether it can take another job after losing one."""

    async def do(self, job: Job[T], receive: Receive, answer: Answer | None = None) -> T:
        """Run the job. Cancelling this kills the worker's bots, and its next job starts it again."""


class Pool:
    def __init__(self, progress: OnProgress, here: bool) -> None:
        self.here = here  # It is true if the workers share the caller's files.
        self.report = progress
        self.cleanup = contextlib.ExitStack()  # It is closed after the workers have stopped.
        self.rebuilt: set[str] = set()  # These are the hashes of the stored versions that its workers have built.
        self._workers: list[Worker] = []
        self._free: list[Worker] = []  # The last to be released is lent first, since its bots are running.
        self._vacancies = trio.Semaphore(0)

    @property
    def size(self) -> int:
        return sum(worker.alive for worker in self._workers)

    @property
    def busy(self) -> int:
        return sum(worker.alive and worker not in self._free for worker in self._workers)

    def add(self, worker: Worker) -> None:
        self._workers = [*(old for old in self._workers if old.alive), worker]
        self.release(worker)

    def start_early(self) -> None:
        """Start the two local workers that the first bots will need, so that they load while the caller plans."""
        for worker in self._free[-2:]:
            if isinstance(worker, _LocalWorker):
                with contextlib.suppress(WorkerLost):  # Its first job tries again, and reports the cause.
                    worker.start()

    async def acquire(self) -> Worker:
        while True:
            await self._vacancies.acquire()
            if (worker := self._free.pop()).alive:
                return worker

    def release(self, worker: Worker) -> None:
        self._free.append(worker)
        self._vacancies.release()

    async def run(self, job: Job[T], receive: Receive = ignore, acquired: Worker | None = None) -> T:
        """Run the job on the next free worker, or on one that the caller hands over. If that is lost, try another."""
        retries = Retries(self.report)
        while True:
            worker, acquired = acquired or await self.acquire(), None
            try:
                return await worker.do(job, receive)
            except WorkerLost as lost:
                await retries.count(None, lost)
            finally:
                self.release(worker)


class Loan(Pool):
    """A loan is one worker at a time from another pool. It counts the seconds for which it has had one."""

    def __init__(self, lender: Pool) -> None:
        super().__init__(lender.report, lender.here)
        self.cleanup, self.rebuilt = lender.cleanup, lender.rebuilt
        self.seconds = 0.0
        self._lender = lender
        self._since = 0.0
        self._is_keeping = False
        self._kept: Worker | None = None
        self._vacancies.release()

    @property
    def size(self) -> int:
        return 1

    @contextlib.contextmanager
    def keeping(self) -> Iterator[None]:
        """Keep the worker between jobs, so that a run of short ones waits behind the lender's other work only once."""
        self._is_keeping = True
        try:
            yield
        finally:
            self._is_keeping = False
            self._give_back()

    async def acquire(self) -> Worker:
        await self._vacancies.acquire()
        if kept := self._kept:
            self._kept = None
            return kept
        try:
            worker = await self._lender.acquire()
        except BaseException:
            self._vacancies.release()
            raise
        self._since = trio.current_time()
        return worker

    def release(self, worker: Worker) -> None:
        self._kept = worker
        if not (self._is_keeping and worker.alive):
            self._give_back()
        self._vacancies.release()

    def _give_back(self) -> None:
        if self._kept:
            self.seconds += trio.current_time() - self._since
            self._lender.release(self._kept)
            self._kept = None


class Retries:
    """Work that a lost worker dropped is tried again, but not for ever."""

    def __init__(self, progress: OnProgress) -> None:
        self._progress = progress
        self._counts: dict[object, int] = {}

    async def count(self, work: object, lost: WorkerLost) -> None:
        self._counts[work] = self._counts.get(work, 0) + 1
        cause = str(lost).rstrip(".")
        if self._counts[work] >= _TRIES:
            raise ArenaError(f"{cause}. That is {_TRIES} times on the same work, and no bot is blamed.")
        self._progress(WorkRetried(cause))
        await trio.sleep(0.2 * self._counts[work])


class WorkerProcess:
    def __init__(self, core: int, workers_on_machine: int) -> None:
        self._scratch = ScratchFolder()
        idle_bytes = int(_IDLE_SHARE * host.usable_memory() / workers_on_machine)
        # -P keeps the caller's folder, where a bot may be called random.py, off the import path.
        command = [
            sys.executable,
            "-P",
            "-m",
            "arena.play.worker",
            str(core),
            str(self._scratch.path),
            str(idle_bytes),
        ]
        try:
            # In a session of its own, no signal meant for the caller reaches it.
            self._popen = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
            )
        except OSError:
            self._scratch.remove()
            raise
        assert self._popen.stdin
        assert self._popen.stdout
        self.input, self.output = self._popen.stdin, self._popen.stdout

    def end(self) -> int:
        """End the process, and return its exit status.

        To get its last reports, first close its input and read to the end.
        """
        self.input.close()
        self.output.close()
        self._popen.terminate()
        try:
            self._popen.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._popen.kill()
        self._scratch.remove()
        return self._popen.wait()


@contextlib.asynccontextmanager
async def open_local_pool(jobs: int | None = None, progress: OnProgress = ignore) -> AsyncIterator[Pool]:
    cores, pool = host.usable_cores(), Pool(progress, here=True)
    count = _affordable(jobs or default_jobs(), progress)
    workers = [_LocalWorker(cores[index % len(cores)], count) for index in range(count)]
    for worker in reversed(workers):
        pool.add(worker)
    try:
        yield pool
    finally:
        with pool.cleanup, trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                for worker in workers:
                    nursery.start_soon(worker.stop, ignore)


def open_pool(
    jobs: int | None, cluster: str | None, progress: OnProgress = ignore
) -> AbstractAsyncContextManager[Pool]:
    """Open a pool for a block. When the block ends, so has every worker and every bot."""
    if cluster:
        from arena.play.cluster import open_cluster_pool

        return open_cluster_pool(cluster, jobs, progress)
    return open_local_pool(jobs, progress)


class _LocalWorker:
    """A local worker starts its process when there is work, and again if it was lost."""

    batch_seconds = 0.25
    alive = True

    def __init__(self, core: int, workers: int) -> None:
        self._core = core
        self._workers = workers
        self._process: WorkerProcess | None = None
        self._one_job = trio.Lock()

    async def do(self, job: Job[T], receive: Receive, answer: Answer | None = None) -> T:
        async with self._one_job:
            self.start()
            trouble, done = "", None
            try:
                await self._send(job)
                while not done and (data := await self._reports.receive_some(1 << 20)):
                    for report in self._reader.feed(data):
                        for update in report.updates:
                            receive(update)
                        if report.question is not None and answer:
                            await self._send(await answer(report.question))
                        trouble = report.trouble or trouble
                        if report.done:
                            done = report
            finally:
                status = None if done else await self.stop(receive)
        if not done:
            raise WorkerLost(trouble or f"A worker process ended with status {status}")
        if done.error:
            raise done.error
        result: T = done.result
        return result

    async def stop(self, receive: Receive) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        reports = []
        with trio.CancelScope(shield=True):
            self._jobs.close()
            with trio.move_on_after(_LAST_REPORT_SECONDS):
                async for data in self._reports:
                    reports += self._reader.feed(data)
            self._reports.close()
            status = await trio.to_thread.run_sync(process.end)
        for update in (update for report in reports for update in report.updates):
            receive(update)
        return status

    async def _send(self, value: object) -> None:
        with contextlib.suppress(trio.BrokenResourceError):  # Its output will end too.
            await self._jobs.send_all(frame(value))

    def start(self) -> None:
        if self._process:
            return
        try:
            process = WorkerProcess(self._core, self._workers)
            with process.input, process.output:
                self._jobs = trio.lowlevel.FdStream(os.dup(process.input.fileno()))
                self._reports = trio.lowlevel.FdStream(os.dup(process.output.fileno()))
        except OSError as error:
            raise WorkerLost(f"Can't start a worker process: {error.strerror or error}") from None
        self._process = process
        self._reader = FrameReader()


def _affordable(jobs: int, progress: OnProgress) -> int:
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return jobs
    if files < FILES_FOR_ONE_TABLE:
        raise ArenaError(f"Only {files} open files are allowed, too few to run bots. Try ulimit -n 1024.")
    most = 1 + (files - FILES_FOR_ONE_TABLE) // _FILES_PER_WORKER
    if jobs > most:
        progress(Notice(f"Only {files} open files are allowed, so {most} of the {jobs} jobs will run. See ulimit -n."))
    return min(jobs, most)
