"""What the pairings of many rounds share: numbering, a seed for each round, and a budget."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from arena.pairing.interface import Pairing
from arena.pairing.round import Round, derived_seed
from arena.pairing.tables import Table


@dataclass(frozen=True)
class SeriesTerms:
    """All that it takes, beside the stored rounds, to carry on after an interruption."""

    pairing: str  # round-robin, adaptive, knockout or extension
    seed: str  # Never published.
    first_round: int = 1
    afresh: bool = True
    deals: int | None = None
    top: int | None = None
    most_matches: int | None = None
    most_seconds: float | None = None
    seconds_played: float = 0.0

    @property
    def has_budget(self) -> bool:
        return self.most_matches is not None or self.most_seconds is not None


class SeriesStart(NamedTuple):
    terms: SeriesTerms
    model: Round  # Gives every round its field, limits and sandbox, and whether it is rated.
    stored: Sequence[Round]  # All of the event's, of which the last may be unfinished.
    sides: int
    clock: Callable[[], float] = lambda: 0.0  # Seconds of play in this series.


class Series(Pairing):
    def __init__(self, start: SeriesStart) -> None:
        self.terms, self.model, stored, self.sides, self._clock = start
        self.rounds = [plan for plan in stored if plan.number >= self.terms.first_round]
        self.matches_planned = sum(len(plan.matches) for plan in self.rounds)
        self._last = stored[-1] if stored else None
        self._resumed = self.rounds[-1:]

    @abstractmethod
    def choose(self) -> Round | None:
        """The next round, made with `new_round`. Every earlier one is complete."""

    def next_round(self) -> Round | None:
        if self._resumed:
            return self._resumed.pop()
        if plan := self.choose():
            self.rounds.append(plan)
            self.matches_planned += len(plan.matches)
            self._last = plan
        return plan

    def resume(self, plan: Round) -> None:
        """The last round has been stored, and is to be given again."""
        self.update_round(plan)
        self._resumed = [plan]

    def update_round(self, plan: Round) -> None:
        self.rounds[-1] = self._last = plan

    def new_round(self, tables: Sequence[Table], deals: int, pairing: str) -> Round:
        return replace(
            self.model,
            seed=derived_seed(self.terms.seed, self.next_number),
            number=self.next_number,
            first_deal=self._last.next_deal if self._last else 0,
            tables=tuple(tables),
            deals=deals,
            pairing=pairing,
            afresh=self.terms.afresh and not any(plan.rated for plan in self.rounds),
        )

    @property
    def next_number(self) -> int:
        return self._last.number + 1 if self._last else 1

    def matches_left(self) -> float:
        return math.inf if self.terms.most_matches is None else self.terms.most_matches - self.matches_planned

    def matches_in_time_left(self) -> float | None:
        """At the pace so far. None while that is unknown."""
        if self.terms.most_seconds is None:
            return math.inf
        seconds = self._clock()
        return (self.terms.most_seconds - seconds) * self.matches_planned / max(seconds, 1e-6) if self.rounds else None

    def progress(self, plan: Round, played: int) -> tuple[int, int | None]:
        done, total = self.matches_planned - len(plan.matches) + played, self.terms.most_matches
        if self.terms.most_seconds is not None and done:
            in_time = max(self.matches_planned, round(done * self.terms.most_seconds / max(self._clock(), 1e-6)))
            total = min(total or in_time, in_time)
        return done, total
