"""`short_names` shortens names for narrow places, so that they can still be told apart."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len

SHORT_WIDTH = 22  # The width is counted in narrow letters.


def short_names(names: Sequence[str], width: int = SHORT_WIDTH) -> dict[str, str]:
    """Map each name to its short form.

    A long name keeps its start and its end. Names that then look alike show where they differ instead.
    """
    short = {name: _cut_around(name, len(name) - 1, width) for name in names}
    for group in _alike(short):
        for name in group:
            short[name] = _cut_around(
                name, max(_first_difference(name, other) for other in group if other != name), width
            )
    return short | {name: name for group in _alike(short) for name in group}


def _cut_around(name: str, keep: int, width: int) -> str:
    """Cut the name down to its start and the words that end with the character at `keep`."""
    if cell_len(name) <= width:
        return name
    half = width * len(name) // cell_len(name) // 2
    end = min(f"{name} ".find(" ", keep), keep + 3)
    if end <= 2 * half - 1:
        return f"{name[: 2 * half - 1].rstrip()}…"
    ellipsis = "…" if end < len(name) else ""
    first = end - half + len(ellipsis)
    space = name.find(" ", first - 1, keep)
    start = space + 1 if space >= 0 else first
    return f"{name[: half - 1].rstrip()}…{name[start:end]}{ellipsis}"


def _first_difference(one: str, other: str) -> int:
    return next(at for at, (a, b) in enumerate(zip_longest(one, other)) if a != b)


def _alike(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name, shown in short.items():
        groups[shown].append(name)
    return [group for group in groups.values() if len(group) > 1]
