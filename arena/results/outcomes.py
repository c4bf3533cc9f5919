"""Outcomes say how matches came out. They are arrays, so that a `MatchFilter` can find some among a million.

This module does no I/O.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from arena.dominoes.records import Side
from arena.errors import InputError
from arena.results.scale import Floats, score_against

MatchResult = Literal["won", "lost", "fault"]
RESULTS: tuple[MatchResult, ...] = ("won", "lost", "fault")

_ROWS_AT_ONCE = 10_000

# This is SIDE of dominoes/records.py, as numpy reads it.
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
    """The outcomes are in order of match number."""

    match: NDArray[np.int64]
    sides: NDArray[np.void]  # This has a row for each match and a column for each side, of type SIDE_DTYPE.

    @property
    def deal(self) -> NDArray[np.int64]:
        return self.match // int(self.sides.shape[1])

    def where(self, kept: NDArray[np.bool_]) -> "Outcomes":
        return self if kept.all() else Outcomes(self.match[kept], self.sides[kept])

    def joined(self, later: "Outcomes") -> "Outcomes":
        """Add some matches. New ones belong near the end, so only that part is sorted again."""
        if not len(self.match) or not len(later.match):
            return self if len(self.match) else later
        at = np.searchsorted(self.match, later.match[0])
        end = _in_order(np.concatenate([self.match[at:], later.match]), np.concatenate([self.sides[at:], later.sides]))
        sides = np.concatenate([self.sides[:at].view(np.uint8), end.sides.view(np.uint8)])  # Bytes copy much faster.
        return Outcomes(np.concatenate([self.match[:at], end.match]), sides.view(SIDE_DTYPE))

    def within(self, span: range) -> "Outcomes":
        rows = slice(*np.searchsorted(self.match, [span.start, span.stop]))
        return Outcomes(self.match[rows], self.sides[rows])

    def with_any(self, bots: Collection[int]) -> "Outcomes":
        """Return the matches of any of these bots, no two of which may ever meet."""
        seated = self.sides["bot"].reshape(-1)
        found = np.isin(seated, list(bots)) if len(bots) != 1 else seated == next(iter(bots))
        rows = np.flatnonzero(found) // self.sides.shape[1]
        return Outcomes(self.match[rows], self.sides.take(rows, axis=0))

    def by_match(self) -> Iterator[tuple[int, list[Side]]]:
        for start in range(0, len(self.match), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            for match, sides in zip(self.match[rows].tolist(), self.sides[rows].tolist(), strict=True):
                yield match, list(map(Side._make, sides))

    def deal_scores(self, bot: int) -> Floats:
        """Return how often the bot finished above another side in each deal. It must be in every match of them all."""
        ranks, sides = self.sides["rank"], self.sides.shape[1]
        above = (score_against(ranks[self.sides["bot"] == bot][:, None], ranks).sum(axis=1) - 0.5) / (sides - 1)
        return np.asarray(above.reshape(-1, sides).mean(axis=1))

    def in_whole_deal(self) -> NDArray[np.bool_]:
        """Say for each match whether every seating of its deal is here."""
        _, deal_of, seatings = np.unique(self.deal, return_inverse=True, return_counts=True)
        return np.asarray(seatings[deal_of] == self.sides.shape[1])


def outcomes_of(batches: Iterable[Sequence[Sequence[Any]]], sides: int) -> Outcomes:
    """Gather rows into outcomes. Each row starts with a match's number and its packed sides, as a Record does."""
    numbers, packed = [np.empty(0, np.int64)], bytearray()
    for rows in batches:
        numbers.append(np.array([row[0] for row in rows], np.int64))
        packed += b"".join([row[1] for row in rows])
    match = np.concatenate(numbers)
    return _in_order(match, np.frombuffer(packed, SIDE_DTYPE).reshape(len(match), sides))


@dataclass(frozen=True)
class MatchFilter:
    """A filter picks the matches in which `bot`, or else any bot, had `result` with `against` on another side.

    A forfeit is a loss.
    """

    bot: str | None = None
    against: str | None = None
    result: MatchResult | None = None

    def __post_init__(self) -> None:
        if self.result in ("won", "lost") and self.bot is None:
            raise InputError(f"The result {self.result} needs a bot: say whose result it is.")
        if self.bot is not None and self.bot == self.against:
            raise InputError(f"A bot doesn't play against itself. Name an opponent of {self.bot}.")

    def find(self, outcomes: Outcomes, names: Sequence[str]) -> NDArray[np.int64]:
        """Return the numbers of the matches that fit, in order. `names` is by bot id."""
        own, others = ([bot for bot, name in enumerate(names) if name == wanted] for wanted in (self.bot, self.against))
        if self.bot is not None:
            outcomes = outcomes.with_any(own)
        if self.against is not None:
            outcomes = outcomes.with_any(others)
        if self.result is None:
            return outcomes.match
        sides = outcomes.sides
        chosen = ~np.isin(sides["bot"], others) if self.bot is None else np.isin(sides["bot"], own)
        won = (sides["rank"] == 1) & (sides["fault"] == 0)
        chosen &= {"won": won, "lost": ~won, "fault": sides["fault"] > 0}[self.result]
        return outcomes.match[chosen.any(axis=1)]


def _in_order(match: NDArray[np.int64], sides: NDArray[np.void]) -> Outcomes:
    order = np.argsort(match, kind="stable")
    return Outcomes(match[order], sides[order])
