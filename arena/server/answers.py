"""Reading a request's values, and the kinds of response."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from arena.server.context import context_of
from arena.server.refusals import Refusal
from arena.server.shapes import LARGEST_NUMBER

NOT_FOUND = "There is nothing at this address."


def address_of(request: Request) -> str:
    return str(request.scope["path"]).removeprefix("/")


def site_url(request: Request) -> str:
    """To type into a command. Without --url, it is the address by which this visitor came."""
    return (context_of(request).address.public or str(request.base_url)).rstrip("/")


async def form_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def number_in(values: Mapping[str, str], name: str, least: int = 0, most: int = LARGEST_NUMBER) -> int | None:
    """None if it is absent."""
    if name not in values:
        return None
    if not re.fullmatch("[0-9]{1,16}", values[name]) or not least <= int(values[name]) <= most:
        raise Refusal(400, f"{name} must be a whole number from {least:,} to {most:,}.")
    return int(values[name])


def number_in_path(request: Request, name: str) -> int:
    if not re.fullmatch("[0-9]{1,16}", request.path_params[name]):
        raise Refusal(404, NOT_FOUND)
    return int(request.path_params[name])


def json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


async def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """From templates/server/."""
    context = context_of(request)
    return HTMLResponse(
        await context.in_thread(context.pages.render_template, template, address_of(request), **values), status
    )


def redirect(request: Request, address: str) -> Response:
    """It is relative, like every link, and so holds under any path prefix."""
    return RedirectResponse("./" + "../" * address_of(request).count("/") + address, 303)
