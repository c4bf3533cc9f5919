"""`serve` starts the server's parts, which run until they are cancelled.

`make_app` puts the routes behind the middleware, and turns every error into an answer that a visitor may see.
"""

import contextlib
import errno
import logging
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.files import opened_in_thread
from arena.league.folder import CONFIG, create_league, load_league_settings, open_league
from arena.league.private_paths import PrivatePaths
from arena.league.uploads import clear_uploads
from arena.play.pool import Pool, open_local_pool, open_pool
from arena.play.sandbox import SandboxUnavailable, require_sandbox
from arena.play.toolchains import installed_toolchains
from arena.progress import OnProgress
from arena.results.store import Store, lock_for_play
from arena.settings import Settings
from arena.web.server import answers, visitors
from arena.web.server.auto_play import AutoPlay
from arena.web.server.check_queue import CheckQueue
from arena.web.server.connections import Address, listen, read_public_url, serve_connections
from arena.web.server.context import Contest, Context, LeagueSettings, context_of, require_safe
from arena.web.server.games import Games
from arena.web.server.middleware import LimitedBodies, SafeHeaders
from arena.web.server.openapi import Error
from arena.web.server.pages import Pages
from arena.web.server.refusals import Refusal, as_refusal
from arena.web.server.routes import (
    accounts,
    competitions,
    entrant,
    matches,
    organiser,
    people,
    play,
    replays,
    sequel,
    setup,
    similar,
    site,
    submissions,
)

# The site is last, since it answers for any address.
ROUTE_MODULES = [
    accounts,
    submissions,
    competitions,
    entrant,
    matches,
    setup,
    people,
    similar,
    sequel,
    organiser,
    play,
    replays,
    site,
]
_log = logging.getLogger("arena.server")


@dataclass(frozen=True)
class ServeOptions:
    host: str = "127.0.0.1"
    port: int = 8000
    url: str | None = None
    jobs: int | None = None  # The jobs and the cluster are by default those of league.toml.
    cluster: str | None = None


async def serve(folder: Path, options: ServeOptions, progress: OnProgress, on_ready: Callable[[Context], None]) -> None:
    """Serve a league, or else a tournament, whose folder is only read. An empty folder becomes a new league."""
    public = read_public_url(options.url) if options.url is not None else None
    async with contextlib.AsyncExitStack() as stack:
        listening = stack.enter_context(listen(options.host, options.port))
        host, port, *_ = listening.getsockname()
        address = Address(host, port, public)
        if folder.is_dir() and not any(folder.iterdir()):
            await trio.to_thread.run_sync(create_league, folder, Settings())
        if (folder / CONFIG).exists():
            contest, pool = await _open_contest(folder, options, address, progress, stack)
        else:
            contest, pool = None, await stack.enter_async_context(open_local_pool(options.jobs or 1, progress))
        store = (
            contest.store if contest else await stack.enter_async_context(opened_in_thread(partial(Store.open, folder)))
        )
        shared = {"public_url": (public or "").rstrip("/"), "is_served": True, "is_contest": contest is not None}
        shared["takes_visitors"] = lambda: contest and contest.league.settings.browser_play
        shared |= {"own_seats": (), "coach": "", "is_hidden": False}
        pages = await trio.to_thread.run_sync(
            Pages, store, shared, stack.enter_context(contextlib.ExitStack()), abandon_on_cancel=True
        )
        with ungrouped_errors():
            async with trio.open_nursery() as tasks:
                context = Context(address, pages, pool, tasks, PrivatePaths(folder), contest)
                _start(context, listening)
                on_ready(context)


def make_app(context: Context) -> ASGIApp:
    routes = [route for module in ROUTE_MODULES for route in module.ROUTES]
    handlers = dict.fromkeys((Refusal, HTTPException, ClientDisconnect, ArenaError, OSError, Exception), _answer_error)
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False
    app.state.context = context

    async def from_own_site(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request({**scope, "app": app})
        try:
            visitors.require_own_site(request)
        except Refusal as refusal:
            response = await _answer_error(request, refusal)
            await response(scope, receive, send)
        else:
            await app(scope, receive, send)

    guarded = SafeHeaders(LimitedBodies(from_own_site))

    async def http_only(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await guarded(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    return http_only


async def _open_contest(
    folder: Path, options: ServeOptions, address: Address, progress: OnProgress, stack: contextlib.AsyncExitStack
) -> tuple[Contest, Pool]:
    """Return the contest and the local pool, where uploads are checked even if matches are played on a cluster."""
    config = load_league_settings(folder)
    require_safe(config, address)
    stack.enter_context(lock_for_play(folder))
    league = await stack.enter_async_context(opened_in_thread(partial(open_league, folder, config)))
    if sandbox := league.sandbox():
        try:
            await trio.to_thread.run_sync(require_sandbox)
        except SandboxUnavailable as error:
            raise SandboxUnavailable(f"{error}\n{sandbox.if_unavailable}") from None
    await trio.to_thread.run_sync(clear_uploads, league)
    await trio.to_thread.run_sync(partial(league.store.database.put, "server", {"address": address.url}, id=1))
    jobs, cluster = options.jobs or config.jobs, options.cluster or config.cluster
    players = await stack.enter_async_context(open_pool(jobs, cluster, progress))
    local = players if players.here else await stack.enter_async_context(open_local_pool(None, progress))
    settings = await trio.to_thread.run_sync(LeagueSettings, league, address)
    auto_play = AutoPlay(lambda: settings.league, players)
    checks = CheckQueue(lambda: settings.league, local, auto_play)
    await checks.read_again()
    return Contest(settings, checks, auto_play, Games(lambda: settings.league)), local


def _start(context: Context, listening: socket.socket) -> None:
    context.tasks.start_soon(serve_connections, make_app(context), listening)
    context.tasks.start_soon(context.pages.follow)
    if contest := context.contest:
        context.tasks.start_soon(contest.settings.follow)
        context.tasks.start_soon(contest.checks.run)
        context.tasks.start_soon(contest.play.run)
        context.tasks.start_soon(contest.games.run)
        context.tasks.start_soon(context.in_thread, installed_toolchains)  # The first visitor needn't wait for it.


async def _answer_error(request: Request, error: Exception) -> Response:
    refusal, address = _as_refusal(error), answers.address_of(request)
    text = context_of(request).private_paths.hide(str(refusal))
    if address.startswith("api/") or "application/json" in request.headers.get("accept", ""):
        return answers.json(Error(text), refusal.status, refusal.headers)
    if refusal.status == 401:
        asked = f"{address}?{request.url.query}".rstrip("?") if request.method == "GET" else ""
        then = request.query_params.get("next", "") if address == "signin" else asked
        response = await answers.page(request, "signin.html", 401, problem=text, link="", then=then)
    else:
        is_organisers = address.startswith("organiser") and refusal.status != 403
        response = await answers.page(
            request, "error.html", refusal.status, status=refusal.status, text=text, is_organisers=is_organisers
        )
    response.headers.update(refusal.headers)
    return response


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, HTTPException):
        refusal = Refusal(error.status_code, f"{error.detail.capitalize()}.")
        refusal.headers.update(error.headers or {})
        return refusal
    if isinstance(error, ClientDisconnect):
        return Refusal(400, "The request was cut short.")
    if isinstance(error, Refusal | InputError):
        return as_refusal(error)
    if isinstance(error, ArenaError | OSError):  # Hypercorn logs any other error.
        _log.error(describe(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Refusal(507, "The server's disk is full, so try again when the organiser has made room.")
    return Refusal(500, "The server has had some trouble, which is in its log.")
