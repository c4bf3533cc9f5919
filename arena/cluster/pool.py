"""A Dask cluster as a pool of slots: one for each thread of each worker, whenever it joins."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

import trio

from arena.cluster import agent
from arena.cluster.client import connect_client
from arena.cluster.luggage import pack
from arena.cluster.remote import Receive, Remote, Shipment, in_thread
from arena.errors import ArenaError
from arena.tournament.jobs import Audition, Job, Report, Setup
from arena.tournament.pool import Slot, WorkerLost

_ROLL_CALL_SECONDS = 0.5


class ClusterPool:
    def __init__(self, client: Any, setup: Setup, jobs: int | None, warn: Callable[[str], None]) -> None:
        luggage = {number: pack(bot, setup.submitted) for number, bot in setup.bots.items()}
        self.names = {number: bot.name for number, bot in setup.bots.items()}
        self.bots_have_worked = setup.submitted
        self.remotes: dict[str, Remote] = {}
        self._shipment = Shipment(secrets.token_hex(8), agent.identity(), replace(setup, bots={}), luggage)
        self._client = client
        self._jobs = jobs
        self._warn = warn
        self._slots: list[_RemoteSlot] = []
        self._closed = False

    @classmethod
    async def connect(cls, address: str, setup: Setup, jobs: int | None, warn: Callable[[str], None]) -> "ClusterPool":
        return cls(await in_thread(lambda: connect_client(address)), setup, jobs, warn)

    async def serve(self, feed: Callable[[Slot], Awaitable[None]]) -> None:
        working: set[_RemoteSlot] = set()
        finished = trio.Event()

        async def work(slot: _RemoteSlot) -> None:
            await feed(slot)
            if slot.alive:  # So there was nothing left for it.
                finished.set()
            working.remove(slot)

        async with trio.open_nursery() as nursery:
            had_workers = True
            while not finished.is_set() or working:
                await self._roll_call()
                if had_workers and not self.remotes:
                    self._warn("The cluster has no workers. Waiting for one to join.")
                had_workers = bool(self.remotes)
                for slot in self._slots[: self._jobs]:
                    if slot not in working and not finished.is_set():
                        working.add(slot)
                        nursery.start_soon(work, slot)
                with trio.move_on_after(_ROLL_CALL_SECONDS):
                    await finished.wait()
                    while working:
                        await trio.sleep(0.01)

    async def close(self, receive: Receive, gently: bool) -> None:
        if self._closed:
            return
        self._closed = True
        addresses = [address for address, remote in self.remotes.items() if remote.installed]

        def finish() -> dict[str, list[Report]]:
            # If this doesn't get through, each worker stops its bots when its lease runs out.
            with contextlib.suppress(Exception):
                return dict(self._client.run(agent.finish, self._shipment.run, gently, workers=addresses))
            return {}

        with trio.CancelScope(shield=True, deadline=trio.current_time() + (10 if gently else 1.2)):
            for reports in (await in_thread(finish)).values() if addresses else ():
                for report in reports:
                    receive(report)
            for remote in self.remotes.values():
                remote.gone = True
            await in_thread(self._client.close)

    async def _roll_call(self) -> None:
        try:
            threads: dict[str, int] = await in_thread(self._client.nthreads)
        except Exception as error:  # What a closed client raises depends on the moment.
            raise ArenaError(f"The connection to the Dask scheduler is lost: {error}") from None
        for address in self.remotes.keys() - threads.keys():
            self.remotes.pop(address).gone = True
        for address in threads.keys() - self.remotes.keys():
            self.remotes[address] = Remote(self._client, address, self._shipment)
            self._slots += [_RemoteSlot(self, self.remotes[address], number) for number in range(threads[address])]
        self._slots = [slot for slot in self._slots if slot.alive]


class _RemoteSlot:
    block_seconds = 2.0

    def __init__(self, pool: ClusterPool, remote: Remote, number: int) -> None:
        self._pool = pool
        self._remote = remote
        self._number = number

    @property
    def alive(self) -> bool:
        return not self._remote.gone

    async def do(self, job: Job, receive: Receive) -> None:
        if isinstance(job, Audition):
            await self._audition_everywhere(job.bot, receive)
            return
        for bot in set(job.pairings[0].bots) - job.benched:
            if problem := await self._remote.audition(bot, receive):
                raise self._unfit(self._remote, bot, problem)
        await self._remote.do(self._number, job, receive)

    async def _audition_everywhere(self, bot: int, receive: Receive) -> None:
        """A bot is broken only if it is so on every machine. Otherwise the trouble is a worker's."""
        problems: dict[Remote, str] = {}
        losses: list[WorkerLost] = []

        async def audition(remote: Remote) -> None:
            try:
                problems[remote] = await remote.audition(bot, receive)
            except WorkerLost as lost:
                losses.append(lost)

        async with trio.open_nursery() as nursery:
            for remote in {self._remote, *self._pool.remotes.values()}:
                nursery.start_soon(audition, remote)
        if not problems:
            raise losses[0]
        remote, problem = max(problems.items(), key=lambda item: bool(item[1]))
        if all(problems.values()) and not self._pool.bots_have_worked:
            receive(Report(broken={bot: f"On the worker {remote.address}: {problem}"}))
        elif problem:
            raise self._unfit(remote, bot, problem)

    def _unfit(self, remote: Remote, bot: int, problem: str) -> ArenaError:
        name = self._pool.names[bot]
        return ArenaError(f"The worker {remote.address} can't run {name}, though another machine can. {problem}")
