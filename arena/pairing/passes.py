"""A round robin with a budget. It goes in passes, each a round, so that it can stop with every table equally deep."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from arena.errors import InputError
from arena.pairing.round import Round
from arena.pairing.series import Series, SeriesStart
from arena.pairing.tables import Table
from arena.text import counted

_GROWTH = 8  # A pass adds at most an eighth to a table's depth, so standings in mid-pass are nearly balanced.
_FEWEST_MATCHES = 64  # In a pass, so that the wait for its last match is a small part of it.


class RoundRobinPasses(Series):
    """Tables that are behind, such as a newcomer's, catch up first."""

    def __init__(self, start: SeriesStart, tables: Sequence[Table], played: Iterable[Round]) -> None:
        """`played` are the stored rounds that count."""
        super().__init__(start)
        field = start.model.field
        depths = table_depths(played)
        self._depths = {
            table: depths[frozenset(field[place] for place in table)] for table in _spread(tables, len(field))
        }
        lacking = (max(0, (self.terms.deals or 0) - depth) for depth in self._depths.values())
        self._matches_to_cap = self.terms.deals and self.matches_planned + self.sides * sum(lacking)

    def choose(self) -> Round | None:
        depth, *deeper = sorted(set(self._depths.values()))
        tables = [table for table in self._depths if self._depths[table] == depth]
        size = len(tables) * self.sides
        wanted = max(depth // _GROWTH, math.ceil(_FEWEST_MATCHES / size))
        wanted = min([wanted, *(limit - depth for limit in (*deeper[:1], self.terms.deals) if limit is not None)])
        in_time = self.matches_in_time_left()
        # Half of the time left at most, since the pace may change. A last pass that mostly fits is played.
        deals = min(wanted, 1 if in_time is None else max(in_time / size / 2, float(in_time / size >= 0.5)))
        if (deals := int(min(deals, self.matches_left() / size))) < 1:
            if wanted > 0 and not self.rounds:
                raise InputError(
                    f"One deal at each of {counted(len(tables), 'table')} takes {size:,} matches, which is more than "
                    f"--matches {self.terms.most_matches:,}. Raise it, or use --pairing adaptive."
                )
            return None
        self._depths.update(dict.fromkeys(tables, depth + deals))
        return self.new_round(tables, deals, "pass")

    def progress(self, plan: Round, played: int) -> tuple[int, int | None]:
        done, total = super().progress(plan, played)
        return done, min(filter(None, (total, self._matches_to_cap)), default=None)


def table_depths(rounds: Iterable[Round]) -> Counter[frozenset[int]]:
    """How many deals each set of bots has been given, by their ids."""
    depths: Counter[frozenset[int]] = Counter()
    for plan in rounds:
        for at, table in enumerate(plan.tables):
            if at not in plan.skipped:
                depths[frozenset(plan.field[place] for place in table)] += plan.deals
    return depths


def _spread(tables: Sequence[Table], bots: int) -> list[Table]:
    """In an order that brings every bot round about equally often."""
    return sorted(tables, key=lambda table: sum(table) % bots)
