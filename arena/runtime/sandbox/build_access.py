"""Where a build may connect. No I/O: build_proxy.py applies it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address
HTTPS_PORT = 443
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_THIS_NETWORK = ip_network("0.0.0.0/8")
_NAT64 = ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class BuildAccess:
    """Port 443 of other machines or, with `hosts`, exactly those."""

    hosts: tuple[tuple[str, int], ...] | None = None
    # Names or addresses that count as our own: a server's public one, and a cluster's. They change as machines join.
    refused: tuple[str, ...] = field(default=(), compare=False)

    def port_refusal(self, host: str, port: int) -> str:
        """Why not, or "". It needs no lookup, so a refused name never reaches a name server."""
        if self.hosts is not None:
            return "" if (host, port) in self.hosts else "it isn't in the league's build_hosts"
        return "" if port == HTTPS_PORT else f"builds reach only port {HTTPS_PORT}"

    def address_refusal(self, address: Address, own: Collection[Address]) -> str:
        """Why not, or "". Private addresses pass, because a package mirror often has one."""
        if self.hosts is not None:
            return ""
        address = _plain(address)
        if address.is_loopback or address.is_unspecified or address in _THIS_NETWORK or address in map(_plain, own):
            return "that address is the league's own"
        if address.is_link_local or address.is_multicast or address.is_reserved:
            return "that address is link-local, multicast or reserved"
        return ""


def read_build_hosts(value: object) -> tuple[tuple[str, int], ...]:
    """For league.toml. An item with no port means 443."""
    advice = 'it must be a list of hosts with their ports, as in ["mirror.example.org:443", "10.0.0.5:8080"].'
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError(advice)
    try:
        return tuple(host_and_port(str(item).strip()) for item in items)
    except ValueError:
        raise ValueError(advice) from None


def host_and_port(text: str) -> tuple[str, int]:
    """From HOST, HOST:PORT or a URL, with each host spelled one way. Raises ValueError."""
    parts = urlsplit(text if "://" in text else f"//{text}")
    host = (parts.hostname or "").removesuffix(".").encode("idna").decode()
    if ":" in host:
        host = str(ip_address(host))
    elif not _HOST_NAME.fullmatch(host):
        raise ValueError(text)
    if parts.port == 0 or parts.scheme not in ("", "http", "https") or (not parts.scheme and parts.netloc != text):
        raise ValueError(text)
    return host, parts.port or (80 if parts.scheme == "http" else HTTPS_PORT)


def _plain(address: Address) -> Address:
    """Without its zone, and as IPv4 if it only wraps such an address."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or IPv6Address(address.packed)
