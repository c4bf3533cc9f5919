"""This module fits Bradley-Terry ratings on the Elo scale, with 95% intervals, to the totals of some matches.

Each match counts as a game between every pair of its sides. `fit_ratings` finds the strengths that make those games
most likely, with a prior of one level match for each bot. The intervals treat each deal as one observation, and use
Student's t distribution. docs/methods.md explains the method.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.results.scale import ELO, Floats, Integers, logistic
from arena.results.totals import TableTotals

MEAN = 1500
_UNKNOWN = 1.96 * 2 * ELO  # This is the margin that the prior's one match leaves.

_STEPS = 64
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_FARTHEST = 12.0  # The density is negligible beyond this many times the angle's own spread.


class Ratings(NamedTuple):
    rating: Floats
    low: Floats
    high: Floats
    surely_above: NDArray[np.bool_]  # This says whether the row's bot is stronger than the column's.
    covariance: Floats  # The covariance is on the Elo scale.

    @property
    def best_rank(self) -> Integers:
        return np.asarray(1 + self.surely_above.sum(axis=0))

    @property
    def worst_rank(self) -> Integers:
        return np.asarray(len(self.rating) - self.surely_above.sum(axis=1))


def fit_ratings(bots: int, tables: TableTotals) -> Ratings:
    """Fit the ratings. The bots in `tables` are numbered from 0."""
    rating, margin = np.full(bots, float(MEAN)), np.full(bots, _UNKNOWN)
    above, spread = np.zeros((bots, bots), bool), np.eye(bots) * (_UNKNOWN / 1.96) ** 2
    # A bot with no matches stays out, or its unknown strength would blur the mean that the rest are measured from.
    playing = np.bincount(tables.bots.ravel(), minlength=bots) > 0
    if size := int(playing.sum()):
        tables = tables.renumbered(np.cumsum(playing) - 1)
        wins = tables.pairwise(size, tables.above)
        prior = prior_wins(size)
        strength = most_likely(wins + prior)
        covariance = _covariance(strength, wins, prior, _surprise_products(strength, tables), tables.sides)
        deals = tables.by_bot(size, tables.matches[:, None]) / tables.sides
        rating[playing] += ELO * strength
        margin[playing] = ELO * margins_of(covariance, deals)
        spread[np.ix_(playing, playing)] = ELO**2 * covariance
        above[np.ix_(playing, playing)] = _surely_above(strength, covariance, _degrees_of_freedom(deals))
    return Ratings(rating, rating - margin, rating + margin, above, spread)


def margins_of(covariance: Floats, deals: Floats) -> Floats:
    """Return half the width of each bot's 95% interval, given how many deals it has played."""
    return np.asarray(student_quantile(_degrees_of_freedom(deals), 0.975) * np.sqrt(np.diag(covariance)))


def student_quantile(freedom: Floats, probability: float) -> Floats:
    """Return Student's t quantile, for a probability above a half and 3 degrees of freedom or more.

    With t = √freedom * tan(angle), the angle's density goes as cos(angle) ** (freedom - 1). Newton's method finds the
    angle. scipy has this function, but importing scipy would be a third of a short run's time.
    """
    root = np.sqrt(freedom)

    def density(angle: Floats) -> Floats:
        return np.asarray(np.exp((freedom - 1) / 2 * np.log1p(-(np.sin(angle) ** 2))))

    def area_to(angle: Floats) -> Floats:
        return np.asarray(_WEIGHTS @ density(np.outer(_NODES + 1, angle / 2)) * angle / 2)

    wanted = (2 * probability - 1) * area_to(np.minimum(np.pi / 2, _FARTHEST / root))
    angle = np.arctan(NormalDist().inv_cdf(probability) / root)  # This starts too low, so the steps rise steadily.
    for _ in range(_STEPS):
        angle += (step := (wanted - area_to(angle)) / density(angle))
        if np.abs(step / angle).max() < 1e-9:
            break
    return np.asarray(root * np.tan(angle))


def prior_wins(bots: int) -> Floats:
    """Give each bot one level match, shared among the others."""
    return (1 - np.eye(bots)) / (2 * (bots - 1))


def most_likely(wins: Floats) -> Floats:
    """Find the most likely strengths by Newton's method. They are in log odds, with a mean of 0."""

    def misfit(strength: Floats) -> float:
        return float(np.sum(wins * np.logaddexp(0, strength - strength[:, None])))

    games = wins + wins.T
    strength = np.zeros(len(wins))
    for _ in range(200):
        slope = (wins - games * logistic(strength[:, None] - strength)).sum(axis=1)
        step = _inverse(_information(strength, games)) @ slope
        # A whole step can overshoot when the results are lopsided. The allowance is for rounding.
        allowed = misfit(strength) * (1 + 1e-12)
        while misfit(strength + step) > allowed:
            step /= 2
        strength += step
        if np.abs(step).max() < 1e-7:
            break
    return strength


def _information(strength: Floats, games: Floats) -> Floats:
    chance = logistic(strength[:, None] - strength)
    weights = games * chance * chance.T
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def _inverse(information: Floats) -> Floats:
    """Return the inverse among strengths with a mean of 0, because only differences in strength are known."""
    mean = 1 / len(information)
    return np.asarray(np.linalg.inv(information + mean) - mean)


def _surprise_products(strength: Floats, tables: TableTotals) -> Floats:
    """Sum the products of the bots' surprises over all deals.

    A bot's surprise in a deal is its pairwise wins less those expected.
    """
    own = strength[tables.bots]
    expected = (logistic(own[:, :, None] - own[:, None, :]).sum(axis=2) - 0.5) * tables.seatings[:, None]
    crossed = tables.above.sum(axis=2)[:, :, None] * expected[:, None, :]
    squared = tables.deals[:, None, None] * expected[:, :, None] * expected[:, None, :]
    return tables.pairwise(len(strength), tables.products - crossed - crossed.transpose(0, 2, 1) + squared)


def _covariance(strength: Floats, wins: Floats, prior: Floats, surprises: Floats, sides: int) -> Floats:
    """Return the sandwich estimate, which takes the spread of results from the deals and not from the model."""
    games = wins + wins.T
    # Fitting a bot uses up one deal's worth of spread, so the model's own is put back for it. That also keeps
    # identical bots from an interval of no width. A deal whose result was all but certain counts for little.
    telling_deals = np.diag(_information(strength, games)) * 4 / (sides * (sides - 1))
    share = 1 / np.maximum(1, np.minimum.outer(telling_deals, telling_deals))
    overlap = (sides + 1) / 3  # The pairs within one match vary together.
    spread = surprises + _information(strength, games * share * overlap + 2 * prior)
    inverse = _inverse(_information(strength, games + 2 * prior))
    return np.asarray(inverse @ spread @ inverse)


def _degrees_of_freedom(deals: Floats) -> Floats:
    """Apply Satterthwaite's formula to a variance of which one deal's share is known and the rest is estimated."""
    return np.asarray(np.maximum(deals, 1) ** 2 / np.maximum(deals - 1, 0.01))


def _surely_above(strength: Floats, covariance: Floats, freedom: Floats) -> NDArray[np.bool_]:
    """Say whether the row's bot is stronger than the column's. Each bot's comparisons share one 5% chance of error."""
    variance = np.diag(covariance)
    error = np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))
    critical = student_quantile(freedom, 1 - 0.025 / (len(strength) - 1))
    return np.asarray(strength[:, None] - strength > np.maximum.outer(critical, critical) * error)
