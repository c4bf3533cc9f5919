"""Totals are sums that hold all that the standings need from any number of matches. New matches are simply added."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.dominoes.records import BENCHED
from arena.results.outcomes import Outcomes
from arena.results.scale import Floats, Integers, score_against

_MATCHES_AT_ONCE = 50_000  # This bounds the memory that summing takes.


@dataclass(frozen=True)
class TableTotals:
    """A row sums the deals that share the first two fields. Columns follow the row's `bots`."""

    bots: Integers  # The ids are in ascending order.
    seatings: Integers  # Each deal has this many of its matches here.
    deals: Floats
    faultless: Floats  # This counts the matches that nobody forfeited.
    above: Floats  # This counts how often one column ranked above another, with level ranks counting half.
    products: Floats  # This sums the products of two columns' pairwise wins in a deal.
    wins: Floats  # This counts the matches in which the bot ranked first and didn't forfeit.
    faults: Floats
    leads: Floats  # This sums the bot's score less each other side's, in faultless matches.
    moves: Floats
    total_ms: Floats
    worst_ms: Floats

    @property
    def sides(self) -> int:
        return int(self.bots.shape[1])

    @property
    def matches(self) -> Floats:
        return self.deals * self.seatings

    def plus(self, *others: "TableTotals") -> "TableTotals":
        return _merged(TableTotals(*map(np.concatenate, zip(*map(_columns, (self, *others)), strict=True))))

    def where(self, kept: NDArray[np.bool_]) -> "TableTotals":
        return self if kept.all() else TableTotals(*(column[kept] for column in _columns(self)))

    def among(self, field: Sequence[int]) -> "TableTotals":
        """Return only the tables of these bots, and renumber the bots by their places in `field`."""
        places = np.zeros(max(field, default=0) + 1, np.int64)
        places[list(field)] = np.arange(len(field))
        return self.where(np.asarray(np.isin(self.bots, field).all(axis=1))).renumbered(places)

    def renumbered(self, numbers: Integers) -> "TableTotals":
        return replace(self, bots=numbers[self.bots])

    def by_bot(self, size: int, values: NDArray[Any]) -> Floats:
        return np.bincount(self.bots.ravel(), np.broadcast_to(values, self.bots.shape).ravel(), size).astype(float)

    def pairwise(self, size: int, values: Floats) -> Floats:
        cells = self.bots[:, :, None] * size + self.bots[:, None, :]
        return np.bincount(cells.ravel(), values.ravel(), size * size).astype(float).reshape(size, size)


def totals_of(outcomes: Outcomes) -> TableTotals:
    """Sum the outcomes. A deal counts as one observation only if its matches are summed in one call."""
    edges = np.searchsorted(outcomes.deal, outcomes.deal[_MATCHES_AT_ONCE::_MATCHES_AT_ONCE])
    first, *rest = map(_sum_by_table, np.split(outcomes.sides, edges), np.split(outcomes.deal, edges))
    return first.plus(*rest) if rest else first


def _sum_by_table(sides: NDArray[np.void], deal: Integers) -> TableTotals:
    sides = np.take_along_axis(sides, np.argsort(sides["bot"], axis=1), axis=1)
    count, ranks, scores = sides.shape[1], sides["rank"], sides["score"].astype(float)
    faultless = np.asarray(~sides["fault"].any(axis=1))
    # Where benching begins within a deal, the matches before it and after it are separate observations.
    first, over_deal = _grouping(np.column_stack([deal, (sides["fault"] == BENCHED).any(axis=1)]))
    above = over_deal(np.add, score_against(ranks[:, :, None], ranks[:, None, :]) * (1 - np.eye(count)))
    wins = above.sum(axis=2)
    return _merged(
        TableTotals(
            bots=sides["bot"][first].astype(np.int64),
            seatings=over_deal(np.add, np.ones(len(deal))).astype(np.int64),
            deals=np.ones(len(first)),
            faultless=over_deal(np.add, faultless),
            above=above,
            products=wins[:, :, None] * wins[:, None, :],
            wins=over_deal(np.add, (ranks == 1) & (sides["fault"] == 0)),
            faults=over_deal(np.add, sides["fault"] > 0),
            leads=over_deal(np.add, (count * scores - scores.sum(axis=1, keepdims=True)) * faultless[:, None]),
            moves=over_deal(np.add, sides["moves"]),
            total_ms=over_deal(np.add, sides["total_ms"]),
            worst_ms=over_deal(np.maximum, sides["worst_ms"]),
        )
    )


def _merged(totals: TableTotals) -> TableTotals:
    first, over_table = _grouping(np.column_stack([totals.bots, totals.seatings]))
    sums = {
        name: over_table(np.maximum if name == "worst_ms" else np.add, column)
        for name, column in vars(totals).items()
        if name not in ("bots", "seatings")
    }
    return TableTotals(totals.bots[first], totals.seatings[first], **sums)


def _grouping(keys: Integers) -> tuple[Integers, Callable[[np.ufunc, NDArray[Any]], Floats]]:
    """Return one row from each group of equal keys, and a function that reduces a column over the groups."""
    order = np.lexsort(keys.T)
    starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
    return order[starts], lambda reduce, column: reduce.reduceat(column[order].astype(float, copy=False), starts)


def _columns(totals: TableTotals) -> list[NDArray[Any]]:
    return [getattr(totals, field.name) for field in fields(totals)]
