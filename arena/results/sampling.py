"""`sample_tables` chooses an even sample of the tables, for a field too big to play them all."""

import math
import random
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from arena.results.rounds import Table, all_tables, fewest_tables, in_order

_MOST_SWAPS = 30_000
_PATIENCE = 3000  # This many swaps may be tried in a row for no gain.
_PARTNERS = 500  # This many tables are weighed for each swap.


def sample_tables(bots: int, sides: int, count: int, gauntlet: int | None = None) -> list[Table]:
    """Return `count` different tables that link every bot. Bots play equally often, give or take one table.

    The same arguments give the same tables.
    """
    if gauntlet is None:
        assert count >= fewest_tables(bots, sides)
        return in_order(_sample(bots, sides, count, linked=True))
    others = [place for place in range(bots) if place != gauntlet]
    guests = _sample(bots - 1, sides - 1, count, linked=False)
    return in_order(tuple(sorted([gauntlet, *(others[at] for at in table)])) for table in guests)


def _sample(bots: int, sides: int, count: int, linked: bool) -> set[Table]:
    unwanted = math.comb(bots, sides) - count
    if unwanted <= 0:
        return set(all_tables(bots, sides))
    if unwanted < count:
        # What an even sample leaves is even too, and with over half of the tables it links every bot.
        return set(all_tables(bots, sides)) - _sample(bots, sides, unwanted, linked=False)
    design = _Design(bots, sides, count)
    design.even_out_bots()
    design.even_out_pairs()
    if linked:
        design.link()
    return design.tables


class _Design:
    """A design starts at random, and improves by moving bots between tables. No two tables are ever the same."""

    def __init__(self, bots: int, sides: int, count: int) -> None:
        self._random = random.Random(0)
        self.tables: set[Table] = set()
        while len(self.tables) < count:
            order = self._random.sample(range(bots), bots)
            for at in range(min(bots // sides, count - len(self.tables))):
                self.tables.add(tuple(sorted(order[at * sides : (at + 1) * sides])))
        self._rows = np.array(sorted(self.tables))
        self._rows_of: list[set[int]] = [set() for _ in range(bots)]
        for row, table in enumerate(self._rows.tolist()):
            for bot in table:
                self._rows_of[bot].add(row)
        self._met = np.zeros((bots, bots), np.int32)
        for one, other in combinations(self._rows.T, 2):
            np.add.at(self._met, (one, other), 1)
        self._met += self._met.T

    def even_out_bots(self) -> None:
        loads = np.array([len(rows) for rows in self._rows_of])
        while np.ptp(loads) > 1:
            busy, idle = int(loads.argmax()), int(loads.argmin())
            # The busy bot has more tables, so the idle one can't already have a twin of each.
            self._seat(next(row for row in sorted(self._rows_of[busy]) if self._fits(row, busy, idle)), busy, idle)
            loads[[busy, idle]] += (-1, 1)

    def even_out_pairs(self) -> None:
        """Lower the sum of the squares of how often pairs meet. Swaps that leave it alone cross the plateaus."""
        last_gain = 0
        for tried, (row, bot) in enumerate(self._uneven_seats()):
            if tried == _MOST_SWAPS or tried - last_gain > _PATIENCE:
                return
            for cost, other_row, other in self._best_swaps(row, bot):
                if cost > 0:
                    break
                if self._swap(row, bot, other_row, other):
                    last_gain = tried if cost < 0 else last_gain
                    break

    def link(self) -> None:
        """Swap bots between groups that never meet. Their pairs are new, so evenness doesn't suffer."""
        groups, group_of = connected_components(self._met)
        while groups > 1:
            row, other_row = self._random.sample(range(len(self._rows)), 2)
            bot, other = (self._random.choice(self._rows[at].tolist()) for at in (row, other_row))
            if group_of[bot] != group_of[other] and self._swap(row, bot, other_row, other):
                groups, group_of = connected_components(self._met)

    def _uneven_seats(self) -> Iterator[tuple[int, int]]:
        """Yield rows and bots to move, for as long as some pair meets too often or too seldom."""
        met = self._met
        mean = met.sum() / (met.size - len(met))
        least, most = math.floor(mean), math.ceil(mean)
        while pairs := np.argwhere(((met < least) | (met > most)) & ~np.eye(len(met), dtype=bool)).tolist():
            self._random.shuffle(pairs)
            for bot, other in pairs:
                if met[bot, other] > most:
                    yield self._random.choice(list(self._rows_of[bot] & self._rows_of[other])), bot
                elif met[bot, other] < least:
                    yield self._random.choice(list(self._rows_of[bot])), bot

    def _best_swaps(self, row: int, bot: int) -> Iterator[tuple[int, int, int]]:
        """Yield swaps, best first. Each is half the change in the sum of squares, the other row and that row's bot."""
        first = self._random.randrange(len(self._rows))
        rows = np.arange(first, first + min(_PARTNERS, len(self._rows))) % len(self._rows)
        others, met = self._rows[rows], self._met
        sides = others.shape[1]
        mates = self._rows[row][self._rows[row] != bot]
        is_mate = np.zeros(len(met), bool)
        is_mate[mates] = True
        shared = is_mate[others]
        # Count the meetings that the swap adds to, less those it takes from. A bot at both tables sees no change.
        here = met[mates].sum(axis=0)[others] - met[bot, mates].sum()
        there: NDArray[np.int64] = met[bot][others].sum(axis=1, keepdims=True) - met[bot][others]
        there -= met[others[:, :, None], others[:, None, :]].sum(axis=2)
        costs = here + there + 2 * (sides - 1 - shared.sum(axis=1, keepdims=True))
        costs[shared | (others == bot).any(axis=1, keepdims=True)] = 1
        for at in np.argsort(costs, axis=None, kind="stable")[:20].tolist():
            yield int(costs.flat[at]), int(rows[at // sides]), int(others.flat[at])

    def _swap(self, row: int, bot: int, other_row: int, other: int) -> bool:
        possible = self._fits(row, bot, other) and self._fits(other_row, other, bot)
        if possible:
            self._seat(row, bot, other)
            self._seat(other_row, other, bot)
        return possible

    def _fits(self, row: int, leaving: int, joining: int) -> bool:
        return row not in self._rows_of[joining] and self._changed(row, leaving, joining) not in self.tables

    def _changed(self, row: int, leaving: int, joining: int) -> Table:
        return tuple(sorted(joining if bot == leaving else bot for bot in self._rows[row].tolist()))

    def _seat(self, row: int, leaving: int, joining: int) -> None:
        table = self._changed(row, leaving, joining)
        self.tables.remove(tuple(self._rows[row].tolist()))
        self.tables.add(table)
        self._rows[row] = table
        self._rows_of[leaving].remove(row)
        self._rows_of[joining].add(row)
        for mate in set(table) - {joining}:
            for bot, change in ((leaving, -1), (joining, 1)):
                self._met[bot, mate] += change
                self._met[mate, bot] += change
