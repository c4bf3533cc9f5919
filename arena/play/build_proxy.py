"""`python -m arena.play.build_proxy SETTINGS COMMAND...` runs a confined build, and is its HTTP proxy.

It is the root of the build's processes, so it counts toward their limits and is killed with them.
"""

import base64
import contextlib
import http.client
import os
import pickle
import socket
import subprocess
import sys
import threading
import urllib.request
from functools import cache
from ipaddress import ip_address
from itertools import chain
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote, urlsplit

from arena.play.build_network import Address, BuildAccess, ProxySettings
from arena.play.mirrors import own_mirrors, usual_registries
from arena.system import own_addresses
from arena.values import host_and_port

_MOST_CONNECTIONS = 256
_LONGEST_HEAD = 64 * 1024
_CONNECT_SECONDS = 10
_slots = threading.Semaphore(_MOST_CONNECTIONS)


class Refused(Exception):
    """The build may not make this connection. The text says why."""


def main(settings: ProxySettings, command: list[str]) -> NoReturn:
    ours, theirs = socket.socketpair()
    with theirs:
        build = subprocess.Popen(command, stdin=theirs.fileno(), env={})
    os.environ.update(settings.variables)
    _, descriptors, _, _ = socket.recv_fds(ours, 1, 1 + len(settings.forwarded))
    for descriptor, target in zip(descriptors, [None, *settings.forwarded], strict=False):
        threading.Thread(target=_accept, args=(socket.socket(fileno=descriptor), settings.access, target)).start()
    status = build.wait()
    os._exit(status if status >= 0 else 128 - status)


def _accept(listener: socket.socket, access: BuildAccess, target: tuple[str, int] | None) -> None:
    while True:
        client, _ = listener.accept()
        _slots.acquire()
        threading.Thread(target=_serve, args=(client, access, target)).start()


def _serve(client: socket.socket, access: BuildAccess, target: tuple[str, int] | None) -> None:
    try:
        with client, contextlib.suppress(OSError, ValueError):
            server = _connect(access, *target) if target else _answer_request(client, access)
            with server:
                server.settimeout(None)
                sending = threading.Thread(target=_copy, args=(client, server))
                sending.start()
                _copy(server, client)
                sending.join()
    finally:
        _slots.release()


def _answer_request(client: socket.socket, access: BuildAccess) -> socket.socket:
    """Read one request's head. All that follows goes to the server that it named."""
    received = b""
    while b"\r\n\r\n" not in received:
        if len(received) > _LONGEST_HEAD or not (data := client.recv(4096)):
            raise ValueError("no request")
        received += data
    head, _, rest = received.partition(b"\r\n\r\n")
    first, *headers = head.decode("latin-1").split("\r\n")
    method, place, version = first.split(" ")
    host, port = host_and_port(place)
    try:
        server = _connect(access, host, port, tunnel=method == "CONNECT")
    except (Refused, OSError) as error:
        message = f"The build can't connect to {host}:{port}: {error}.\n"
        _tell_once(message)
        status = "403 Forbidden" if isinstance(error, Refused) else "502 Bad Gateway"
        client.sendall(f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{message}".encode())
        raise ConnectionError from None
    if method == "CONNECT":
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    else:
        path = urlsplit(place)._replace(scheme="", netloc="").geturl() or "/"
        kept = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
        server.sendall(
            "\r\n".join([f"{method} {path} {version}", *kept, "Connection: close", "", ""]).encode("latin-1")
        )
    server.sendall(rest)
    return server


def _connect(access: BuildAccess, host: str, port: int, tunnel: bool = False) -> socket.socket:
    if reason := access.port_refusal(host, port, own_mirrors(os.environ)):
        raise Refused(reason)
    addresses = _look_up(host)
    own = {address for name in (*own_addresses(), *access.refused) for address in _look_up(name)}
    for address in addresses:
        if (reason := access.address_refusal(address, own)) and not _is_a_mirror(address, port):
            raise Refused(reason)
    if tunnel and (proxy := urllib.request.getproxies().get("https")) and not urllib.request.proxy_bypass(host):
        return _through(proxy, host, port)
    failure = OSError("its name wasn't found")
    for address in addresses:  # It connects by address, so that a second lookup can't give another.
        try:
            return socket.create_connection((str(address), port), _CONNECT_SECONDS)
        except OSError as error:
            failure = error
    raise failure


def _is_a_mirror(address: Address, port: int) -> bool:
    """Say whether a registry answers there. A connected build can ask for any name, so only the address matters."""
    mirrors = chain(own_mirrors(os.environ), usual_registries())
    return any(own_port == port and address in _look_up(host) for host, own_port in mirrors)


def _through(proxy: str, host: str, port: int) -> socket.socket:
    """Open a tunnel through the organiser's own proxy."""
    url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    login = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
    connection = http.client.HTTPConnection(url.hostname or "", url.port, timeout=_CONNECT_SECONDS)
    connection.set_tunnel(host, port, {"Proxy-Authorization": f"Basic {login}"} if url.username else {})
    try:
        connection.connect()
    except http.client.HTTPException:
        raise OSError("the league's own proxy didn't answer in HTTP") from None
    tunnel: socket.socket = connection.sock
    return tunnel


def _look_up(host: str) -> list[Address]:
    try:
        return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except socket.gaierror:
        return []


@cache
def _tell_once(message: str) -> None:
    """Write the message in the build's output, since tools seldom show a proxy's reason."""
    os.write(2, message.encode())


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(64 * 1024):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(pickle.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2:])
