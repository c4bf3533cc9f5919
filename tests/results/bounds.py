"""Bounds that follow from a sample's size. Correct code passes each for all but about one seed in 2,000."""

import numpy as np
from scipy.stats import binom, norm

_CHANCE = 0.0005
DEVIATIONS = norm.isf(_CHANCE / 2)


def highest_share(rate, trials):
    """Of trials that each go wrong at this rate."""
    return binom.isf(_CHANCE, trials, rate) / trials


def margin(samples):
    """How far from the truth the mean of independent samples may lie."""
    return DEVIATIONS * np.std(samples, axis=0, ddof=1) / len(samples) ** 0.5
