"""One Dask worker, as the organiser's machine sees it."""

import contextlib
import math
import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, TypeVar

import trio

from arena.cluster import agent
from arena.cluster.luggage import Luggage
from arena.errors import ArenaError, describe
from arena.tournament.jobs import Audition, Job, Report, Setup
from arena.tournament.pool import WorkerLost

T = TypeVar("T")
Receive = Callable[[Report], None]
_AUDITION_SLOT = -1


async def in_thread(call: Callable[[], T]) -> T:
    """Dask's client blocks. Ctrl-C doesn't wait for it."""
    return await trio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=trio.CapacityLimiter(math.inf))


@dataclass(frozen=True)
class Shipment:
    """What every worker is sent, once."""

    run: str
    identity: str
    setup: Setup
    luggage: dict[int, Luggage]


class Remote:
    def __init__(self, client: Any, address: str, shipment: Shipment) -> None:
        self.address = address
        self.gone = False
        self.installed = False
        self._client = client
        self._shipment = shipment
        self._auditions: dict[int, str] = {}  # By bot: what is wrong with it here, or nothing.
        self._preparing = trio.Lock()

    async def audition(self, bot: int, receive: Receive) -> str:
        """Builds it here, the first time. Returns what is wrong with it, if anything."""
        broken: dict[int, str] = {}

        def listen(report: Report) -> None:
            if report.lacking:
                raise ArenaError(
                    f"The worker {self.address} has no {report.lacking}, which a bot needs. Install it there."
                )
            broken.update(report.broken)
            receive(Report(notices=[f"{self.address}: {notice}" for notice in report.notices]))

        if bot not in self._auditions:
            async with self._preparing:
                if not self.installed:
                    await self._install()
                if bot not in self._auditions:
                    await self.do(_AUDITION_SLOT, Audition(bot), listen)
                    self._auditions[bot] = broken.get(bot, "")
        return self._auditions[bot]

    async def do(self, slot: int, job: Job, receive: Receive) -> None:
        waiting: Job | None = job
        while (reports := await self._call(agent.visit, self._shipment.run, slot, waiting)) is not None:
            waiting = None
            for report in reports:
                receive(report)
                if report.trouble:
                    raise WorkerLost(f"{self.address}: {report.trouble}")
                if report.done:
                    return
        self.installed = False
        self._auditions.clear()
        raise WorkerLost(f"The worker {self.address} no longer has the bots' files")

    async def _install(self) -> None:
        shipment = self._shipment
        try:
            # Run directly, because the scheduler can't pass on a task from a package that it lacks.
            theirs = await in_thread(lambda: self._client.run(agent.identity, workers=[self.address])[self.address])
        except (OSError, KeyError):
            raise WorkerLost(f"The worker {self.address} has gone") from None
        except (ImportError, AttributeError, pickle.UnpicklingError):
            theirs = "no version, or an older one,"
        if theirs != shipment.identity:
            raise ArenaError(
                f"The worker {self.address} has {theirs} of domino-arena, and this machine has {shipment.identity}. "
                "Install the same one on every machine."
            )
        await self._call(agent.install, shipment.run, shipment.setup, shipment.luggage)
        self.installed = True

    async def _call(self, task: Callable[..., T], *arguments: object) -> T:
        from distributed import KilledWorker

        def wait() -> T:
            future = self._client.submit(task, *arguments, workers=[self.address], pure=False)
            try:
                while not self.gone:
                    with contextlib.suppress(TimeoutError):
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
