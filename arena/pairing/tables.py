"""Which bots sit down together. Bots are known here by their places in the list."""

import math
from collections.abc import Iterable
from itertools import combinations

Table = tuple[int, ...]  # Places, ascending.
MOST_TABLES = 1_000_000  # In one round.


def all_tables(bots: int, sides: int, gauntlet: int | None = None) -> list[Table]:
    if gauntlet is None:
        tables = list(combinations(range(bots), sides))
    else:
        others = [place for place in range(bots) if place != gauntlet]
        tables = [tuple(sorted((gauntlet, *rest))) for rest in combinations(others, sides - 1)]
    return in_order(tables)


def in_order(tables: Iterable[Table]) -> list[Table]:
    """By last place first, so that a bot added at the end only adds tables at the end."""
    return sorted(tables, key=lambda table: table[::-1])


def fewest_tables(bots: int, sides: int) -> int:
    """How many it takes to link every bot to every other."""
    return math.ceil((bots - 1) / (sides - 1))
