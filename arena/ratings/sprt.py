"""A sequential probability ratio test on the scores of duplicate deals."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from arena.ratings.scale import Floats, elo_of, score_of

BOUND = math.log(0.95 / 0.05)  # Wald's, for 5% of each kind of error.
_STEPS = 256  # Scores are rounded to this many steps from 0 to 1, so that the work for a deal doesn't grow.
_EMPTY = 0.001
_Z = 1.959964


class Estimate(NamedTuple):
    elo: float
    low: float
    high: float
    los: float  # The likelihood of superiority.


class Tally:
    """How many deals had each score. With its luck taken out, a score may lie a little outside 0 to 1."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, score: float, deals: int = 1) -> None:
        self._counts[round(score * _STEPS)] += deals

    def llr(self, elo0: float, elo1: float) -> float:
        """The generalized log likelihood ratio: each hypothesis gets the likeliest distribution with its mean."""
        quarters = range(0, _STEPS + 1, _STEPS // 4)
        scores, counts = _arrays(dict.fromkeys(quarters, _EMPTY) | +self._counts)
        return _misfit(scores - score_of(elo0), counts) - _misfit(scores - score_of(elo1), counts)

    def estimate(self) -> Estimate:
        """With a 95% interval. There must be a deal."""
        scores, counts = _arrays(dict(self._counts))
        deals = float(counts.sum())
        edge = 1 / (4 * deals + 2)  # Half a match, which keeps a sweep finite.
        mean = float(counts @ scores) / deals
        error = math.sqrt(float(counts @ (scores - mean) ** 2)) / deals
        mean = min(max(mean, 0), 1)
        # However alike the deals so far, this share of all deals could go the other way and not have come up yet.
        unseen = 1 - 0.025 ** (1 / deals)
        below, above = max(_Z * error, unseen * mean), max(_Z * error, unseen * (1 - mean))
        low, high = max(mean - below, edge / 10), min(mean + above, 1 - edge / 10)
        los = float(ndtr(_Z * (mean - 0.5) / (below if mean > 0.5 else above)))
        return Estimate(elo_of(min(max(mean, edge), 1 - edge)), elo_of(low), elo_of(high), los)


class Sprt:
    """A forfeit leaves its match's true result unknown, so a verdict must hold whichever way it would have gone."""

    def __init__(self, elo0: float, elo1: float) -> None:
        self.llr = 0.0
        self.verdict: str | None = None
        self._hypotheses = elo0, elo1
        self._played, self._worst, self._best = Tally(), Tally(), Tally()
        self._in_doubt = False

    def add(self, score: float, worst: float, best: float) -> None:
        """A deal's score as played, and with its forfeited matches counted as lost and as won."""
        self._played.add(score)
        self._worst.add(worst)
        self._best.add(best)
        self._in_doubt |= worst != best
        least = self._worst.llr(*self._hypotheses)
        most = self._best.llr(*self._hypotheses) if self._in_doubt else least
        self.llr = sorted([least, 0.0, most])[1]
        if abs(self.llr) >= BOUND:
            self.verdict = "better" if self.llr > 0 else "not better"
        elif least <= -BOUND and most >= BOUND:
            self.verdict = "undecided"

    def estimate(self) -> Estimate:
        return self._played.estimate()._replace(low=self._worst.estimate().low, high=self._best.estimate().high)


def _arrays(counts: dict[int, float]) -> tuple[Floats, Floats]:
    return np.fromiter(counts, float) / _STEPS, np.fromiter(counts.values(), float)


def _misfit(gaps: Floats, counts: Floats) -> float:
    """The log likelihood that is lost by holding the gaps' mean at 0, through its Lagrange multiplier."""
    inside = 1 - 1e-14
    pull = brentq(lambda pull: counts @ (gaps / (1 + pull * gaps)), -inside / gaps.max(), -inside / gaps.min())
    return float(counts @ np.log1p(pull * gaps))
