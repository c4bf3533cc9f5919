"""This module puts all of an entrant's versions on today's scale. It does no I/O.

The standings are centred on the field of the moment, so a rating falls when rivals improve, and ratings from two days
can't be compared. Here every version is a bot of its own in one fit. An old version is then linked to today's field
through the bots that have played both.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from arena.results.ratings import Ratings, fit_ratings, margins_of
from arena.results.snapshot import Snapshot
from arena.results.totals import TableTotals, totals_of

_MOST_OWN = 150  # Only so many of an entrant's versions are rated, the latest first.
_MOST_FITTED, _FEWEST_LINKS = 200, 60  # A league may have thousands of versions, and a fit's time grows as their cube.


class VersionRating(NamedTuple):
    matches: int
    wins: int
    faults: int
    rating: float | None = None
    low: float | None = None
    high: float | None = None

    def against(self, other: "VersionRating") -> str:
        """Return "stronger" or "weaker" if the two intervals are apart, and otherwise "unclear"."""
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return "unclear"
        return "stronger" if self.low > other.high else "weaker" if self.high < other.low else "unclear"


class VersionRatings:
    """These are the ratings of one snapshot. In most leagues one fit serves every entrant."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._totals = totals = _with_earlier_starts(snapshot)
        size = len(snapshot.entries)
        self._tallies = [
            totals.by_bot(size, column) for column in (totals.matches[:, None], totals.wins, totals.faults)
        ]
        ratings = {row.bot: row.rating for row in snapshot.leaderboard().standings if row.rated}
        self._today = {bot: ratings[name] for bot in snapshot.field if (name := snapshot.entries[bot].name) in ratings}
        self._last_fit: tuple[list[int], dict[int, tuple[float, ...]]] = [], {}

    def of(self, versions: Sequence[int]) -> dict[int, VersionRating]:
        """Return the rating of each of one entrant's versions, by bot id. Some may be newer than the snapshot."""
        matches = self._tallies[0]
        played = [bot for bot in versions if bot < len(matches) and matches[bot]]
        bots, last = self._bots_to_fit({*played[-_MOST_OWN:], *self._today}), self._last_fit
        if played and self._today and bots != last[0]:
            last = self._last_fit = bots, self._fit(bots)
        found = dict.fromkeys(versions, VersionRating(0, 0, 0))
        for bot in played:
            count, wins, faults = (int(tally[bot]) for tally in self._tallies)
            found[bot] = VersionRating(count, wins, faults, *last[1].get(bot, ()))
        return found

    def _bots_to_fit(self, needed: Collection[int]) -> list[int]:
        """Return those bots, and the others that have met them most."""
        totals, matches = self._totals, self._tallies[0]
        meetings = totals.by_bot(
            len(matches), (totals.matches * np.isin(totals.bots, list(needed)).any(axis=1))[:, None]
        )
        others = [bot for bot in np.lexsort((-matches, -meetings)).tolist() if matches[bot] and bot not in needed]
        return sorted([*needed, *others[: max(_FEWEST_LINKS, _MOST_FITTED - len(needed))]])

    def _fit(self, bots: list[int]) -> dict[int, tuple[float, ...]]:
        tables = self._totals.among(bots)
        deals = tables.by_bot(len(bots), tables.matches[:, None]) / tables.sides
        fit = _measured_from(fit_ratings(len(bots), tables), [bots.index(bot) for bot in self._today])
        ratings, margins = fit.rating + np.mean(list(self._today.values())), margins_of(fit.covariance, deals)
        figures = np.round([ratings, ratings - margins, ratings + margins], 1).T.tolist()
        return {bot: tuple(figures[at]) for at, bot in enumerate(bots) if deals[at]}


def _with_earlier_starts(snapshot: Snapshot) -> TableTotals:
    """Return the totals, with the matches that versions had before they started afresh. No rank depends on these."""
    counting, outcomes = snapshot.counting, snapshot.outcomes
    if not counting.counts_from:
        return snapshot.totals
    earlier = replace(counting, counts_from={}).counts(outcomes) & ~counting.counts(outcomes)
    return snapshot.totals.plus(totals_of(outcomes.where(earlier)))


def _measured_from(fit: Ratings, field: Sequence[int]) -> Ratings:
    """Return the ratings and their covariance as differences from the mean of these places."""
    less_mean = np.eye(len(fit.rating))
    less_mean[:, field] -= 1 / len(field)
    return fit._replace(rating=less_mean @ fit.rating, covariance=less_mean @ fit.covariance @ less_mean.T)
