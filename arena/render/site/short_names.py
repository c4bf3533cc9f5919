"""Names for narrow places, which can still be told apart."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

WIDTH = 22
_START = 7


def short_names(names: Sequence[str], width: int = WIDTH) -> dict[str, str]:
    """A long name keeps its start and its end. Those that then look alike show where they differ instead."""
    short = {name: name if len(name) <= width else _cut(name, width) for name in names}
    for group in _alike(short):
        for name in group:
            at = max(_first_difference(name, other) for other in group if other != name)
            start = max(name.rfind(" ", 0, at) + 1, at - 4, _START)
            rest, room = name[start:], width - _START - 1
            rest = rest if len(rest) <= room else f"{rest[: room - 1].rstrip()}…"
            short[name] = name if len(name) <= width else f"{name[:_START].rstrip()}…{rest}"
    return short | {name: name for group in _alike(short) for name in group}


def _cut(name: str, width: int) -> str:
    end = (width - 1) // 2
    return f"{name[: width - 1 - end].rstrip()}…{name[-end:].lstrip()}"


def _first_difference(one: str, other: str) -> int:
    return next(at for at, (a, b) in enumerate(zip_longest(one, other)) if a != b)


def _alike(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, shown in short.items():
        groups[shown].append(name)
    return [group for group in groups.values() if len(group) > 1]
