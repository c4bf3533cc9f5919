"""Which bots sit down together. Bots are known here by their places in the list."""

from itertools import combinations

Table = tuple[int, ...]  # Places, ascending.


def all_tables(bots: int, sides: int, gauntlet: int | None = None) -> list[Table]:
    """Ordered by last place first, so that a bot added at the end only adds tables at the end."""
    if gauntlet is None:
        tables = list(combinations(range(bots), sides))
    else:
        others = [place for place in range(bots) if place != gauntlet]
        tables = [tuple(sorted((gauntlet, *rest))) for rest in combinations(others, sides - 1)]
    return sorted(tables, key=lambda table: table[::-1])
