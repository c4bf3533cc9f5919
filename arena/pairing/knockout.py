"""Winners go on to the next stage, until one is left. bracket.py says who wins a tie."""

from collections.abc import Sequence
from dataclasses import replace

from arena.errors import InputError
from arena.pairing.bracket import first_lineup, next_lineup, tables_of, ties_of
from arena.pairing.round import Round
from arena.pairing.series import Series, SeriesStart
from arena.records.outcomes import Outcomes, outcomes_of
from arena.records.stored import Record

_MOST_DEALS = 1_000_000_000


class Knockout(Series):
    """The model's field is in order of seeding. A budget is shared equally among the ties still to play."""

    def __init__(self, start: SeriesStart, outcomes: Outcomes) -> None:
        """`outcomes` are those of the series so far."""
        super().__init__(start)
        self._outcomes = outcomes
        self._new: list[Record] = []

    def add_matches(self, records: Sequence[Record]) -> None:
        self._new += records

    def choose(self) -> Round | None:
        self._outcomes, self._new = self._outcomes.joined(outcomes_of([self._new], self.sides)), []
        stages, lineup = [plan for plan in self.rounds if plan.stage], first_lineup(len(self.model.field))
        for plan in stages:
            lineup = next_lineup(lineup, ties_of(plan, self._outcomes))
        if len(lineup) == 1:
            return None
        tables, for_a_deal_each = tables_of(lineup), self.sides * (len(lineup) - lineup.count(None) - 1)
        if self.matches_left() < for_a_deal_each:
            raise InputError(f"A knockout of {len(self.model.field)} needs --matches {for_a_deal_each:,} or more.")
        in_time = self.matches_in_time_left()
        if in_time is None and self.matches_left() >= for_a_deal_each + self.sides * len(tables):
            return replace(
                self.new_round(tables, 1, "knockout"), rated=False, afresh=False
            )  # It only measures the pace.
        affordable = min(self.matches_left(), in_time or 0) / for_a_deal_each
        deals = max(1, int(min(affordable, self.terms.deals or _MOST_DEALS)))
        return replace(self.new_round(tables, deals, "knockout"), stage=len(stages) + 1)

    def progress(self, plan: Round, played: int) -> tuple[int, int | None]:
        done, total = super().progress(plan, played)
        return done, total or (len(self.model.field) - 1) * plan.deals * self.sides
