"""Short rounds, whose tables come from the ratings so far. docs/pairing.md has the method and its figures."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from arena.errors import InputError
from arena.pairing.round import Round, derived_seed
from arena.pairing.series import Series, SeriesStart
from arena.pairing.table_choice import TableChooser
from arena.ratings.totals import RunningTotals
from arena.records.outcomes import outcomes_of
from arena.records.stored import Record

_FEWEST_DEALS, _MOST_DEALS = 16, 2000  # In a round.
_GROWTH = 16  # A round adds at most a sixteenth to the deals so far.
_DEEPEST = 16  # Deals for each listing of a table.


class Adaptive(Series):
    def __init__(
        self, start: SeriesStart, totals: RunningTotals, absent: Collection[int] = (), most_deals: int = _MOST_DEALS
    ) -> None:
        """It adds to `totals`, which holds the matches that count so far. `absent` bots are rated, but can't play."""
        super().__init__(start)
        self.absent = set(absent)
        self._totals = totals
        self._most_deals = min(most_deals, _MOST_DEALS)
        self._new: list[Record] = []

    def add_matches(self, records: Sequence[Record]) -> None:
        self._new += records

    def update_round(self, plan: Round) -> None:
        super().update_round(plan)
        self.absent.update(plan.withdrawn)

    def choose(self) -> Round | None:
        self._totals.add(outcomes_of([self._new], self.sides))
        self._new = []
        field = self.model.field
        present = np.array([bot not in self.absent for bot in field])
        if present.sum() < self.sides:
            return None
        dice = np.random.default_rng(int(derived_seed(self.terms.seed, -self.next_number), 16))
        tables = self._totals.whole_deals.among(field)
        chooser = TableChooser(tables, present, self.terms.top, dice)
        if chooser.is_settled() and not self.terms.has_budget:
            return None
        wanted = max(_FEWEST_DEALS, len(field), min(tables.deals.sum() / _GROWTH, chooser.deals_worth_planning()))
        in_time = self.matches_in_time_left()
        if in_time is None:
            in_time = float(present.sum())  # One deal each, to measure the pace.
        elif in_time > 4 * _FEWEST_DEALS:
            in_time /= 2  # The pace may change.
        if not (deals := int(max(0, min(wanted, self._most_deals, min(self.matches_left(), in_time) / self.sides)))):
            if not self.rounds:
                raise InputError(f"One deal takes {self.sides} matches, so --matches must be at least that.")
            return None
        depth = min(_DEEPEST, math.ceil(deals / (4 * len(field))))
        return self.new_round(sorted(chooser.choose(deals // depth, depth)), depth, "adaptive")
