"""How a budget of deals is spent, and how candidates are scored."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from arena.errors import InputError
from arena.records.stored import Side
from arena.storage.tunings import Search
from arena.workbench.tuning.optimiser import population_for

_CLOSE = 0.25  # Of the target: the margin within which a result counts as partly luck.


def line_ups(opponents: Sequence[int], sides: int) -> list[tuple[int, ...]]:
    """The groups that each candidate meets, in which every opponent comes equally often."""
    starts = range(len(opponents) if len(opponents) >= sides else 1)
    return [tuple(opponents[(start + step) % len(opponents)] for step in range(sides - 1)) for start in starts]


def tables_in_generation(search: Search, sides: int) -> int:
    return population_for(len(search.ranges)) * len(line_ups(search.opponents, sides))


def generation_depths(search: Search, sides: int) -> list[int]:
    """The deals at each table, by generation. A larger budget buys both more generations and deeper ones."""
    tables = tables_in_generation(search, sides)
    if not (depth := search.deals // tables):
        raise InputError(f"--deals {search.deals} is too few: one generation needs {tables}, and a search thousands.")
    count = round(math.sqrt(0.9 * depth))
    return [end - start for start, end in pairwise(depth * step // count for step in range(count + 1))]


def candidate_scores(matches: Iterable[Sequence[Side]], candidates: Sequence[int], target: int) -> list[float]:
    """Wins, with a narrow one counting for less. That is less noisy than wins alone, and truer than points."""
    totals = dict.fromkeys(candidates, 0.0)
    for sides in matches:
        for own in (side for side in sides if side.bot in totals):
            totals[own.bot] += sum(_result(own, other, target) for other in sides if other is not own)
    return list(totals.values())


def _result(own: Side, other: Side, target: int) -> float:
    if own.fault or other.fault:
        return -1.0 if own.fault else 1.0
    return math.tanh((own.score - other.score) / (_CLOSE * target))
