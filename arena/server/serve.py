"""Starting the server's parts, which run until they are cancelled."""

import contextlib
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from arena.errors import ungrouped_errors
from arena.execution.local_pool import open_local_pool
from arena.execution.open_pool import open_pool
from arena.execution.pool import Pool
from arena.league.config import CONFIG, load_config
from arena.league.folder import open_league
from arena.league.uploads import clear_uploads
from arena.progress import OnProgress
from arena.runtime.sandbox.bubblewrap import SandboxUnavailable, require_sandbox
from arena.server.address import Address, read_public_url
from arena.server.app import make_app
from arena.server.auto_play import AutoPlay
from arena.server.check_queue import CheckQueue
from arena.server.connections import listen, serve_connections
from arena.server.context import Contest, Context
from arena.server.league_settings import LeagueSettings, require_safe
from arena.server.pages import Pages
from arena.server.private_paths import PrivatePaths
from arena.server.toolchains import installed_toolchains
from arena.storage.store import Store, lock_for_play


@dataclass(frozen=True)
class ServeOptions:
    host: str = "127.0.0.1"
    port: int = 8000
    url: str | None = None
    jobs: int | None = None  # This and the cluster are by default those of league.toml.
    cluster: str | None = None


async def serve(folder: Path, options: ServeOptions, report: OnProgress, on_ready: Callable[[Context], None]) -> None:
    """A league, or else a tournament, which is only read."""
    public = read_public_url(options.url) if options.url is not None else None
    async with contextlib.AsyncExitStack() as stack:
        listening = stack.enter_context(listen(options.host, options.port))
        host, port, *_ = listening.getsockname()
        address = Address(host, port, public)
        if (folder / CONFIG).exists():
            contest, pool = await _open_contest(folder, options, address, report, stack)
        else:
            contest, pool = None, await stack.enter_async_context(open_local_pool(options.jobs or 1, report))
        store = stack.enter_context(await trio.to_thread.run_sync(Store.open, folder, abandon_on_cancel=True))
        shared = {"public_url": (public or "").rstrip("/"), "is_contest": contest is not None, "own_seats": ()}
        pages = await trio.to_thread.run_sync(Pages, store, shared, abandon_on_cancel=True)
        with ungrouped_errors():
            async with trio.open_nursery() as tasks:
                context = Context(address, pages, pool, tasks, PrivatePaths(folder), contest)
                _start(context, listening)
                on_ready(context)


async def _open_contest(
    folder: Path, options: ServeOptions, address: Address, report: OnProgress, stack: contextlib.AsyncExitStack
) -> tuple[Contest, Pool]:
    """With the pool on this machine, where uploads are checked even if matches are played on a cluster."""
    config = load_config(folder, {})
    require_safe(config, address)
    stack.enter_context(lock_for_play(folder))
    league = stack.enter_context(await trio.to_thread.run_sync(open_league, folder, config))
    if sandbox := league.sandbox():
        try:
            await trio.to_thread.run_sync(require_sandbox)
        except SandboxUnavailable as error:
            raise SandboxUnavailable(f"{error}\n{sandbox.if_unavailable}") from None
    await trio.to_thread.run_sync(clear_uploads, league)
    jobs, cluster = options.jobs or config.settings.jobs, options.cluster or config.settings.cluster
    players = await stack.enter_async_context(open_pool(jobs, cluster, report))
    local = players if players.here else await stack.enter_async_context(open_local_pool(None, report))
    settings = await trio.to_thread.run_sync(LeagueSettings, league, address)
    checks = CheckQueue(lambda: settings.league, local)
    return Contest(settings, checks, AutoPlay(lambda: settings.league, players, checks)), local


def _start(context: Context, listening: socket.socket) -> None:
    context.tasks.start_soon(serve_connections, make_app(context), listening)
    context.tasks.start_soon(context.pages.follow)
    if contest := context.contest:
        play = contest.play
        context.tasks.start_soon(contest.settings.follow)
        context.tasks.start_soon(contest.checks.run, lambda: play.playing and play.pool.here, play.wake)
        context.tasks.start_soon(play.run)
        context.tasks.start_soon(context.in_thread, installed_toolchains)  # Ready for the first visitor.
