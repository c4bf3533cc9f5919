"""Commands run the async core through these functions. A signal cancels the work, and they say how to go on."""

import shlex
import signal
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
import trio

from arena.cli import exit_codes
from arena.cli.exit_codes import Interrupted
from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.play.pool import Pool, fork_workers, open_pool
from arena.progress import OnProgress
from arena.settings import Settings, flags_of
from arena.terminal_progress import TerminalProgress
from arena.text import printable

if TYPE_CHECKING:
    from arena.competitions.competition import Competition, Report

T = TypeVar("T")


def run_interruptibly(work: Callable[[], Awaitable[T]]) -> T:
    """Run the work under trio. A signal cancels it, so that it can clean up, and then Interrupted is raised."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, a hang-up stays ignored.
        numbers.append(signal.SIGHUP)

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
    progress: OnProgress | None = None,
) -> T:
    progress, forked = progress or TerminalProgress(), [] if cluster else fork_workers(jobs)

    async def main() -> T:
        async with open_pool(jobs, cluster, progress, forked) as pool:
            return await work(pool, progress)

    return run_interruptibly(main)


def run_competition(
    kind: type["Competition"], settings: Settings, folder: Path | None = None, resume: bool = False
) -> int:
    """Start or resume a competition, print its report, and return the exit code. If it stops, say how to go on."""
    progress = TerminalProgress()

    async def work(pool: Pool, progress: OnProgress) -> "Report":
        competition = kind(settings, pool, progress, folder)
        return await (competition.resume() if resume else competition.start())

    try:
        report = run_on_pool(work, settings.jobs, settings.cluster, progress)
    except (ArenaError, OSError, Interrupted, KeyboardInterrupt) as error:
        if isinstance(error, InputError) or not progress.folder:
            raise
        words = ["arena", *kind.resume_command, str(progress.folder)]
        words += ["--cluster", settings.cluster] if settings.cluster else []
        words += [flags_of(switch)[0] for switch in ("afresh", "allow_changed") if getattr(settings, switch)]
        advice = f"The results so far are saved. To go on: {shlex.join(words)}"
        if isinstance(error, Interrupted | KeyboardInterrupt):
            raise Interrupted(f"Interrupted. {advice}") from None
        raise ArenaError(f"{describe(error)}\n{advice}") from None
    print(report.text)
    if report.folder:
        click.echo(f"\nResults are in {printable(str(report.folder))}", err=True)
    return exit_codes.FOR_VERDICT[report.verdict] if report.verdict else exit_codes.DONE
