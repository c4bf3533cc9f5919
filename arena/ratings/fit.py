"""Bradley-Terry ratings, with intervals that count each deal as one observation."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]

ELO = 400 / math.log(10)
_PRIOR = (ELO / 1000) ** 2  # A normal prior with a deviation of 1000 Elo.


class Ratings(NamedTuple):
    rating: Floats
    low: Floats
    high: Floats
    best_rank: Integers
    worst_rank: Integers


def fit_ratings(bots: int, places: Integers, ranks: Integers, deals: Integers) -> Ratings:
    """`places` and `ranks` have one row a match and one column a side."""
    columns = np.array(list(combinations(range(places.shape[1]), 2)))
    one, other = places[:, columns[:, 0]].ravel(), places[:, columns[:, 1]].ravel()
    won = (np.sign(ranks[:, columns[:, 1]].astype(int) - ranks[:, columns[:, 0]]).ravel() + 1) / 2
    strength = np.zeros(bots)
    for _ in range(100):
        expected = 1 / (1 + np.exp(strength[other] - strength[one]))
        weights = np.zeros((bots, bots))
        np.add.at(weights, (one, other), expected * (1 - expected))
        weights += weights.T
        information = np.diag(weights.sum(axis=1) + _PRIOR) - weights
        surprise = won - expected
        slope = np.bincount(one, surprise, bots) - np.bincount(other, surprise, bots) - _PRIOR * strength
        step = np.linalg.solve(information, slope)
        strength += step
        if np.abs(step).max() < 1e-9:
            break
    cluster = np.repeat(np.unique(deals, return_inverse=True)[1], len(columns))
    by_deal = np.zeros((cluster.max(initial=0) + 1, bots))
    np.add.at(by_deal, (cluster, one), surprise)
    np.add.at(by_deal, (cluster, other), -surprise)
    # One deal's worth of the model's own variance keeps identical bots from an interval of no width.
    spread = by_deal.T @ by_deal + information / len(by_deal) + _PRIOR * np.eye(bots)
    inverse = (np.eye(bots) - 1 / bots) @ np.linalg.inv(information)
    covariance = inverse @ spread @ inverse.T
    variance = np.diag(covariance)
    margin = 1.96 * ELO * np.sqrt(variance)
    gap_error = np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))
    above = strength[:, None] - strength > 1.96 * gap_error
    rating = 1500 + ELO * (strength - strength.mean())
    return Ratings(rating, rating - margin, rating + margin, 1 + above.sum(axis=0), bots - above.sum(axis=1))


def score_against(rank: Integers, other_rank: Integers) -> Floats:
    """1 for ranking above, 0 for below and a half for level."""
    return np.asarray((rank < other_rank) + (rank == other_rank) / 2, float)
