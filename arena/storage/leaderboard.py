"""A store's leaderboard, brought up to date from its new matches alone."""

from collections.abc import Sequence

import numpy as np

from arena.pairing.round import Round, counted_rounds
from arena.ratings.standings import Leaderboard, rank
from arena.ratings.totals import RunningTotals, TableTotals
from arena.records.outcomes import Outcomes
from arena.storage.rows import Entry, EventInfo
from arena.storage.store import Store


class LiveLeaderboard:
    """With `public`, a deal counts only once all its seatings are played. For one thread at a time."""

    def __init__(self, store: Store, public: bool = False) -> None:
        self._store = store
        self._public = public
        self._counted: Sequence[Round] = []
        self._totals: RunningTotals | None = None
        self._last_row = 0

    def update(self) -> Leaderboard:
        totals = self.totals()
        complete = bool(self._counted) and self._store.is_complete(self._counted[-1])
        return make_leaderboard(self._store.info(), self._store.entries(), self._counted, totals, complete)

    def totals(self) -> TableTotals:
        """Of every match in the rounds that count, those of earlier versions too."""
        matches, sides = self._store.matches, self._store.info().rules.sides
        last_row = matches.last_row()  # First, because a match is stored after its round.
        counted = counted_rounds(self._store.rounds())
        if self._totals and counted[: len(self._counted)] == self._counted:
            self._totals.add(in_rounds(matches.outcomes_in_rows(sides, self._last_row, last_row), counted))
        else:  # The standings have started over, or a round has been changed.
            span = range(counted[0].matches.start, counted[-1].matches.stop) if counted else range(0)
            self._totals = RunningTotals(in_rounds(matches.outcomes_up_to_row(sides, span, last_row), counted))
        self._counted, self._last_row = counted, last_row
        return self._totals.whole_deals if self._public else self._totals.every_match()


def load_leaderboard(store: Store) -> Leaderboard:
    return LiveLeaderboard(store).update()


def make_leaderboard(
    info: EventInfo, entries: Sequence[Entry], counted: Sequence[Round], totals: TableTotals, complete: bool
) -> Leaderboard:
    field = ranked_field(entries, counted)
    standings, meetings = rank(totals, {bot: entries[bot].bot.name for bot in field})
    matches = sum(standing.matches for standing in standings) // info.rules.sides
    unsandboxed = info.kind == "league" and not all(plan.sandbox for plan in counted)
    return Leaderboard(info.name, info.rules, matches, complete, standings, meetings, unsandboxed)


def ranked_field(entries: Sequence[Entry], counted: Sequence[Round]) -> list[int]:
    """The ids of the bots in the standings."""
    return [bot for bot in counted[-1].field if not entries[bot].withdrawn] if counted else []


def in_rounds(outcomes: Outcomes, rounds: Sequence[Round]) -> Outcomes:
    edges = [edge for plan in rounds for edge in (plan.matches.start, plan.matches.stop)]
    return outcomes.where(np.searchsorted(edges, outcomes.match, side="right") % 2 == 1)
