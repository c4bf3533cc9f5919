"""Running the async core from a command: signals cancel it, and stopping short says how to go on."""

import contextlib
import shlex
import signal
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import TypeVar

import trio

from arena.cli.exit_codes import Interrupted
from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.execution.open_pool import open_pool
from arena.execution.pool import Pool
from arena.progress import OnProgress
from arena.render.text.progress import TerminalProgress

T = TypeVar("T")


def run_interruptibly(work: Callable[[], Awaitable[T]]) -> T:
    """Run it under trio. A signal cancels it, so that it can clean up, and then raises Interrupted."""
    # Under nohup, a hang-up stays ignored.
    numbers = [signal.SIGINT, signal.SIGTERM] + [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)

    async def main() -> T:
        async def stop_on_signal() -> None:
            await anext(signals)
            nursery.cancel_scope.cancel()

        results: list[T] = []
        with trio.open_signal_receiver(*numbers) as signals, ungrouped_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(stop_on_signal)
                results.append(await work())
                nursery.cancel_scope.cancel()
        if not results:
            raise Interrupted("Interrupted.")
        return results[0]

    return trio.run(main)


def run_on_pool(
    work: Callable[[Pool, OnProgress], Awaitable[T]],
    jobs: int | None = None,
    cluster: str | None = None,
    resume_with: Sequence[str] = ("resume",),
    resume_flags: Sequence[str] = (),
) -> T:
    """If play stops short, the message gives the command `resume_with` for its folder."""
    report = TerminalProgress()

    async def main() -> T:
        async with open_pool(jobs, cluster, report) as pool:
            return await work(pool, report)

    flags = [*(["--cluster", cluster] if cluster else []), *resume_flags]
    with _advising(lambda: ["arena", *resume_with, str(report.folder), *flags] if report.folder else None):
        return run_interruptibly(main)


@contextlib.contextmanager
def _advising(command: Callable[[], list[str] | None]) -> Iterator[None]:
    """`command` gives None until there is something to go on with."""
    try:
        yield
    except (ArenaError, OSError, Interrupted, KeyboardInterrupt) as error:
        if isinstance(error, InputError) or not (words := command()):
            raise
        advice = f"The results so far are saved. To go on: {shlex.join(words)}"
        if isinstance(error, Interrupted | KeyboardInterrupt):
            raise Interrupted(f"Interrupted. {advice}") from None
        raise ArenaError(f"{describe(error)}\n{advice}") from None
