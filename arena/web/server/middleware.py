"""Every response gets safe headers here, and every request's body is limited in size and in time."""

import trio
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.web.server.refusals import Refusal

SMALL_BODY = 16 * 1024
BODY_SECONDS, BODY_RATE = 20.0, 4096  # A body may pause for this long, and must average these bytes a second.
_LINGER_SECONDS = 2
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class SafeHeaders:
    """Every response gets the security headers, and nothing is cached unless its route says so."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message["headers"], *_HEADERS]
                if all(name != b"cache-control" for name, _ in headers):
                    headers.append((b"cache-control", b"no-store"))
                message = {**message, "headers": headers}
            await send(message)

        await self._app(scope, receive, send_with_headers)


class LimitedBodies:
    """A body is cut off as it streams if it is too large or too slow. A route may raise `scope["body_limit"]`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if headers.get("content-length", "0") == "0" and "transfer-encoding" not in headers:
            await self._app(scope, receive, send)
            return
        body = _Body(scope, receive)

        async def send_and_discard_the_rest(message: Message) -> None:
            if body.ended:
                await send(message)
            elif message["type"] == "http.response.start":
                body.abandoned = True
                tasks.start_soon(body.discard)
                await send({**message, "headers": [*message["headers"], (b"connection", b"close")]})
            else:
                await send({**message, "more_body": True})

        async with trio.open_nursery() as tasks:
            await self._app(scope, body.receive, send_and_discard_the_rest)
            if body.abandoned:
                # Closing at once would reset the connection, and a client that is still sending would lose the answer.
                with trio.move_on_after(_LINGER_SECONDS):
                    await body.discarded.wait()
                await send({"type": "http.response.body"})
            tasks.cancel_scope.cancel()


class _Body:
    def __init__(self, scope: Scope, receive: Receive) -> None:
        self.ended = self.abandoned = False
        self.discarded = trio.Event()
        self._scope = scope
        self._receive = receive
        self._size = 0
        self._patience = BODY_SECONDS

    async def receive(self) -> Message:
        if self.ended:
            return await self._receive()
        started = trio.current_time()
        with trio.move_on_after(max(0, self._patience)) as waiting:
            message = await self._receive()
        if waiting.cancelled_caught:
            raise Refusal(400, "The request came too slowly.")
        size = len(message.get("body", b""))
        self._patience = min(BODY_SECONDS, self._patience - (trio.current_time() - started) + size / BODY_RATE)
        self._size += size
        self.ended = not message.get("more_body")
        if self._size > self._scope.get("body_limit", SMALL_BODY):
            raise Refusal(413, "The request is too large.")
        return message

    async def discard(self) -> None:
        """Throw away the rest of the body, because Hypercorn can't close a connection while its queue is full."""
        while True:
            if not (await self._receive()).get("more_body"):
                self.discarded.set()
