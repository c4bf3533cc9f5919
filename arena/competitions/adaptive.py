"""The adaptive pairing plays short rounds, whose tables are those that would teach most about the ranking.

`Adaptive` sizes each round, and a `TableChooser` draws its tables from the ratings so far. No list of all tables is
ever made, and nothing here does I/O. docs/methods.md has the method and its figures.
"""

import math

import numpy as np
from numpy.typing import NDArray

from arena.competitions.pairing import Pairing
from arena.errors import InputError
from arena.results.outcomes import outcomes_of
from arena.results.ratings import fit_ratings
from arena.results.rounds import Round, Table, derived_seed
from arena.results.scale import ELO, Floats, Integers, logistic
from arena.results.snapshot import Snapshot
from arena.results.totals import TableTotals, totals_of

_FEWEST_DEALS, _MOST_DEALS = 16, 2000  # These bound the deals in a round.
_GROWTH = 16  # A round adds at most a sixteenth to the deals so far.
_DEEPEST = 16  # Each listing of a table has at most this many deals.

PRECISION, TOP_PRECISION = 35, 20  # A difference is settled once its 95% margin is within this many Elo.
_SURE = 3.0  # A gap of this many standard errors makes two bots' order sure.
_DRAWS = 400  # The ratings are drawn this many times from their uncertainty.
_EXPLORING = 0.1  # This share of tables goes to the bots with fewest matches, against those that they have met least.
# With `top`, this share sets a contender against the rest of the field. Contenders are chosen partly for their early
# luck against that field, so if they then met only each other, they would all stay rated too high above it.
_ANCHORING = 0.3
_NEAR = 400  # A bot with a rival within this many Elo is worth measuring, even if its rank is sure.
_LEAST_IMPORTANCE = 0.05
_FEWEST_MATCHES = 8  # Every bot plays this many before the ratings decide anything.
_BROKEN_SHARE = 0.9  # A bot counts as broken if it has forfeited more than this share of its matches.


class Adaptive(Pairing):
    def choose(self, so_far: Snapshot) -> Round | None:
        field, sides = self.setup.field, self.setup.sides
        absent = self.setup.absent.union(*(round.withdrawn for round in self.rounds))
        present = np.array([bot not in absent for bot in field])
        if present.sum() < sides:
            return None
        dice = np.random.default_rng(int(derived_seed(self.terms.seed, -self.next_number), 16))
        tables = (totals_of(outcomes_of([], sides)) if self.starts_over() else so_far.totals).among(field)
        chooser = TableChooser(tables, present, self.terms.top, dice)
        if chooser.is_settled() and not self.terms.has_budget:
            return None

        in_time = self.matches_in_time_left()
        if in_time is None:
            in_time = float(present.sum())  # Each bot plays one deal, which measures the pace.
        elif in_time > 4 * _FEWEST_DEALS:
            in_time /= 2  # The pace may change.
        if not (
            deals := int(max(0, min(chooser.deals_wanted(), _MOST_DEALS, min(self.matches_left(), in_time) / sides)))
        ):
            if not self.rounds:
                raise InputError(f"One deal takes {sides} matches, so --matches must be at least that.")
            return None
        depth = _depth(deals, len(field))
        return self.new_round(sorted(chooser.choose(deals // depth, depth)), depth, "adaptive")

    def describe(self, first: Round) -> str:
        return self.describe_series("adaptive rounds", " until the ranking is settled")

    def expected_matches(self, first: Round) -> float:
        if self.terms.has_budget:
            return self.matches_left()
        for_each_bot = 2 * (1.96 * 2 * ELO / PRECISION) ** 2  # This many settle it against even opponents.
        return round(for_each_bot * len(self.setup.field) / self.setup.sides, -2)


def everyday_tables(
    totals: TableTotals, present: NDArray[np.bool_], top: int | None, most: int, dice: np.random.Generator
) -> list[Table]:
    """Return a table for each deal of a round that may stop at any of them. If all is settled there are none."""
    if present.sum() < totals.sides or (chooser := TableChooser(totals, present, top, dice)).is_settled():
        return []
    deals = int(min(most, chooser.deals_wanted()))
    depth = _depth(deals, len(present))
    return [table for table in chooser.choose(deals // depth, depth) for _ in range(depth)]


class TableChooser:
    """A chooser draws one round's tables. It knows bots by their places, and seats only those that are `present`."""

    def __init__(
        self, totals: TableTotals, present: NDArray[np.bool_], top: int | None, dice: np.random.Generator
    ) -> None:
        size = len(present)
        fit = fit_ratings(size, totals)
        self._sides, self._present, self._top, self._dice = totals.sides, present, top, dice
        self._deals = float(totals.deals.sum())
        self._variance = np.diag(fit.covariance).copy()
        self._gap = np.abs(fit.rating[:, None] - fit.rating)
        self._error = np.sqrt(np.maximum(self._variance[:, None] + self._variance - 2 * fit.covariance, 1e-9))
        self._others = ~np.eye(size, dtype=bool) & present & present[:, None]
        above = totals.pairwise(size, totals.above)
        self._met = above + above.T
        self._matches = totals.by_bot(size, totals.matches[:, None])
        broken = totals.by_bot(size, totals.faults) > _BROKEN_SHARE * np.maximum(self._matches, _FEWEST_MATCHES)
        self._working = present & ~broken if (present & ~broken).sum() >= self._sides else present
        chance = logistic(self._gap / np.sqrt(ELO**2 + np.pi / 8 * self._error**2))
        self._evenness = 4 * chance * (1 - chance) * self._others
        if top:
            # The ratings' mean is fixed, so their covariance is singular without the identity.
            spread = np.linalg.cholesky(fit.covariance + np.eye(size))
            self._importance = _doubt_over_places(fit.rating + dice.standard_normal((_DRAWS, size)) @ spread.T, top)
            self._contending = 1 + (fit.rating - fit.rating[:, None] > _SURE * self._error).sum(axis=1) <= top
        else:
            self._contending = np.ones(size, bool)
            self._importance = np.zeros(size)

    def is_settled(self) -> bool:
        return not self._unsettled().any() and bool((self._matches[self._present] >= _FEWEST_MATCHES).all())

    def deals_wanted(self) -> float:
        """Return how many deals the next round should have.

        While a few bots are far less sure than the rest, rounds stay short, so that their opponents can follow.
        """
        deals = float(self._matches[self._working].min() / self._sides + 4 * len(self._present))
        worth_playing = 8 * deals if self._top else deals
        return max(_FEWEST_DEALS, len(self._present), min(self._deals / _GROWTH, worth_playing))

    def choose(self, count: int, deals: int) -> list[Table]:
        """Return `count` tables, each to play that many deals. A table may come up several times."""
        importance = self._importances()
        rivals = self._working & ((self._gap < _NEAR) & self._others & self._working).any(axis=1)
        rivals = rivals if rivals.sum() >= self._sides else self._working
        tables = []
        for _ in range(count):
            fewest = np.where(self._working, self._matches, np.inf)
            if fewest.min() < _FEWEST_MATCHES:
                table = self._fill(self._pick(fewest == fewest.min()), self._working / (1 + self._matches) ** 2, False)
            elif (draw := self._dice.random()) < _EXPLORING:
                first = int(np.where(rivals, self._matches, np.inf).argmin())
                table = self._fill(first, rivals / (1 + self._met[first]) ** 2 / self._matches.clip(1), False)
            elif self._top and draw < _EXPLORING + _ANCHORING:
                first = self._pick(importance)
                table = self._fill(first, self._working / (1 + self._met[first]), False)
            elif self._top:
                need = importance * self._variance
                table = self._fill(self._pick(need), (need + need.mean() / 50) * self._working, True)
            else:
                need = importance * self._variance**2
                table = self._fill(int(need.argmax()), (np.sqrt(need) + np.sqrt(need).mean()) * self._working, True)
            self._expect(table, deals)
            tables.append(tuple(sorted(table.tolist())))
        return tables

    def _unsettled(self) -> NDArray[np.bool_]:
        """Mark the pairs whose order is unsure, and whose difference isn't yet known precisely."""
        vague = 1.96 * self._error > (TOP_PRECISION if self._top else PRECISION)
        counted = self._others & self._contending & self._contending[:, None] & self._working & self._working[:, None]
        return np.asarray(counted & vague & (self._gap < _SURE * self._error))

    def _importances(self) -> Floats:
        if self._top:
            importance = self._importance + _LEAST_IMPORTANCE / 5 * self._unsettled().any(axis=1)
        else:
            doubt = np.exp(-((self._gap / self._error) ** 2) / 2)
            importance = (
                np.maximum(doubt, _LEAST_IMPORTANCE * (self._gap < _NEAR)) * self._others * self._working
            ).max(axis=1)
            importance *= np.where(self._unsettled().any(axis=1), 1, _LEAST_IMPORTANCE)
        return np.asarray((importance + 1e-12) * self._working)

    def _fill(self, first: int, appeal: Floats, close: bool) -> Integers:
        """Draw the rest of a table by their appeal and, with `close`, by how even a match they make."""
        table, weights = [first], appeal
        while len(table) < self._sides:
            closeness = self._evenness[table[-1]] ** 2 if close else self._others[table[-1]]
            variety = 1 if not close or self._top else 1 / np.sqrt(_FEWEST_MATCHES + self._met[table[-1]])
            weights = weights * (closeness * variety + 1e-30 * self._others[table[-1]])
            weights = weights / weights.max()
            table.append(self._pick(weights))
        return np.array(table)

    def _expect(self, table: Integers, deals: int) -> None:
        """Count a table as played, so that the next choice allows for it."""
        pairs, matches = (table[:, None], table), deals * self._sides
        information = matches * self._evenness[pairs].sum(axis=1) / (4 * ELO**2)
        self._variance[table] = 1 / (1 / self._variance[table] + information)
        self._met[pairs] += matches
        self._matches[table] += matches

    def _pick(self, weights: Floats | NDArray[np.bool_]) -> int:
        running = weights.cumsum()
        return int(running.searchsorted(self._dice.random() * running[-1], side="right"))


def _depth(deals: int, bots: int) -> int:
    """Return how many deals each listing of a table has, in a round of so many."""
    return min(_DEEPEST, math.ceil(deals / (4 * bots)))


def _doubt_over_places(draws: Floats, top: int) -> Floats:
    """Return, for each bot, the variance of whether it holds a place, summed over the top places."""
    holders = np.argsort(-draws, axis=1)[:, :top]
    shares = np.array([np.bincount(place, minlength=draws.shape[1]) for place in holders.T]) / len(draws)
    return np.asarray((shares * (1 - shares)).sum(axis=0))
