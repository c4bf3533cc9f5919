"""One Dask worker, as the organiser's machine sees it."""

import contextlib
import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any, TypeVar

import trio

from arena.errors import ArenaError, describe
from arena.execution.cluster import agent
from arena.execution.cluster.client import in_thread
from arena.execution.jobs import BotJob, Job
from arena.execution.pool import Receive, WorkerLost
from arena.execution.trial_launch import TrialLaunch
from arena.execution.wire import Report, frame
from arena.programs.bot import Bot
from arena.programs.bundle import BundleCache, program_of
from arena.progress import BuildStarted, OnProgress, ProgressEvent
from arena.runtime.conditions import Conditions

T = TypeVar("T")
_BUILD_SLOT = -1


class Machine:
    def __init__(self, client: Any, address: str, run: str, bundles: BundleCache, hosts: set[str]) -> None:
        self.address = address
        self.gone = False
        self._client = client
        self._run = run
        self._bundles = bundles
        self._hosts = hosts  # Of the whole cluster, as it changes. A build mustn't reach them.
        self._folder = ""  # Where it keeps this pool's bots.
        self._copies: dict[Bot, Bot] = {}  # By program.
        self._problems: dict[tuple[Bot, Conditions], str] = {}
        self._preparing = trio.Lock()

    @property
    def connected(self) -> bool:
        return bool(self._folder)

    async def prepare(self, bot: Bot, conditions: Conditions, report: OnProgress, with_variables: bool = False) -> str:
        """Sends and builds it here, the first time. Returns what is wrong with it, if anything.

        Bots that differ only in their variables are tried once between them, unless `with_variables`.
        """
        key = bot if with_variables else program_of(bot), conditions
        if key not in self._problems:
            async with self._preparing:
                if key not in self._problems:
                    self._problems[key] = await self._try_bot(bot, conditions, report)
        if not self._problems[key]:
            self._problems[program_of(bot), conditions] = ""
        return self._problems[key]

    async def do(self, slot: int, job: Job[T], receive: Receive) -> T:
        """Its bots must have been prepared."""
        await self._connect()
        waiting: bytes | None = frame(self._with_copies(job) if isinstance(job, BotJob) else job)
        while (packed := await self._call(agent.visit, self._run, slot, waiting)) is not None:
            waiting = None
            reports: list[Report] = pickle.loads(packed)
            for report in reports:
                for update in report.updates:
                    receive(update)
                if report.trouble:
                    raise WorkerLost(f"{self.address}: {report.trouble}")
                if report.error:
                    raise ArenaError(f"The worker {self.address} can't play: {report.error}")
                if report.done:
                    result: T = report.result
                    return result
        raise self._files_lost()

    async def _try_bot(self, bot: Bot, conditions: Conditions, report: OnProgress) -> str:
        await self._connect()
        if program_of(bot) not in self._copies:
            bundle = await in_thread(lambda: self._bundles.get(bot))
            if not (copy := await self._call(agent.install, self._run, bundle)):
                raise self._files_lost()
            self._copies[program_of(bot)] = pickle.loads(copy)
        job = TrialLaunch(conditions, {0: bot})
        problem = await self.do(_BUILD_SLOT, job, lambda event: report(self._from_here(event)))
        if problem and problem.missing_toolchain:
            lacking = problem.missing_toolchain
            raise ArenaError(f"The worker {self.address} has no {lacking}, which a bot needs. Install it there.")
        return problem.reason if problem else ""

    def _from_here(self, event: ProgressEvent) -> ProgressEvent:
        return replace(event, machine=self.address) if isinstance(event, BuildStarted) else event

    def _with_copies(self, job: BotJob[T]) -> BotJob[T]:
        if not all(program_of(bot) in self._copies for bot in job.bots.values()):
            raise self._files_lost()
        bots = {at: replace(self._copies[program_of(bot)], name=bot.name, env=bot.env) for at, bot in job.bots.items()}
        sandbox = job.conditions.sandbox and replace(job.conditions.sandbox, hidden=(self._folder,))
        return replace(job, bots=bots, conditions=replace(job.conditions, sandbox=sandbox).refusing(self._hosts))

    def _files_lost(self) -> WorkerLost:
        self._folder = ""
        self._copies.clear()
        self._problems.clear()
        return WorkerLost(f"The worker {self.address} no longer has the bots' files")

    async def _connect(self) -> None:
        if self._folder:
            return
        try:
            # Run directly, because the scheduler can't pass on a task from a package that it lacks.
            theirs = await in_thread(lambda: self._client.run(agent.identity, workers=[self.address])[self.address])
        except (OSError, KeyError):
            raise WorkerLost(f"The worker {self.address} has gone") from None
        except (ImportError, AttributeError, pickle.UnpicklingError):
            theirs = "no version, or an older one,"
        if theirs != (ours := await in_thread(agent.identity)):
            raise ArenaError(
                f"The worker {self.address} has {theirs} of domino-arena, and this machine has {ours}. "
                "Install the same one on every machine."
            )
        self._folder = await self._call(agent.begin, self._run)

    async def _call(self, task: Callable[..., T], *arguments: object) -> T:
        from distributed import KilledWorker

        def wait() -> T:
            future = self._client.submit(task, *arguments, workers=[self.address], pure=False)
            try:
                while not self.gone:
                    # Dask raises the second if its own wait is cancelled, as when it times out on a busy machine.
                    with contextlib.suppress(TimeoutError, UnboundLocalError):
                        result: T = future.result(timeout=0.5)
                        return result
            finally:
                future.release()  # Or Dask would run it again if its worker died.
            raise WorkerLost(f"The worker {self.address} has gone")

        try:
            return await in_thread(wait)
        except WorkerLost:
            raise
        except (KilledWorker, CancelledError, OSError) as error:
            raise WorkerLost(f"The worker {self.address} dropped its work: {describe(error)}") from None
        except Exception as error:  # Dask passes on whatever the scheduler or the worker raised.
            raise ArenaError(f"The worker {self.address} can't play: {error}") from None
