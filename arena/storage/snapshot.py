"""A store at one moment, with every outcome, so that all that is made from it agrees while a run goes on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from arena.pairing.bracket import Tie, knockout_ties
from arena.pairing.round import Round, counted_rounds
from arena.ratings.standings import RATING_METHOD, Leaderboard
from arena.ratings.totals import totals_of
from arena.records.outcomes import Outcomes
from arena.storage.entries import Entry
from arena.storage.history import Act, read_history
from arena.storage.leaderboard import in_rounds, make_leaderboard, ranked_field
from arena.storage.rows import EventInfo
from arena.storage.store import Store


@dataclass(frozen=True)
class Snapshot:
    info: EventInfo
    rounds: list[Round]
    entries: list[Entry]
    outcomes: Outcomes
    history: Sequence[Act] = ()
    more_to_come: bool = False  # Whether its pairing has rounds still to choose.

    @classmethod
    def take(cls, store: Store) -> "Snapshot":
        info, more_to_come = store.info(), store.more_to_come()
        # A match is stored after its round, and a round after its bots, so this order leaves nothing unexplained.
        outcomes, rounds, entries = store.matches.outcomes(info.rules.sides), store.rounds(), store.entries()
        return cls(info, rounds, entries, outcomes, read_history(store), more_to_come)

    @property
    def league(self) -> bool:
        return self.info.kind == "league"

    def whole_deals(self) -> "Snapshot":
        """Without the deals that still have a seating to play, whose tiles must stay secret."""
        return replace(self, outcomes=self.outcomes.where(self.outcomes.in_whole_deal()))

    def after(self, rounds: int) -> "Snapshot":
        """With only that many rounds."""
        return replace(self, rounds=self.rounds[:rounds])

    def played(self, plan: Round) -> int:
        first, end = np.searchsorted(self.outcomes.match, [plan.matches.start, plan.matches.stop])
        return int(end - first)

    def is_complete(self, plan: Round) -> bool:
        """Whether it has nothing left to play."""
        return all(np.ptp(np.searchsorted(self.outcomes.match, [due.start, due.stop])) == len(due) for due in plan.due)

    @property
    def field(self) -> list[int]:
        """The ids of the bots in the standings."""
        return ranked_field(self.entries, counted_rounds(self.rounds))

    def counted(self) -> Outcomes:
        """The matches that the standings come from."""
        outcomes = in_rounds(self.outcomes, counted_rounds(self.rounds))
        return outcomes.where(np.asarray(np.isin(outcomes.sides["bot"], self.field).all(axis=1)))

    def ties(self) -> list[Tie]:
        """Of the last knockout, stage by stage."""
        return knockout_ties(self.rounds, self.outcomes)

    def leaderboard(self, rating_method: int = RATING_METHOD) -> Leaderboard:
        complete = bool(self.rounds) and self.is_complete(self.rounds[-1]) and not self.more_to_come
        totals = totals_of(self.counted())
        return make_leaderboard(self.info, self.entries, self.rounds, totals, self.ties(), complete, rating_method)
