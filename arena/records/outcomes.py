"""How every match came out, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# stored.SIDE, as numpy reads it.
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

    def joined(self, other: "Outcomes") -> "Outcomes":
        return _in_order(np.concatenate([self.match, other.match]), np.concatenate([self.sides, other.sides]))

    def in_whole_deal(self) -> NDArray[np.bool_]:
        """By match: whether every seating of its deal is here."""
        _, deal_of, seatings = np.unique(self.deal, return_inverse=True, return_counts=True)
        return np.asarray(seatings[deal_of] == self.sides.shape[1])


def outcomes_of(batches: Iterable[Sequence[Sequence[Any]]], sides: int) -> Outcomes:
    """Each row of a batch starts with a match's number and its packed sides, as a Record does."""
    numbers, packed = [np.empty(0, np.int64)], bytearray()
    for rows in batches:
        numbers.append(np.array([row[0] for row in rows], np.int64))
        packed += b"".join([row[1] for row in rows])
    match = np.concatenate(numbers)
    return _in_order(match, np.frombuffer(packed, SIDE_DTYPE).reshape(len(match), sides))


def _in_order(match: NDArray[np.int64], sides: NDArray[np.void]) -> Outcomes:
    order = np.argsort(match, kind="stable")
    return Outcomes(match[order], sides[order])
