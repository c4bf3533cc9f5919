"""What every command that plays has in common: signals, workers, auditions and the way back in."""

import contextlib
import shlex
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

import trio

from arena.bot import Bot
from arena.cluster.pool import ClusterPool
from arena.errors import ArenaError, InputError, Interrupted, describe, leaf_errors
from arena.inputs.config import Settings
from arena.tournament.jobs import Setup
from arena.tournament.pool import LocalPool, Pool
from arena.tournament.runner import Observer, audition

T = TypeVar("T")


def run_interruptibly(work: Callable[[], Awaitable[T]]) -> T:
    """Run it under trio. A signal cancels it, so that it can tidy up, and then raises Interrupted."""
    # Under nohup, a hang-up stays ignored.
    numbers = [signal.SIGINT, signal.SIGTERM] + [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)

    async def main() -> T:
        async def stop_on_signal() -> None:
            await anext(signals)
            nursery.cancel_scope.cancel()

        results: list[T] = []
        with trio.open_signal_receiver(*numbers) as signals:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(stop_on_signal)
                results.append(await work())
                nursery.cancel_scope.cancel()
        if not results:
            raise Interrupted("Interrupted.")
        return results[0]

    try:
        return trio.run(main)
    except BaseExceptionGroup as group:
        errors = leaf_errors(group)
        if all(isinstance(error, ArenaError | OSError) for error in errors):
            raise errors[0] from None
        raise


@contextlib.asynccontextmanager
async def open_pool(setup: Setup, settings: Settings, observer: Observer) -> AsyncIterator[Pool]:
    pool: Pool
    if settings.cluster:
        pool = await ClusterPool.connect(settings.cluster, setup, settings.jobs, observer.warn)
    else:
        pool = LocalPool(setup, settings.jobs, observer.warn)
    try:
        yield pool
    finally:
        await pool.close(lambda report: None, gently=False)


async def ready_bots(pool: Pool, bots: Mapping[int, Bot], skip_broken: bool, observer: Observer) -> list[int]:
    """The ids of those that say ready. Any that doesn't is an error, unless it may be skipped."""
    broken = await audition(pool, bots, observer)
    reasons = [f"{bots[bot].name} is broken. {reason}" for bot, reason in broken.items()]
    if broken and not skip_broken:
        raise InputError("\n".join([*reasons, "Nothing was played."]))
    for reason in reasons:
        observer.warn(f"{reason} Playing without it.")
    return [bot for bot in bots if bot not in broken]


@contextlib.contextmanager
def resumable(command: Callable[[], list[str] | None]) -> Iterator[None]:
    """If play stops short, say how to go on. `command` gives None until there is something to go on with."""
    try:
        yield
    except (ArenaError, OSError, KeyboardInterrupt) as error:
        if isinstance(error, InputError) or not (words := command()):
            raise
        stopped = isinstance(error, Interrupted | KeyboardInterrupt)
        advice = f"The results so far are saved. To go on: {shlex.join(words)}"
        raise (
            Interrupted(f"Interrupted. {advice}") if stopped else ArenaError(f"{describe(error)}\n{advice}")
        ) from None


def resume_command(folder: Path, settings: Settings, verb: str = "resume") -> list[str]:
    return ["arena", *verb.split(), str(folder), *(["--cluster", settings.cluster] if settings.cluster else [])]
