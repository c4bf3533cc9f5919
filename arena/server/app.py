"""The routes, and what stands round them."""

import errno
import logging

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.errors import ArenaError, InputError, describe
from arena.server import answers, visitors
from arena.server.context import Context, context_of
from arena.server.middleware import LimitedBodies, SafeHeaders
from arena.server.refusals import Refusal, as_refusal
from arena.server.routes import accounts, entrant, matches, organiser, play, site, start, submissions
from arena.server.shapes import Error

# The site is last, since it answers for any address.
ROUTE_MODULES = [accounts, start, submissions, entrant, matches, organiser, play, site]
_log = logging.getLogger("arena.server")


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
            await (await _answer_error(request, refusal))(scope, receive, send)
        else:
            await app(scope, receive, send)

    guarded = SafeHeaders(LimitedBodies(from_own_site))

    async def http_only(scope: Scope, receive: Receive, send: Send) -> None:
        await (guarded(scope, receive, send) if scope["type"] == "http" else send({"type": "websocket.close"}))

    return http_only


async def _answer_error(request: Request, error: Exception) -> Response:
    refusal, address = _as_refusal(error), answers.address_of(request)
    text = context_of(request).private_paths.hide(str(refusal))
    if address.startswith("api/") or "application/json" in request.headers.get("accept", ""):
        return answers.json(Error(text), refusal.status, refusal.headers)
    if refusal.status == 401:
        response = await answers.page(request, "signin.html", 401, problem=text, link="")
    else:
        response = await answers.page(request, "error.html", refusal.status, status=refusal.status, text=text)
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
    if isinstance(error, ArenaError | OSError):  # Hypercorn logs any other.
        _log.error(describe(error))
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Refusal(507, "The server's disk is full, so try again when the organiser has made room.")
    return Refusal(500, "The server has had some trouble, which is in its log.")
