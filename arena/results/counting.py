"""This module says which matches count in the standings. It does no I/O.

A match counts if its round does, and if its bots haven't started afresh since. On a ladder, whose limits may change, it
must also be one that today's limits would have allowed. A deal's matches count together or not at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from arena.dominoes.limits import Limits
from arena.results.outcomes import Outcomes
from arena.results.rounds import Round


@dataclass(frozen=True)
class Counting:
    spans: list[tuple[range, Limits]]  # These are the matches of the rounds that count, with the limits that they had.
    limits: Limits | None  # These are today's limits, where those can change.
    counts_from: dict[int, int]  # Each of these bots has started afresh, at the match with this number.

    @classmethod
    def of(cls, rounds: Sequence[Round], limits: Limits | None, counts_from: Sequence[int]) -> "Counting":
        """Take the rounds that count, and each bot's first match that may. Neighbouring rounds make one span."""
        runs: list[list[Round]] = []
        for round in rounds:
            last = runs[-1][1] if runs else None
            if (
                last
                and last.number + 1 == round.number
                and (last.limits is round.limits or last.limits == round.limits)
            ):
                runs[-1][1] = round
            else:
                runs.append([round, round])
        spans = [(range(first.matches.start, last.matches.stop), first.limits) for first, last in runs]
        return cls(spans, limits, {bot: match for bot, match in enumerate(counts_from) if match})

    def counts(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        """Say for each match whether it counts."""
        counting = np.zeros(len(outcomes.match), bool)
        for span, limits in self.spans:
            rows = slice(*np.searchsorted(outcomes.match, [span.start, span.stop]))
            counting[rows] = self.has_todays(limits) or self._allowed_today(outcomes.within(span), limits)
        if self.counts_from and len(outcomes.match):
            bots = outcomes.sides["bot"]
            firsts = np.zeros(max(*self.counts_from, int(bots.max())) + 1, np.int64)
            firsts[list(self.counts_from)] = list(self.counts_from.values())
            counting &= outcomes.match >= firsts[bots].max(axis=1)
        return counting

    def kept(self, outcomes: Outcomes) -> Outcomes:
        return outcomes.where(self.counts(outcomes))

    def has_todays(self, limits: Limits) -> bool:
        """Say whether these limits are today's, in all that bears on a match."""
        return self.limits is None or replace(limits, build_ms=self.limits.build_ms) == self.limits

    def agrees_with(self, earlier: "Counting") -> bool:
        """Say whether each match that the earlier one had to judge is judged in the same way."""
        if (self.limits, self.counts_from) != (earlier.limits, earlier.counts_from) or not earlier.spans:
            return False
        end = earlier.spans[-1][0].stop
        return earlier.spans == [
            (range(s.start, min(s.stop, end)), limits) for s, limits in self.spans if s.start < end
        ]

    def _allowed_today(self, outcomes: Outcomes, then: Limits) -> NDArray[np.bool_] | bool:
        """Judge matches that had other limits. A forfeit may have been the limits' doing, so it never counts."""
        today = self.limits
        assert today
        if today.memory_mb < then.memory_mb or today.start_ms < then.start_ms:
            return False  # No record says how much of either a bot used.
        spoiled = outcomes.sides["fault"] > 0
        if today.move_ms < then.move_ms or today.bank_ms < then.bank_ms:
            spoiled |= outcomes.sides["worst_ms"] > today.move_ms
        return np.asarray(~np.isin(outcomes.deal, outcomes.deal[spoiled.any(axis=1)]))
