"""A confined build reaches the network only through a proxy, which build_proxy.py runs.

`BuildAccess` says where the build may connect, and does no I/O. `BuildNetwork` gives the parts of the sandbox's command
line that start the proxy and point the build's tools at it.
"""

import os
import pickle
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_network
from pathlib import Path
from typing import NamedTuple

from arena.play.mirrors import MIRROR_VARIABLES, own_mirrors

Address = IPv4Address | IPv6Address
HTTPS_PORT = 443
_THIS_NETWORK = ip_network("0.0.0.0/8")
_NAT64 = ip_network("64:ff9b::/96")

_FIRST_PORT = 3128
_FIRST_UNPRIVILEGED = 1024
_LOOPBACK_NAMES = ("localhost", "127.0.0.1")
# Sockets made inside belong to the build's own network, wherever they are then served. Standard input carries them out.
_LISTEN = """
import socket, sys
listeners = [socket.create_server(("127.0.0.1", int(port)), backlog=512) for port in sys.argv[1:]]
socket.send_fds(socket.socket(fileno=0), [b"."], [listener.fileno() for listener in listeners])
"""
_LISTEN_THEN_RUN = '"$1" -I -S -c "$2" $3 && shift 3 && exec "$@" </dev/null'
# Maven and Gradle ignore HTTPS_PROXY.
_MAVEN = "<proxy><id>{0}</id><protocol>{0}</protocol><host>127.0.0.1</host><port>{1}</port></proxy>"
_GRADLE = "-D{0}.proxyHost=127.0.0.1 -D{0}.proxyPort={1}"
_SCHEMES = ("http", "https")


@dataclass(frozen=True)
class BuildAccess:
    """A build may reach port 443 of public addresses and the package mirrors or, with `hosts`, exactly those."""

    hosts: tuple[tuple[str, int], ...] | None = None
    # These hosts count as the league's own: a server's public one, and a cluster's. They change as machines join.
    refused: tuple[str, ...] = field(default=(), compare=False)

    def port_refusal(self, host: str, port: int, mirrors: Collection[tuple[str, int]]) -> str:
        """Return why the port is refused, or "". It needs no lookup, so a refused name never reaches a name server."""
        if self.hosts is not None:
            return "" if (host, port) in self.hosts else "it isn't in the league's build_hosts"
        return "" if port == HTTPS_PORT or (host, port) in mirrors else f"builds reach only port {HTTPS_PORT}"

    def address_refusal(self, address: Address, own: Collection[Address]) -> str:
        """Return why the address is refused, or "". The caller lets a package mirror's address pass anyway."""
        if self.hosts is not None:
            return ""
        address = _plain(address)
        if address.is_loopback or address.is_unspecified or address in _THIS_NETWORK or address in map(_plain, own):
            return "that address is the league's own"
        if address.is_link_local or address.is_multicast or address.is_reserved:
            return "that address is link-local, multicast or reserved"
        return "" if address.is_global else "that address is private, and isn't a package mirror's"


class ProxySettings(NamedTuple):
    access: BuildAccess
    forwarded: list[tuple[str, int]]  # Each listener after the first stands for one of these.
    variables: dict[str, str]  # These name the organiser's own proxy, which may have a password, and its mirrors.


class BuildNetwork:
    def __init__(self, access: BuildAccess, scratch: Path) -> None:
        self._access = access
        self._scratch = scratch
        # Many tools bypass a proxy for loopback, so a listed port there is also open at its usual place.
        listed = own_mirrors(os.environ) if access.hosts is None else access.hosts
        local = [(host, port) for host, port in listed if host in _LOOPBACK_NAMES]
        self._forwarded = {port: (host, port) for host, port in local if port >= _FIRST_UNPRIVILEGED}
        self._port = next(port for port in range(_FIRST_PORT, 2**16) if port not in self._forwarded)

    def outside(self) -> list[str]:
        """Return the words that go before the sandbox's command line."""
        passed_on = ("HTTPS_PROXY", "NO_PROXY", "PATH", "HOME", *MIRROR_VARIABLES)
        variables = {key: value for key, value in os.environ.items() if key.upper() in passed_on}
        settings = self._scratch / "proxy"
        settings.write_bytes(pickle.dumps(ProxySettings(self._access, [*self._forwarded.values()], variables)))
        python = ["/usr/bin/env", f"PYTHONPATH={os.pathsep.join(sys.path)}", sys.executable, "-P"]
        return [*python, "-m", "arena.play.build_proxy", str(settings)]

    def arguments(self) -> list[str]:
        """Return bubblewrap's arguments, which go after those for the other files and variables."""
        maven = self._scratch / "maven.xml"
        proxies = "".join(_MAVEN.format(scheme, self._port) for scheme in _SCHEMES)
        maven.write_text(f"<settings><proxies>{proxies}</proxies></settings>\n")
        arguments = ["--ro-bind", str(maven), "/tmp/.m2/settings.xml"]
        arguments += ["--setenv", "GRADLE_OPTS", " ".join(_GRADLE.format(scheme, self._port) for scheme in _SCHEMES)]
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
            arguments += ["--setenv", name, f"http://127.0.0.1:{self._port}"]
        return [*arguments, "--unsetenv", "NO_PROXY", "--unsetenv", "no_proxy"]

    def inside(self, command: Sequence[str]) -> list[str]:
        ports = " ".join(map(str, [self._port, *self._forwarded]))
        return ["/bin/sh", "-c", _LISTEN_THEN_RUN, "sandbox", sys.executable, _LISTEN, ports, *command]


def _plain(address: Address) -> Address:
    """Return the address without its zone, and as IPv4 if it only wraps such an address."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or IPv6Address(address.packed)
