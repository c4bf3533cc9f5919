"""CMA-ES searches a bot's ranges. The same seed and scores give the same candidates, which is how a tuning resumes."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arena.results.scale import Floats

Number = int | float
Values = dict[str, Number]

_FIRST_SPREAD = 0.1  # The search begins with a spread of this share of each range.
_FEWEST_STEPS = 5  # A short range of whole numbers is spaced as if it had this many, so that its neighbours get tried.


def population_for(variables: int) -> int:
    """Return CMA-ES's usual population, but never one so small that noise steers it."""
    return max(10, 4 + int(3 * math.log(variables)))


class Optimiser:
    def __init__(self, ranges: Mapping[str, tuple[Number, Number]], first: Values, seed: str) -> None:
        from cmaes import CMA  # It is slow to import, and only a tuning needs it.

        self._axes = {key: _Axis(*ends) for key, ends in ranges.items()}
        start = [axis.place(first[key]) for key, axis in self._axes.items()]
        bounds = [axis.bounds for axis in self._axes.values()]
        number = int.from_bytes(hashlib.sha256(seed.encode()).digest()[:4])
        size = population_for(len(ranges))
        self._search = CMA(np.array(start), _FIRST_SPREAD, np.array(bounds), seed=number, population_size=size)
        self._means: list[Floats] = [np.array(start)]
        self._asked: list[Floats] = []

    def ask(self) -> list[Values]:
        self._asked = [self._search.ask() for _ in range(self._search.population_size)]
        return list(map(self._values, self._asked))

    def tell(self, scores: Sequence[float]) -> None:
        """Take the scores of the candidates that were last asked for. A higher score is better."""
        self._search.tell([(point, -score) for point, score in zip(self._asked, scores, strict=True)])
        self._means.append(self._search.mean.copy())

    @property
    def best(self) -> Values:
        """Return the centre of the search's later generations. The best-scoring candidate is mostly the luckiest."""
        return self._values(np.mean(self._means[(len(self._means) + 1) // 2 :] or self._means, axis=0))

    def _values(self, point: Floats) -> Values:
        return {key: axis.value(place) for (key, axis), place in zip(self._axes.items(), point, strict=True)}


class _Axis(NamedTuple):
    """An axis is one range, scaled to be at most 1 long."""

    low: Number
    high: Number

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int)

    @property
    def unit(self) -> float:
        return max(self.high - self.low + 1, _FEWEST_STEPS) if self.whole else self.high - self.low

    @property
    def bounds(self) -> tuple[float, float]:
        margin = 0.5 if self.whole else 0.0
        return self.place(self.low - margin), self.place(self.high + margin)

    def place(self, value: float) -> float:
        return (value - self.low) / self.unit

    def value(self, place: float) -> Number:
        exact = self.low + float(place) * self.unit
        rounded = round(exact) if self.whole else round(exact, 3 - math.floor(math.log10(self.unit))) + 0.0
        return min(max(rounded, self.low), self.high)
