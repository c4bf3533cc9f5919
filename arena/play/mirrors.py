"""A build may reach a package registry at any address, since a school's mirror often has a private one.

The organiser names a mirror in a tool's usual variable. A network may also give a registry's own name a private
address, so the tools are asked which registries they use, and whatever answers at those addresses counts as a mirror.
"""

import contextlib
import re
import subprocess
from collections.abc import Iterator, Mapping
from functools import cache

MIRROR_VARIABLES = ("GOPROXY", "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "NPM_CONFIG_REGISTRY")
_URL = re.compile(r"(https?)://(?:[^\s/@]*@)?(\[[\w:]+\]|[\w.-]+)(?::(\d{1,5}))?(\S*)")
_ASKING_SECONDS = 20


def own_mirrors(variables: Mapping[str, str]) -> list[tuple[str, int]]:
    """Return the host and port of each mirror that the organiser's variables name."""
    return [place for name in MIRROR_VARIABLES for url in variables.get(name, "").split(",") for place in _places(url)]


def usual_registries() -> Iterator[tuple[str, int]]:
    """Yield the registries that the installed tools use. Each tool is asked only when its turn comes."""
    from uv import find_uv_bin

    yield from _places(_answer(find_uv_bin(), "pip", "install", "--help"), path="/simple")
    yield from _places(_answer("go", "env", "GOPROXY"))
    yield from _places(_answer("npm", "config", "get", "registry"))


def _places(text: str, path: str = "") -> list[tuple[str, int]]:
    return [
        (host.strip("[]").lower(), int(port or (443 if scheme == "https" else 80)))
        for scheme, host, port, rest in _URL.findall(text)
        if rest.startswith(path)
    ]


@cache
def _answer(*command: str) -> str:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):  # The tool needn't be installed.
        return subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_ASKING_SECONDS
        ).stdout
    return ""
