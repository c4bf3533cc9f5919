"""How every match came out, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.results.store import Store

# record.SIDE, as numpy reads it.
SIDE_DTYPE = np.dtype(
    [
        ("bot", "<u4"),
        ("score", "<u4"),
        ("rank", "u1"),
        ("fault", "u1"),
        ("moves", "<u4"),
        ("total_ms", "<f4"),
        ("worst_ms", "<f4"),
    ]
)


@dataclass(frozen=True)
class Outcomes:
    """In order of match number."""

    match: NDArray[np.int64]
    sides: NDArray[np.void]  # One row a match and one column a side, with SIDE_DTYPE's fields.

    @property
    def deal(self) -> NDArray[np.int64]:
        return self.match // int(self.sides.shape[1])

    def where(self, kept: NDArray[np.bool_]) -> "Outcomes":
        return self if kept.all() else Outcomes(self.match[kept], self.sides[kept])


def load_outcomes(store: Store) -> Outcomes:
    numbers, packed = [np.empty(0, np.int64)], bytearray()
    for rows in store.summaries():
        _, matches, sides = zip(*rows, strict=True)
        numbers.append(np.array(matches, np.int64))
        packed += b"".join(sides)
    match = np.concatenate(numbers)
    order = np.argsort(match)
    return Outcomes(match[order], np.frombuffer(packed, SIDE_DTYPE).reshape(-1, store.rules.sides)[order])
