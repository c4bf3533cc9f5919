"""A Dask cluster serves as a pool, with one worker for each thread of each Dask worker, whenever it joins.

This file runs on the organiser's machine, and cluster_agent.py on each of the others. `open_cluster_pool` follows the
cluster's membership, and a `Machine` stands for each Dask worker. A machine is sent each version once. It plays
a league's accepted build if it can, and otherwise builds the source for itself.
"""

import asyncio
import contextlib
import logging
import math
import pickle
import secrets
import tarfile
import tempfile
import warnings
from collections.abc import AsyncIterator, Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeVar, cast
from urllib.parse import urlsplit

import trio

from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.play import cluster_agent as agent
from arena.play.job_loop import JobNews, frame
from arena.play.jobs import BotJob, Job
from arena.play.launch import Conditions
from arena.play.pool import Answer, Pool, Receive, WorkerLost
from arena.play.preparing import LaunchProblem, Prepare, note_builds
from arena.programs.versions import SOURCE, Bot, Version, this_machine
from arena.progress import BuildStarted, Notice, OnProgress, ProgressEvent
from arena.system import own_addresses

T = TypeVar("T")
_CONNECT_SECONDS = 10
_TLS_SETTINGS = ", ".join(f"DASK_DISTRIBUTED__COMM__TLS__{name}" for name in ("CA_FILE", "CLIENT__CERT", "CLIENT__KEY"))

_BUILD_SLOT = -1
_PIECE = 16 << 20  # A version is sent in pieces of this size, since a build may take gigabytes.

_POLL_SECONDS = 0.5
_CLOSE_SECONDS = 3


async def in_thread(call: Callable[[], T]) -> T:
    """Make a call in a thread, because Dask's client blocks. Cancelling doesn't wait for it."""
    return await trio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=trio.CapacityLimiter(math.inf))


def connect_client(address: str) -> Any:
    dask = _import_dask()
    arguments = _connection_arguments(dask, address)

    async def knock() -> None:
        await (await dask.comm.connect(address, timeout=_CONNECT_SECONDS, **arguments)).close()

    try:
        if not 0 <= dask.comm.get_address_host_port(address)[1] < 2**16:  # Some systems would wrap it round.
            raise ValueError("a port is at most 65535")
        # A Client that fails to start can take 20 s and a traceback to close, so try a bare connection first.
        asyncio.run(knock())
        return dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"Can't use {address!r} as a cluster: {error}. Write it as tcp://HOST:8786.") from None
    except OSError:
        also = f", and the certificates in {_TLS_SETTINGS}" if address.startswith("tls://") else ""
        raise ArenaError(
            f"No Dask scheduler answers at {address}. Check that it runs, and its address{also}."
        ) from None


class Machine:
    def __init__(self, client: Any, address: str, run: str, pool: Pool, hosts: set[str]) -> None:
        self.address = address
        self.gone = False
        self._client = client
        self._run = run
        self._pool = pool
        self._hosts = hosts  # These are the whole cluster's hosts, as they change. A build mustn't reach them.
        self._folder = ""  # The machine keeps this pool's bots here.
        self._is_alike = False  # This says whether it is the same kind of machine as ours, so that our builds suit it.
        self._copies: dict[Version, Version] = {}
        self._problems: dict[tuple[Bot | Version, Conditions], str] = {}
        self._preparing = trio.Lock()

    @property
    def connected(self) -> bool:
        return bool(self._folder)

    async def prepare(
        self, bot: Bot, conditions: Conditions, progress: OnProgress, with_variables: bool = False
    ) -> str:
        """Send the bot to this machine and build it, the first time. Return what is wrong with it, if anything.

        Bots that differ only in their variables are tried once between them, unless `with_variables`.
        """
        key = bot if with_variables else bot.version, conditions
        if key not in self._problems:
            async with self._preparing:
                if key not in self._problems:
                    self._problems[key] = await self._try_bot(bot, conditions, progress)
        if not self._problems[key]:
            self._problems[bot.version, conditions] = ""
        return self._problems[key]

    async def do(self, slot: int, job: Job[T], receive: Receive) -> T:
        """Run a job in one of the machine's slots. The job's bots must have been prepared."""
        await self._connect()
        waiting: bytes | None = frame(self._with_copies(job) if isinstance(job, BotJob) else job)
        while (packed := await self._call(agent.visit, self._run, slot, waiting)) is not None:
            waiting = None
            reports: list[JobNews] = pickle.loads(packed)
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

    async def _try_bot(self, bot: Bot, conditions: Conditions, progress: OnProgress) -> str:
        await self._connect()
        version = bot.version
        report = partial(note_builds, self._pool, version, lambda event: progress(self._from_here(event)))
        with_build = version not in self._copies and version.sealed and self._is_alike
        if version not in self._copies:
            await self._send(version, with_build)
        problem = await self.do(_BUILD_SLOT, Prepare(conditions, {0: bot}), report)
        if problem and with_build and version.manifest.build:  # It may need a library that is another version there.
            await self._send(version, with_build=False)
            problem = await self.do(_BUILD_SLOT, Prepare(conditions, {0: bot}), report)
        if problem and problem.missing_toolchain:
            lacking = problem.missing_toolchain
            raise ArenaError(f"The worker {self.address} has no {lacking}, which a bot needs. Install it there.")
        return problem.reason if problem else ""

    async def _send(self, version: Version, with_build: bool) -> None:
        name = secrets.token_hex(8)
        with tempfile.TemporaryFile() as packed:
            await trio.to_thread.run_sync(_pack, version, with_build, packed)
            while piece := await trio.to_thread.run_sync(packed.read, _PIECE):
                await self._call(agent.receive_piece, self._run, name, piece)
        if not (folder := await self._call(agent.unpack_version, self._run, name)):
            raise self._files_lost()
        self._copies[version] = replace(version, folder=Path(folder), home=None)

    def _from_here(self, event: ProgressEvent) -> ProgressEvent:
        return replace(event, machine=self.address) if isinstance(event, BuildStarted) else event

    def _with_copies(self, job: BotJob[T]) -> BotJob[T]:
        if not all(bot.version in self._copies for pair in job.bots.values() for bot in pair.pair):
            raise self._files_lost()

        def with_copy(bot: Bot) -> Bot:
            return replace(bot, version=self._copies[bot.version], partner=bot.partner and with_copy(bot.partner))

        bots = {at: with_copy(bot) for at, bot in job.bots.items()}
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
            # This runs directly, because the scheduler can't pass on a task from a package that it lacks.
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
        self._folder, kind = await self._call(agent.begin, self._run)
        self._is_alike = kind == this_machine()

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
                future.release()  # Otherwise Dask would run it again if its worker died.
            raise WorkerLost(f"The worker {self.address} has gone")

        try:
            return await in_thread(wait)
        except WorkerLost:
            raise
        except (KilledWorker, CancelledError, OSError) as error:
            raise WorkerLost(f"The worker {self.address} dropped its work: {describe(error)}") from None
        except Exception as error:  # Dask passes on whatever the scheduler or the worker raised.
            raise ArenaError(f"The worker {self.address} can't play: {error}") from None


@contextlib.asynccontextmanager
async def open_cluster_pool(address: str, jobs: int | None, progress: OnProgress) -> AsyncIterator[Pool]:
    cluster = _Cluster(await in_thread(lambda: connect_client(address)), Pool(progress, here=False), jobs)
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
        self._hosts = {_host_of(client.scheduler.address), *own_addresses()}
        self._unused: list[_RemoteWorker] = []  # These workers are beyond the number of `jobs`.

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
            self.machines[address] = machine = Machine(self._client, address, self._run, self.pool, self._hosts)
            self._hosts.add(_host_of(address))
            self._unused += [_RemoteWorker(self, machine, slot) for slot in range(threads[address])]
        while self._unused and not (self._jobs and self.pool.size >= self._jobs):
            self.pool.add(self._unused.pop(0))
        if had_machines and not self.machines:
            self.pool.report(Notice("The cluster has no workers. Waiting for one to join."))


class _RemoteWorker:
    batch_seconds = 2.0

    def __init__(self, cluster: _Cluster, machine: Machine, slot: int) -> None:
        self._cluster = cluster
        self._machine = machine
        self._slot = slot
        self._one_job = trio.Lock()

    @property
    def alive(self) -> bool:
        return not self._machine.gone

    async def do(self, job: Job[T], receive: Receive, answer: Answer | None = None) -> T:
        if isinstance(job, Prepare):
            return cast(T, await self._launch_everywhere(next(iter(job.bots.values())), job.conditions))
        if isinstance(job, BotJob):
            for bot in (bot for pair in job.bots.values() for bot in pair.pair):
                if problem := await self._machine.prepare(bot, job.conditions, self._cluster.pool.report):
                    raise _unfit(self._machine, bot, problem)
        async with self._one_job:
            return await self._machine.do(self._slot, job, receive)

    async def _launch_everywhere(self, bot: Bot, conditions: Conditions) -> LaunchProblem | None:
        """Try the bot on every machine. It is broken only if it fails on all, and otherwise a machine is to blame."""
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
        if all(problems.values()):
            return LaunchProblem(f"On the worker {machine.address}: {problem}")
        if problem:
            raise _unfit(machine, bot, problem)
        return None


def _import_dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError('--cluster needs Dask. Install the extra, as with: pip install ".[cluster]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Its failures reach us as exceptions.
    warnings.filterwarnings("ignore", "Sending large graph")  # The bots' files are sent once to each machine.
    return distributed


def _connection_arguments(dask: Any, address: str) -> dict[str, Any]:
    try:
        arguments: dict[str, Any] = dask.Security().get_connection_args("client")
    except (OSError, ValueError) as error:
        raise InputError(f"Can't load the TLS files named in {_TLS_SETTINGS}: {error}") from None
    if address.startswith("tls://") and arguments["ssl_context"] is None:
        raise InputError(f"A tls:// cluster needs your certificates. Set {_TLS_SETTINGS}.")
    return arguments


def _host_of(address: str) -> str:
    return urlsplit(address).hostname or address


def _unfit(machine: Machine, bot: Bot, problem: str) -> ArenaError:
    return ArenaError(f"The worker {machine.address} can't run {bot.name}, though another machine can. {problem}")


def _pack(version: Version, with_build: bool, packed: IO[bytes]) -> None:
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for part in sorted(version.folder.iterdir()) if with_build else [version.folder / SOURCE]:
            archive.add(part, part.name)
    packed.seek(0)
