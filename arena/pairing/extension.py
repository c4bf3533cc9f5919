"""More for a finished tournament: new tables to the depth of the old, and then more deals at them all."""

from collections.abc import Sequence
from math import comb

from arena.pairing.round import Round
from arena.pairing.series import Series, SeriesStart
from arena.pairing.tables import Table, all_tables, in_order


class Extension(Series):
    """The terms' `deals` are the extra ones. New bots come at the end of the field, so old tables keep their places."""

    def __init__(self, start: SeriesStart) -> None:
        super().__init__(start)
        self._earlier = [plan for plan in start.stored if plan.number < self.terms.first_round]
        self._old_tables = {table for plan in self._earlier for table in plan.tables}
        self._old_bots = len(self._earlier[-1].field)

    def choose(self) -> Round | None:
        has_newcomers = len(self.model.field) > self._old_bots
        if has_newcomers and not self.rounds:
            depth = sum(len(plan.tables) * plan.deals for plan in self._earlier) / len(self._old_tables)
            return self.new_round(self._new_tables(), max(1, round(depth)), "round-robin")
        if self.terms.deals and len(self.rounds) == has_newcomers:
            tables = self._old_tables.union(*(plan.tables for plan in self.rounds))
            return self.new_round(in_order(tables), self.terms.deals, "round-robin")
        return None

    def _new_tables(self) -> Sequence[Table]:
        """A round robin or a gauntlet stays one. Otherwise a newcomer gets as many tables as the others have."""
        bots, old, sides = len(self.model.field), self._old_bots, self.sides
        everywhere = set.intersection(*map(set, self._old_tables))
        if len(self._old_tables) == comb(old, sides):
            return [table for table in all_tables(bots, sides) if table[-1] >= old]
        if everywhere and len(self._old_tables) == comb(old - 1, sides - 1):
            return [table for table in all_tables(bots, sides, min(everywhere)) if table[-1] >= old]
        from arena.pairing.sampling import sample_tables  # It is slow to import.

        count = max(round(len(self._old_tables) * sides / old), 1)
        return [table for new in range(old, bots) for table in sample_tables(new + 1, sides, count, gauntlet=new)]
