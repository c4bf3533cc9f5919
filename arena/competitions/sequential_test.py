"""A sequential probability ratio test on the scores of duplicate deals decides a comparison.

`SequentialTest` scores each deal and takes out its luck. `Sprt` weighs those scores against the two hypotheses, and
keeps them in a `Tally`. Nothing here does I/O.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load when they are first used, so publishing and serving needn't wait for them.

from arena.dominoes.faults import FAULT_KINDS
from arena.dominoes.luck import LuckAdjuster
from arena.dominoes.records import Record, unpack_hands, unpack_sides
from arena.results.scale import Floats, elo_of, score_of

BOUND = math.log(0.95 / 0.05)  # This is Wald's bound, for 5% of each kind of error.
_STEPS = 256  # Scores are rounded to this many steps from 0 to 1, so that the work for a deal doesn't grow.
_EMPTY = 0.001
_Z = 1.959964
_REFLECTIONS = 300  # This is enough for the narrowest bounds and the widest drifts that are tried.

# This many identical deals end the test. With hypotheses either side of 0, it would otherwise never end.
_ENOUGH_ALIKE = 200


class Estimate(NamedTuple):
    elo: float
    low: float
    high: float
    los: float  # This is the likelihood of superiority.


class Tally:
    """A tally counts the deals with each score. With its luck taken out, a score may lie a little outside 0 to 1."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def add(self, score: float, deals: int = 1) -> None:
        self._counts[round(score * _STEPS)] += deals

    def llr(self, elo0: float, elo1: float) -> float:
        """Return the generalized log likelihood ratio.

        Each hypothesis gets the likeliest distribution that has its mean.
        """
        quarters = range(0, _STEPS + 1, _STEPS // 4)
        scores, counts = _arrays(dict.fromkeys(quarters, _EMPTY) | +self._counts)
        return _misfit(scores - score_of(elo0), counts) - _misfit(scores - score_of(elo1), counts)

    def estimate(self, hypotheses: tuple[float, float] | None = None) -> Estimate:
        """Estimate the Elo difference, with a 95% interval. The tally must hold a deal.

        A test stops when luck has helped it to a bound, so give its hypotheses, and that is allowed for.
        """
        scores, counts = _arrays(dict(self._counts))
        deals = float(counts.sum())
        edge = 1 / (4 * deals + 2)  # This is half a match, which keeps a sweep finite.
        mean = float(counts @ scores) / deals
        error = math.sqrt(float(counts @ (scores - mean) ** 2)) / deals
        low, high = mean - _Z * error, mean + _Z * error
        if hypotheses and error > 1e-9:
            score0, score1 = map(score_of, hypotheses)
            middle = (score0 + score1) / 2
            end, bound = (mean - middle) / error, BOUND * error / (score1 - score0)
            low, mean, high = (middle + error * _drift(end, bound, chance) for chance in (0.025, 0.5, 0.975))
        below, above, mean = mean - low, high - mean, min(max(mean, 0), 1)
        # However alike the deals so far, this share of all deals could go the other way and not have come up yet.
        unseen = 1 - 0.025 ** (1 / deals)
        below, above = max(below, unseen * mean), max(above, unseen * (1 - mean))
        low, high = max(mean - below, edge / 10), min(mean + above, 1 - edge / 10)
        los = float(scipy.special.ndtr(_Z * (mean - 0.5) / (below if mean > 0.5 else above)))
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
        """Add a deal's score as played, and with its forfeited matches counted as lost and as won."""
        self._played.add(score)
        self._worst.add(worst)
        self._best.add(best)
        self._in_doubt |= worst != best
        least = self._worst.llr(*self._hypotheses)
        most = self._best.llr(*self._hypotheses) if self._in_doubt else least
        # The ratio is the value between these two that is nearest to 0.
        self.llr = min(max(0.0, min(least, most)), max(least, most))
        if abs(self.llr) >= BOUND:
            self.verdict = "better" if self.llr > 0 else "not better"
        elif least <= -BOUND and most >= BOUND:
            self.verdict = "undecided"

    def estimate(self) -> Estimate:
        played, worst, best = (tally.estimate(self._hypotheses) for tally in (self._played, self._worst, self._best))
        return played._replace(low=worst.low, high=best.high)


@dataclass(frozen=True)
class ComparisonResult:
    verdict: str  # It is better, not better or undecided.
    reason: str  # It is bound, identical, faults or max-deals.
    deals: int
    llr: float
    elo: float
    low: float
    high: float
    los: float
    elo0: float
    elo1: float
    wins: dict[str, int]  # The keys are "new" and "old".
    faults: dict[str, dict[str, int]]  # Each of "new" and "old" has its counts by kind.


class _SeenMatch(NamedTuple):
    """This is one match, from the new bot's point of view."""

    score: float  # This is the share of its opponents that it ranked above.
    moves: list[bytes]
    forfeited: bool


class SequentialTest:
    """The test takes deals in order, until it has a result."""

    def __init__(self, elo0: float, elo1: float, max_deals: int, min_deals: int = 1) -> None:
        self.deals = 0
        self.result: ComparisonResult | None = None
        self._elo0, self._elo1, self._max_deals, self._min_deals = elo0, elo1, max_deals, min_deals
        self._test = Sprt(elo0, elo1)
        self._adjuster = LuckAdjuster()
        self._identical = True
        self._wins = {"new": 0, "old": 0}
        self._faults: dict[str, Counter[str]] = {"new": Counter(), "old": Counter()}

    @property
    def llr(self) -> float:
        return self._test.llr

    def add_deal(self, matches: Sequence[Record], luck: Floats) -> None:
        """Add one deal's matches, in which the new bot has the id 0."""
        seen = list(map(self._read, matches))
        score = sum(match.score for match in seen) / len(seen)
        allowance = self._adjuster.allowance(score, luck)
        worst = sum(match.score for match in seen if not match.forfeited) / len(seen)
        best = worst + sum(match.forfeited for match in seen) / len(seen)
        self._test.add(score - allowance, worst - allowance, best - allowance)
        self._identical &= all(match.moves == seen[0].moves for match in seen) and worst == best
        self.deals += 1
        if self.deals >= self._min_deals and (stop := self._stopping_reason()):
            elo, low, high, los = self._test.estimate()
            figures = (round(self.llr, 3), round(elo, 1) + 0.0, round(low, 1), round(high, 1), round(los, 4))
            faults = {role: dict(kinds) for role, kinds in self._faults.items()}
            self.result = ComparisonResult(*stop, self.deals, *figures, self._elo0, self._elo1, self._wins, faults)

    def _stopping_reason(self) -> tuple[str, str] | None:
        verdict = self._test.verdict
        if verdict == "undecided":
            return verdict, "faults"
        if self._identical and (verdict or self.deals >= _ENOUGH_ALIKE):
            return verdict or ("better" if self._elo1 <= 0 else "not better"), "identical"
        if verdict:
            return verdict, "bound"
        return ("undecided", "max-deals") if self.deals >= self._max_deals else None

    def _read(self, record: Record) -> _SeenMatch:
        """Return the match as the new bot saw it, and count its wins and faults."""
        sides = unpack_sides(record.sides)
        (rank,) = (side.rank for side in sides if side.bot == 0)
        above, below = (sum(side.rank > rank for side in sides), sum(side.rank < rank for side in sides))
        self._wins["new"] += above
        self._wins["old"] += below
        for side in sides:
            if side.fault:
                self._faults["old" if side.bot else "new"][FAULT_KINDS[side.fault - 1]] += 1
        score = 0.5 + (above - below) / (2 * (len(sides) - 1))
        return _SeenMatch(score, [hand.events for hand in unpack_hands(record.hands)], bool(record.faults))


def _arrays(counts: dict[int, float]) -> tuple[Floats, Floats]:
    return np.fromiter(counts, float) / _STEPS, np.fromiter(counts.values(), float)


def _misfit(gaps: Floats, counts: Floats) -> float:
    """Return the log likelihood that is lost by holding the gaps' mean at 0, through its Lagrange multiplier."""
    inside = 1 - 1e-14
    pull = scipy.optimize.brentq(
        lambda pull: counts @ (gaps / (1 + pull * gaps)), -inside / gaps.max(), -inside / gaps.min()
    )
    return float(counts @ np.log1p(pull * gaps))


def _drift(end: float, bound: float, chance: float) -> float:
    """Return the drift at which a test would have that chance of going at least as well as this one did.

    The sum of the scores is taken as a Brownian motion between two bounds, in units of its spread at the end. A test
    goes better if it reaches the upper bound sooner, or hasn't stopped by then and stands higher. Each term of that
    chance comes from one reflection of the start in the bounds.
    """
    bound = max(bound, abs(end), 0.1)
    reflections = np.arange(-_REFLECTIONS, _REFLECTIONS + 1)
    starts, sides = 2 * bound * reflections, np.where(reflections > 0, -1, 1)

    def surplus(drift: float) -> float:
        terms = np.exp(drift * starts + scipy.special.log_ndtr(sides * (starts + drift - end)))
        return float(sides * (-1.0) ** reflections @ terms) - chance

    return float(scipy.optimize.brentq(surplus, end - 50, end + 50))
