"""Routes use these helpers to read a request's values and to make each kind of response.

A response is JSON, a page, a redirect, or a download that is made as it is sent.
"""

import contextlib
import io
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from typing import IO, Any, cast
from urllib.parse import parse_qsl

import msgspec
import trio
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from arena import values
from arena.errors import ungrouped_errors
from arena.web.server.connections import is_loopback
from arena.web.server.context import context_of
from arena.web.server.openapi import LARGEST_NUMBER
from arena.web.server.refusals import Refusal

NOT_FOUND = "There is nothing at this address."
_PIECE = 256 * 1024


def address_of(request: Request) -> str:
    return str(request.scope["path"]).removeprefix("/")


def site_url(request: Request) -> str:
    """Return the address to type into a command. Without --url, it is the one by which this visitor came."""
    return (context_of(request).address.public or str(request.base_url)).rstrip("/")


def url_to_share(request: Request) -> str:
    """Return the address to give to others. The organiser may have come by one that only its own machine knows."""
    address = context_of(request).address
    is_own = is_loopback(request.url.hostname or "") or request.url.hostname == "0.0.0.0"
    return address.url.rstrip("/") if is_own else site_url(request)


async def form_pairs(request: Request, keep_blank: bool = False) -> list[tuple[str, str]]:
    return parse_qsl((await request.body()).decode(errors="replace"), keep_blank)


async def form_of(request: Request) -> dict[str, str]:
    return dict(await form_pairs(request))


def number_in(fields: Mapping[str, str], name: str, least: int = 0, most: int = LARGEST_NUMBER) -> int | None:
    """Return the named whole number, or None if it is absent. Refuse one that is malformed or out of range."""
    if name not in fields:
        return None
    if not re.fullmatch("[0-9]{1,16}", fields[name]) or not least <= int(fields[name]) <= most:
        raise Refusal(400, f"{name} must be a whole number from {least:,} to {most:,}.")
    return int(fields[name])


def moment_in(form: Mapping[str, str], name: str, label: str) -> datetime | None:
    """Read a time that a form gives in the browser's own zone, with that time's offset from UTC beside it."""
    if not (typed := form.get(name, "").strip()):
        return None
    moment: datetime = values.read_value(typed + form.get(f"{name}_offset", "+00:00"), values.moment, label)
    return moment


def moment_fields(name: str, moment: datetime | None) -> dict[str, str]:
    """Return the two fields that `moment_in` reads."""
    written = moment.isoformat(timespec="minutes") if moment else ""
    return {name: written[:16], f"{name}_offset": written[16:] or "+00:00"}


def number_in_path(request: Request, name: str) -> int:
    if not re.fullmatch("[0-9]{1,16}", request.path_params[name]):
        raise Refusal(404, NOT_FOUND)
    return int(request.path_params[name])


def json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


async def page(request: Request, template: str, status: int = 200, /, **values: object) -> Response:
    """Render a template from templates/server/, in a thread."""
    context = context_of(request)
    return HTMLResponse(
        await context.in_thread(context.pages.render_template, template, address_of(request), **values), status
    )


def redirect(request: Request, address: str) -> Response:
    """Redirect to an address of the site. The link is relative, like every other, so it holds under any prefix."""
    return RedirectResponse("./" + "../" * address_of(request).count("/") + address, 303)


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


class Download(StreamingResponse):
    """A download is made as it is sent, and holds `place` meanwhile."""

    def __init__(self, name: str, pieces: AsyncIterator[bytes], place: AbstractContextManager[None]) -> None:
        media_type = "application/zip" if name.endswith(".zip") else "application/gzip"
        super().__init__(pieces, headers=attachment(name), media_type=media_type)
        self._pieces = pieces
        self._place = place

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] == "HEAD":
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await send({"type": "http.response.body"})
            return
        with self._place:
            async with contextlib.aclosing(cast(Any, self._pieces)):
                await self._stream(scope, receive, send)

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        await super().__call__(scope, receive, send)


class WrittenDownload(Download):
    """This download comes from `write`, which runs in a thread and is given a stream."""

    def __init__(self, name: str, write: Callable[[IO[bytes]], None], place: AbstractContextManager[None]) -> None:
        self._sending, receiving = trio.open_memory_channel[bytes](0)
        super().__init__(name, receiving, place)
        self._write = write

    async def _stream(self, scope: Scope, receive: Receive, send: Send) -> None:
        def write_all() -> None:
            with io.BufferedWriter(_ChannelWriter(self._sending), _PIECE) as stream:
                self._write(stream)

        async def produce() -> None:
            await trio.to_thread.run_sync(write_all, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1))
            self._sending.close()  # An error skips this, so that it doesn't look like the end of the file.

        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(produce)
                await super()._stream(scope, receive, send)
                nursery.cancel_scope.cancel()


class _ChannelWriter(io.RawIOBase):
    def __init__(self, channel: trio.MemorySendChannel[bytes]) -> None:
        self._channel = channel

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        trio.from_thread.run(self._channel.send, bytes(data))
        return len(data)
