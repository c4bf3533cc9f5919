"""Workers on this machine, one for each core."""

import contextlib
import os
import resource
from collections.abc import AsyncIterator
from typing import TypeVar

import trio

from arena.errors import ArenaError
from arena.execution.idle_players import FILES_FOR_ONE_TABLE
from arena.execution.jobs import Job
from arena.execution.pool import Answer, Pool, Receive, WorkerLost
from arena.execution.wire import FrameReader, frame
from arena.execution.worker_process import WorkerProcess
from arena.progress import Notice, OnProgress, ignore
from arena.system import default_jobs, host

T = TypeVar("T")
_FILES_PER_WORKER = 2
_LAST_REPORT_SECONDS = 1


@contextlib.asynccontextmanager
async def open_local_pool(jobs: int | None = None, report: OnProgress = ignore) -> AsyncIterator[Pool]:
    cores, pool = host.usable_cores(), Pool(report, here=True)
    count = _affordable(jobs or default_jobs(), report)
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


class _LocalWorker:
    """Starts its process when there is work, and again if it was lost."""

    block_seconds = 0.25
    alive = True

    def __init__(self, core: int, workers: int) -> None:
        self._core = core
        self._workers = workers
        self._process: WorkerProcess | None = None
        self._one_job = trio.Lock()

    async def do(self, job: Job[T], receive: Receive, answer: Answer | None = None) -> T:
        async with self._one_job:
            if self._process is None:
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
                        trouble, done = report.trouble or trouble, report if report.done else done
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

    def _start(self) -> None:
        try:
            process = WorkerProcess(self._core, self._workers)
            with process.input, process.output:
                self._jobs = trio.lowlevel.FdStream(os.dup(process.input.fileno()))
                self._reports = trio.lowlevel.FdStream(os.dup(process.output.fileno()))
        except OSError as error:
            raise WorkerLost(f"Can't start a worker process: {error.strerror or error}") from None
        self._process = process
        self._reader = FrameReader()


def _affordable(jobs: int, report: OnProgress) -> int:
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if files == resource.RLIM_INFINITY:
        return jobs
    if files < FILES_FOR_ONE_TABLE:
        raise ArenaError(f"Only {files} open files are allowed, too few to run bots. Try ulimit -n 1024.")
    most = 1 + (files - FILES_FOR_ONE_TABLE) // _FILES_PER_WORKER
    if jobs > most:
        report(Notice(f"Only {files} open files are allowed, so {most} of the {jobs} jobs will run. See ulimit -n."))
    return min(jobs, most)
