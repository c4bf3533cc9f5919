"""A store at one moment, so that everything made from it agrees while a run goes on."""

from dataclasses import dataclass, replace

import numpy as np

from arena.dominoes import Rules
from arena.results.outcomes import Outcomes, load_outcomes
from arena.results.standings import Leaderboard, counted_matches, counted_rounds, rank
from arena.results.store import Entry, Store
from arena.schedule.round import Round


@dataclass(frozen=True)
class Snapshot:
    name: str
    league: bool
    rules: Rules
    rounds: list[Round]
    entries: list[Entry]
    outcomes: Outcomes

    @classmethod
    def take(cls, store: Store) -> "Snapshot":
        # A match is stored after its round, and a round after its bots, so this order leaves nothing unexplained.
        outcomes, rounds, entries = load_outcomes(store), store.rounds(), store.entries()
        return cls(store.name, store.kind == "league", store.rules, rounds, entries, outcomes)

    def whole_deals(self) -> "Snapshot":
        """Without the deals that still have a seating to play, whose tiles must stay secret."""
        _, deal_of, seatings = np.unique(self.outcomes.deal, return_inverse=True, return_counts=True)
        return replace(self, outcomes=self.outcomes.where(seatings[deal_of] == self.rules.sides))

    def after(self, rounds: int) -> "Snapshot":
        """With only that many rounds."""
        return replace(self, rounds=self.rounds[:rounds])

    def played(self, plan: Round) -> int:
        first, end = np.searchsorted(self.outcomes.match, [plan.matches.start, plan.matches.stop])
        return int(end - first)

    def is_complete(self, plan: Round) -> bool:
        return self.played(plan) == len(plan.matches)

    @property
    def field(self) -> list[int]:
        """The ids of the bots in the standings."""
        return [bot for bot in self.rounds[-1].field if not self.entries[bot].withdrawn] if self.rounds else []

    def counted(self) -> Outcomes:
        return counted_matches(self.outcomes, self.rounds, self.field)

    def leaderboard(self) -> Leaderboard:
        counted = self.counted()
        standings, meetings = rank(counted, self.field, self.entries)
        complete = bool(self.rounds) and self.is_complete(self.rounds[-1])
        exposed = self.league and not all(plan.sandbox for plan in counted_rounds(self.rounds))
        return Leaderboard(self.name, self.rules, len(counted.match), complete, standings, meetings, exposed)


def load_leaderboard(store: Store) -> Leaderboard:
    return Snapshot.take(store).leaderboard()
