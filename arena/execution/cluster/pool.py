"""A Dask cluster as a pool: one worker for each thread of each Dask worker, whenever it joins."""

import contextlib
import secrets
from collections.abc import AsyncIterator
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

import trio

from arena.errors import ArenaError, ungrouped_errors
from arena.execution.cluster import agent
from arena.execution.cluster.client import connect_client, in_thread
from arena.execution.cluster.machine import Machine
from arena.execution.jobs import BotJob, Job
from arena.execution.pool import Answer, Pool, Receive, WorkerLost
from arena.execution.trial_launch import LaunchProblem, TrialLaunch
from arena.programs.bot import Bot
from arena.programs.bundle import BundleCache
from arena.progress import Notice, OnProgress
from arena.runtime.conditions import Conditions
from arena.system.addresses import own_addresses

T = TypeVar("T")
_POLL_SECONDS = 0.5
_CLOSE_SECONDS = 3


@contextlib.asynccontextmanager
async def open_cluster_pool(address: str, jobs: int | None, report: OnProgress) -> AsyncIterator[Pool]:
    cluster = _Cluster(await in_thread(lambda: connect_client(address)), Pool(report, here=False), jobs)
    try:
        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                await nursery.start(cluster.follow_membership)
                yield cluster.pool
                nursery.cancel_scope.cancel()
    finally:
        with cluster.pool.cleanup:
            await cluster.close()


class _Cluster:
    def __init__(self, client: Any, pool: Pool, jobs: int | None) -> None:
        self.pool = pool
        self.machines: dict[str, Machine] = {}
        self._client = client
        self._jobs = jobs
        self._run = secrets.token_hex(8)
        self._bundles = BundleCache()
        self._hosts = {_host_of(client.scheduler.address), *own_addresses()}
        self._unused: list[_RemoteWorker] = []  # Beyond `jobs`.

    async def follow_membership(self, task_status: trio.TaskStatus[None]) -> None:
        await self._update_membership(had_machines=True)
        task_status.started()
        while True:
            await trio.sleep(_POLL_SECONDS)
            await self._update_membership(bool(self.machines))

    async def close(self) -> None:
        addresses = [address for address, machine in self.machines.items() if machine.connected]

        def finish() -> None:
            # If this doesn't get through, each machine stops its bots when its lease runs out.
            with contextlib.suppress(Exception):
                self._client.run(agent.finish, self._run, workers=addresses)

        with trio.CancelScope(shield=True, deadline=trio.current_time() + _CLOSE_SECONDS):
            for machine in self.machines.values():
                machine.gone = True
            if addresses:
                await in_thread(finish)
            await in_thread(self._client.close)

    async def _update_membership(self, had_machines: bool) -> None:
        try:
            threads: dict[str, int] = await in_thread(self._client.nthreads)
        except Exception as error:  # What a closed client raises depends on the moment.
            raise ArenaError(f"The connection to the Dask scheduler is lost: {error}") from None
        for address in self.machines.keys() - threads.keys():
            self.machines.pop(address).gone = True
        for address in threads.keys() - self.machines.keys():
            self.machines[address] = machine = Machine(self._client, address, self._run, self._bundles, self._hosts)
            self._hosts.add(_host_of(address))
            self._unused += [_RemoteWorker(self, machine, slot) for slot in range(threads[address])]
        while self._unused and not (self._jobs and self.pool.size >= self._jobs):
            self.pool.add(self._unused.pop(0))
        if had_machines and not self.machines:
            self.pool.report(Notice("The cluster has no workers. Waiting for one to join."))


class _RemoteWorker:
    block_seconds = 2.0

    def __init__(self, cluster: _Cluster, machine: Machine, slot: int) -> None:
        self._cluster = cluster
        self._machine = machine
        self._slot = slot
        self._one_job = trio.Lock()

    @property
    def alive(self) -> bool:
        return not self._machine.gone

    async def do(self, job: Job[T], receive: Receive, answer: Answer | None = None) -> T:
        if isinstance(job, TrialLaunch):
            return cast(T, await self._launch_everywhere(next(iter(job.bots.values())), job.conditions))
        if isinstance(job, BotJob):
            for bot in job.bots.values():
                if problem := await self._machine.prepare(bot, job.conditions, self._cluster.pool.report):
                    raise _unfit(self._machine, bot, problem)
        async with self._one_job:
            return await self._machine.do(self._slot, job, receive)

    async def _launch_everywhere(self, bot: Bot, conditions: Conditions) -> LaunchProblem | None:
        """A bot is broken only if it is so on every machine. Otherwise the trouble is a machine's."""
        problems: dict[Machine, str] = {}
        losses: list[WorkerLost] = []

        async def launch(machine: Machine) -> None:
            try:
                problems[machine] = await machine.prepare(bot, conditions, self._cluster.pool.report, True)
            except WorkerLost as lost:
                losses.append(lost)

        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                for machine in {self._machine, *self._cluster.machines.values()}:
                    nursery.start_soon(launch, machine)
        if not problems:
            raise losses[0]
        machine, problem = max(problems.items(), key=lambda item: bool(item[1]))
        if all(problems.values()) and not bot.accepted:
            return LaunchProblem(f"On the worker {machine.address}: {problem}")
        if problem:
            raise _unfit(machine, bot, problem)
        return None


def _host_of(address: str) -> str:
    return urlsplit(address).hostname or address


def _unfit(machine: Machine, bot: Bot, problem: str) -> ArenaError:
    return ArenaError(f"The worker {machine.address} can't run {bot.name}, though another machine can. {problem}")
