"""Workers, lent out for one job at a time. Any number of events may share a pool, and it serves them in turn."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

import trio

from arena.errors import ArenaError
from arena.execution.jobs import Job
from arena.progress import OnProgress, WorkRetried, ignore

T = TypeVar("T")
Receive = Callable[[Any], None]  # Gets each update that a job sends.
Answer = Callable[[Any], Awaitable[object]]  # Answers each question that it asks.
_TRIES = 3


class WorkerLost(ArenaError):
    """The job may succeed if tried again."""


class Worker(Protocol):
    block_seconds: float  # How long a job should take, to be worth the trip.

    @property
    def alive(self) -> bool:
        """Whether it can take another job after losing one."""

    async def do(self, job: Job[T], receive: Receive, answer: Answer | None = None) -> T:
        """Cancelling this kills the worker's bots. Its next job starts it again."""


class Pool:
    def __init__(self, report: OnProgress, here: bool) -> None:
        self.here = here  # Whether its workers share this machine's files.
        self.report = report
        self.cleanup = contextlib.ExitStack()  # Closed after the workers have stopped.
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
        """On the next free worker, or one that the caller hands over. If that one is lost, on another."""
        retries = Retries(self.report)
        while True:
            worker, acquired = acquired or await self.acquire(), None
            try:
                return await worker.do(job, receive)
            except WorkerLost as lost:
                await retries.count(None, lost)
            finally:
                self.release(worker)


class Retries:
    """Work that a lost worker dropped is tried again, but not for ever."""

    def __init__(self, report: OnProgress) -> None:
        self._report = report
        self._counts: dict[object, int] = {}

    async def count(self, work: object, lost: WorkerLost) -> None:
        self._counts[work] = self._counts.get(work, 0) + 1
        cause = str(lost).rstrip(".")
        if self._counts[work] >= _TRIES:
            raise ArenaError(f"{cause}. That is {_TRIES} times on the same work, and no bot is blamed.")
        self._report(WorkRetried(cause))
        await trio.sleep(0.2 * self._counts[work])
