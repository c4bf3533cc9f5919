"""A `Pool` lends out workers for one job at a time. Any number of competitions may share one, and are served in turn.

`open_pool` gives a pool of this machine's cores, or of a cluster through cluster.py. A local worker is a
`WorkerProcess`, which starts when there is work unless the command line has forked it already. Work that a lost
worker dropped is tried again.
"""

import contextlib
import os
import resource
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from itertools import cycle, islice
from typing import Any, Protocol, TypeVar

import trio

from arena.errors import ArenaError
from arena.play.idle_players import FILES_FOR_ONE_TABLE
from arena.play.job_loop import FrameReader, frame
from arena.play.jobs import Job
from arena.play.worker_process import WorkerProcess
from arena.progress import Notice, OnProgress, WorkRetried, ignore
from arena.system import IS_LINUX, default_jobs, host

T = TypeVar("T")
Receive = Callable[[Any], None]  # It gets each update that a job sends.
Answer = Callable[[Any], Awaitable[object]]  # It answers each question that a job asks.
_TRIES = 3
_MOST_FORKED = 8  # A small run on a large machine shouldn't wait for workers that it won't use.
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


def fork_workers(jobs: int | None) -> list[WorkerProcess]:
    """Start a local pool's first workers as copies of this process, which saves each from importing the arena again.

    Only a caller that owns its process may do this, before it starts trio or any thread. Elsewhere than on Linux,
    the system's libraries don't survive a fork.
    """
    cores, forked = _cores_for(jobs, ignore), []
    with contextlib.suppress(OSError):  # The worker's first job tries again, and reports the cause.
        for core in cores[:_MOST_FORKED] if IS_LINUX else ():
            forked.append(WorkerProcess(core, len(cores), fork=True))
    return forked


@contextlib.asynccontextmanager
async def open_local_pool(
    jobs: int | None = None, progress: OnProgress = ignore, forked: Sequence[WorkerProcess] = ()
) -> AsyncIterator[Pool]:
    cores, pool = _cores_for(jobs, progress), Pool(progress, here=True)
    workers = [_LocalWorker(core, len(cores)) for core in cores]
    for worker, process in zip(workers, forked, strict=False):
        worker.adopt(process)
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
    jobs: int | None, cluster: str | None, progress: OnProgress = ignore, forked: Sequence[WorkerProcess] = ()
) -> AbstractAsyncContextManager[Pool]:
    """Open a pool for a block. When the block ends, so has every worker and every bot."""
    if cluster:
        from arena.play.cluster import open_cluster_pool

        return open_cluster_pool(cluster, jobs, progress)
    return open_local_pool(jobs, progress, forked)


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
            if not self._process:
                self._start()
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

    def adopt(self, process: WorkerProcess) -> None:
        with process.input, process.output:
            self._jobs = trio.lowlevel.FdStream(os.dup(process.input.fileno()))
            self._reports = trio.lowlevel.FdStream(os.dup(process.output.fileno()))
        self._process, self._reader = process, FrameReader()

    def _start(self) -> None:
        try:
            self.adopt(WorkerProcess(self._core, self._workers))
        except OSError as error:
            raise WorkerLost(f"Can't start a worker process: {error.strerror or error}") from None


def _cores_for(jobs: int | None, progress: OnProgress) -> list[int]:
    """Return the core of each worker."""
    return list(islice(cycle(host.usable_cores()), _affordable(jobs or default_jobs(), progress)))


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
