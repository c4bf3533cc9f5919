"""This module defines the Elo scale, and the array types that the statistics share."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]

ELO = 400 / math.log(10)  # One unit of log odds is this many Elo points.


def score_of(elo: float) -> float:
    """Return the share of matches won by a bot that is `elo` stronger."""
    return 1 / (1 + math.exp(-elo / ELO))


def elo_of(score: float) -> float:
    return ELO * math.log(score / (1 - score))


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def score_against(rank: Integers, other_rank: Integers) -> Floats:
    """Return 1 for ranking above, 0 for ranking below and a half for ranking level."""
    return np.asarray((rank < other_rank) + (rank == other_rank) / 2, float)
