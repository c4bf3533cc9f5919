"""The published results at one moment, and the questions that pages ask of them."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.pairing.round import counted_rounds
from arena.ratings.standings import Leaderboard, Standing
from arena.records.outcomes import Outcomes
from arena.render.site.entrants import Entrant, list_entrants
from arena.render.site.history import RatingHistory
from arena.render.site.selecting import with_any, within
from arena.storage.comparisons import read_result
from arena.storage.export import Exporter
from arena.storage.history import Act
from arena.storage.schedule_file import public_history
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store


class Finish(NamedTuple):
    """How one side came out of a match."""

    bot: str
    score: int
    rank: int
    forfeited: bool


class Results:
    """It never changes, so threads may share it. `snapshot` holds whole deals only."""

    def __init__(self, store: Store, snapshot: Snapshot, board: Leaderboard, history: RatingHistory) -> None:
        self.store, self.snapshot, self.board, self.history = store, snapshot, board, history
        self.counted_rounds = counted_rounds(snapshot.rounds)
        self._round_edges = np.array([(p.matches.start, p.matches.stop) for p in self.counted_rounds], int).ravel()
        self._faults = sum(standing.faults for standing in board.standings)
        self.field = snapshot.field
        self.entrants = list_entrants(snapshot, board)
        self.comparison = read_result(store) if snapshot.info.kind == "comparison" and board.complete else None
        self.exporter = Exporter(board.rules, snapshot.league, snapshot.entries, snapshot.rounds, public=True)
        self._last_counted: tuple[int, Outcomes] | None = None

    @classmethod
    def read(cls, store: Store) -> "Results":
        snapshot = Snapshot.take(store).whole_deals()
        return cls(store, snapshot, snapshot.leaderboard(), RatingHistory().extended(snapshot))

    @cached_property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.board.standings if standing.rated and not standing.benchmark]

    @cached_property
    def public_acts(self) -> list[Act]:
        return list(public_history(self.snapshot))

    def entrant_of(self, bot: int) -> Entrant:
        return self.entrants[self.snapshot.entries[bot].bot.name]

    def has_match(self, match: int) -> bool:
        numbers = self.snapshot.outcomes.match
        return bool(len(numbers) and 0 <= match <= numbers[-1] and numbers[np.searchsorted(numbers, match)] == match)

    def counts(self, match: int) -> bool:
        """Whether the standings come from it."""
        return bool(self._counting(within(self.snapshot.outcomes, range(match, match + 1))).any())

    def _counting(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        in_a_round = np.searchsorted(self._round_edges, outcomes.match, side="right") % 2 == 1
        return np.asarray(in_a_round & np.isin(outcomes.sides["bot"], self.field).all(axis=1))

    def played_by(self, bots: Collection[int]) -> Outcomes:
        return with_any(self.snapshot.outcomes, bots)

    def counted_for(self, bot: int) -> Outcomes:
        """Its matches that the standings come from. The last answer is kept, since its pairs are published together."""
        last = self._last_counted
        if last is None or last[0] != bot:
            own = self.played_by([bot])
            last = self._last_counted = bot, own.where(self._counting(own))
        return last[1]

    def between(self, one: Entrant, other: Entrant) -> Outcomes:
        return with_any(self.counted_for(one.id), [other.id])

    def has_margin(self, standing: Standing) -> bool:
        """Only a match that nobody forfeited has one."""
        if standing.margin or standing.matches > self._faults:
            return True
        if standing.matches == standing.faults:
            return False
        return not self.counted_for(self.entrants[standing.bot].id).sides["fault"].any(axis=1).all()

    def finishes(self, matches: list[int]) -> list[list[Finish]]:
        """For each match, best first."""
        outcomes, entries = self.snapshot.outcomes, self.snapshot.entries
        return [
            [Finish(entries[bot].bot.name, score, rank, fault > 0) for bot, score, rank, fault, *_ in ordered]
            for sides in outcomes.sides[np.searchsorted(outcomes.match, matches)].tolist()
            for ordered in [sorted(sides, key=lambda side: side[2])]
        ]
