"""The server listens for connections here, and limits how many there are and how long they may idle.

An `Address` says where the server listens, and where its visitors think it is. `serve_connections` accepts each
connection itself and hands it to Hypercorn, so that it can drop one that stalls or crowds others out.
"""

import errno
import ipaddress
import logging
import math
import os
import re
import resource
import socket
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, cast
from urllib.parse import urlsplit

import psutil
import trio
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from hypercorn.typing import Framework
from hypercorn.utils import wrap_app
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.errors import InputError

MOST_CONNECTIONS = 1000
HEADER_SECONDS = 10  # A client has this long from the last response to the end of its next request's headers.
STALL_SECONDS = 30  # A client may go this long without taking any of a response.
_URL = re.compile(r"(https?)://([\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?((?:/[\w.~%-]+)*)/*", re.ASCII | re.IGNORECASE)
_VIRTUAL_NETWORKS = ("docker", "br-", "veth", "virbr", "vbox", "vmnet", "tun", "utun", "wg", "tailscale")
_USUAL_PORTS = {"http": 80, "https": 443}
_log = logging.getLogger("arena.server")


@dataclass(frozen=True)
class Address:
    host: str  # The host is an IP address, and never a name.
    port: int
    public: str | None  # This comes from --url, and ends in a slash.

    @cached_property
    def url(self) -> str:
        host = _address_on_the_network() if ipaddress.ip_address(self.host).is_unspecified else self.host
        if ":" in host:
            host = f"[{host}]"
        return self.public or f"http://{host}:{self.port}/"

    @property
    def origin(self) -> str:
        return "/".join(self.url.split("/")[:3])

    @property
    def prefix(self) -> str:
        return urlsplit(self.url).path

    @property
    def https(self) -> bool:
        return self.url.startswith("https:")

    @property
    def this_machine_only(self) -> bool:
        return is_loopback(self.host) and not self.public


def _address_on_the_network() -> str:
    """Return this machine's likeliest address on its local network, where its name may well be unknown."""
    working = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.startswith(_VIRTUAL_NETWORKS), address.address)
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in working and address.family == socket.AF_INET and not address.address.startswith(("127.", "169.254."))
    ]
    return min(found, key=lambda pair: pair[0])[1] if found else socket.gethostname()


def read_public_url(typed: str) -> str:
    """Return the URL in the form that a browser would give it."""
    found = _URL.fullmatch(typed.strip())
    if not found or int(found[3] or 0) > 65535:
        raise InputError(f"--url can't be {typed!r}: write it as https://example.org or https://example.org/contest.")
    scheme, host, port, path = found[1].lower(), found[2].lower(), found[3], found[4]
    unusual_port = f":{int(port)}" if port and int(port) != _USUAL_PORTS[scheme] else ""
    return f"{scheme}://{host}{unusual_port}{path}/"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def network_of(host: str) -> str:
    """Return what counts as one visitor's address. With IPv6, anyone has a whole /64."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return host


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
    # Hypercorn's timeout misses some idle connections, so each has a deadline of its own.
    config.keep_alive_timeout = math.inf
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
                except OSError:  # The server is out of files, or the client has gone.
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
    """A connection offers as much of a trio stream as Hypercorn uses."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self.socket = stream.socket
        self.network = network_of(stream.socket.getpeername()[0])
        self.last_active = trio.current_time()
        self.scope = trio.CancelScope(deadline=self.last_active + HEADER_SECONDS)
        self.send_eof, self.aclose = stream.send_eof, stream.aclose
        self._stream = stream
        self._requests = 0  # This counts the requests that are under way.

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
                    unsent = unsent[os.write(self.socket.fileno(), unsent) :]  # Most writes never wait.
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
    """Return the quietest connection from the address that has the most."""
    ((network, _),) = Counter(connection.network for connection in connections).most_common(1)
    return min((one for one in connections if one.network == network), key=lambda one: one.last_active)
