"""This module gives a mean score an interval that holds however often it is looked at. It does no I/O.

For each mean that the score might have, imagine betting against that mean on every deal. If it is the true one, the
bets are fair, and the chance that they ever multiply the stake by 40 is at most 1 in 40. So the means against which
betting higher, or betting lower, has won that much can be ruled out, with a 5% chance of error in all.
"""

import numpy as np

from arena.results.scale import Floats

_RULING_OUT = 40
_MEANS = np.linspace(0, 1, 2001)
# The stake is split evenly among bettors, who each risk one of these shares. A bold one finds a large difference soon.
_SHARES = np.array([0.03, 0.06, 0.12, 0.25, 0.5, 0.9])


def lasting_interval(scores: Floats) -> tuple[float, float]:
    """Return the 95% interval of the mean of these scores, each of which is from 0 to 1."""
    return _lowest_mean(scores), round(1 - _lowest_mean(1 - scores), 4)


def _lowest_mean(scores: Floats) -> float:
    """Return the highest mean that betting higher has ruled out, or else 0."""
    values, counts = np.unique(scores, return_counts=True)
    means = _MEANS[1:]
    gains = np.log1p(_SHARES[:, None, None] * (values / means[:, None] - 1)) @ counts
    ruled_out = np.logaddexp.reduce(gains) >= np.log(_RULING_OUT * len(_SHARES))
    return round(float(means[ruled_out].max(initial=0)), 4)
