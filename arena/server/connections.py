"""Accepting connections, and handing each to Hypercorn.

Hypercorn's own loop takes any number, waits for ever on a client that doesn't read, and ends at an error in one.
"""

import errno
import logging
import math
import os
import resource
import socket
from collections import Counter
from functools import partial
from typing import Any, cast

import trio
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import Framework
from hypercorn.utils import wrap_app
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.errors import InputError
from arena.server.address import network_of

MOST_CONNECTIONS = 1000
HEADER_SECONDS = 10  # From the last response to the end of the next request's headers.
STALL_SECONDS = 30  # For which a client may take none of a response.
_log = logging.getLogger("arena.server")


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Stop what has it, or choose another with --port.") from None
        raise InputError(f"Can't listen on {host}, port {port}: {getattr(error, 'strerror', error)}.") from None


async def serve_connections(app: ASGIApp, listening: socket.socket) -> None:
    config = Config()
    config.keep_alive_timeout = math.inf  # It misses some idle connections, so they have a deadline of their own.
    config.h2_max_concurrent_streams = 4
    config.include_server_header = False
    config.errorlog = _log
    context = WorkerContext(None)
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    most = MOST_CONNECTIONS if files == resource.RLIM_INFINITY else min(MOST_CONNECTIONS, files // 2)
    connections: set[_Connection] = set()

    async def serve(connection: _Connection) -> None:
        wrapped = wrap_app(cast(Framework, partial(connection.answer, app)), 0, "asgi")
        try:
            with connection.scope:
                await TCPServer(wrapped, config, context, cast(Any, {}), cast(Any, connection))
        except Exception:
            _log.debug("A connection failed.", exc_info=True)
        finally:
            connection.drop()
            connections.discard(connection)

    async with trio.SocketListener(trio.socket.from_stdlib_socket(listening)) as listener, trio.open_nursery() as tasks:
        try:
            while True:
                try:
                    connection = _Connection(await listener.accept())
                except OSError:  # Out of files, or the client has gone.
                    await trio.sleep(0.01)
                    continue
                if len(connections) >= most:
                    connections.remove(dropped := _least_needed(connections))
                    dropped.drop()
                connections.add(connection)
                tasks.start_soon(serve, connection)
        finally:
            for connection in connections:
                connection.drop()


class _Connection:
    """As much of a trio stream as Hypercorn uses."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self.socket = stream.socket
        self.network = network_of(stream.socket.getpeername()[0])
        self.last_active = trio.current_time()
        self.scope = trio.CancelScope(deadline=self.last_active + HEADER_SECONDS)
        self.send_eof, self.aclose = stream.send_eof, stream.aclose
        self._stream = stream
        self._requests = 0  # Under way.

    async def answer(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        self._requests += 1
        self.scope.deadline = math.inf
        try:
            await app(scope, receive, send)
        finally:
            self._requests -= 1
            if not self._requests:
                self.scope.deadline = trio.current_time() + HEADER_SECONDS

    async def receive_some(self, most: int) -> bytes | bytearray:
        data = await self._stream.receive_some(most)
        self.last_active = trio.current_time()
        return data

    async def send_all(self, data: bytes) -> None:
        unsent = memoryview(data)
        try:
            while unsent:
                try:
                    unsent = unsent[os.write(self.socket.fileno(), unsent) :]  # Most never need to wait.
                except BlockingIOError:
                    with trio.fail_after(STALL_SECONDS):
                        await self.socket.wait_writable()
                self.last_active = trio.current_time()
        except (OSError, trio.TooSlowError):
            self.drop()
            raise trio.BrokenResourceError from None

    def drop(self) -> None:
        self.scope.cancel()
        self.socket.close()  # Hypercorn shields its writes from the cancellation.


def _least_needed(connections: set[_Connection]) -> _Connection:
    """The quietest of those from the address that has most."""
    ((network, _),) = Counter(connection.network for connection in connections).most_common(1)
    return min((one for one in connections if one.network == network), key=lambda one: one.last_active)
