"""Where the server listens, and where its visitors think it is."""

import ipaddress
import re
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from arena.errors import InputError

_URL = re.compile(r"(https?)://([\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?((?:/[\w.~%-]+)*)/*", re.ASCII | re.IGNORECASE)
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Address:
    host: str  # As a number.
    port: int
    public: str | None  # From --url, ending in a slash.

    @property
    def url(self) -> str:
        host = socket.gethostname() if ipaddress.ip_address(self.host).is_unspecified else self.host
        return self.public or f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"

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


def read_public_url(typed: str) -> str:
    """In the form that a browser would give it."""
    found = _URL.fullmatch(typed.strip())
    if not found or int(found[3] or 0) > 65535:
        raise InputError(f"--url can't be {typed!r}: write it as https://example.org or https://example.org/contest.")
    scheme, host, port, path = found[1].lower(), found[2].lower(), found[3], found[4]
    return f"{scheme}://{host}{f':{int(port)}' if port and int(port) != _USUAL_PORTS[scheme] else ''}{path}/"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def network_of(host: str) -> str:
    """What counts as one visitor's address. With IPv6, anyone has a whole /64."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.ip_network((int(address), 64), strict=False))
    return host
