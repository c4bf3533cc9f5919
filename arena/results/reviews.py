"""A review is a coach's opinion of a stored match. Reviews lie beside the results, one file a match and seat."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct

from arena.dominoes import Move
from arena.dominoes.exported import FORMAT, ExportedMatch
from arena.files import write_atomically

REVIEWS = "reviews"
MISTAKE = 0.03  # A move that loses this much or more is marked as a mistake.


class ReviewedMove(Struct, frozen=True):
    hand: int  # Hands and their events both count from 0.
    event: int
    played: Move
    better: Move  # This is the coach's choice, which may be the move played.
    # These are the seat's chance of winning after the move played, and how much more the better one had.
    chance: float | None = None  # Both are None if the coach gave no values.
    loss: float | None = None

    @property
    def mistake(self) -> bool:
        return self.loss is not None and self.loss >= MISTAKE


class SeatReview(Struct, frozen=True):
    seat: int
    coach: str
    moves: list[ReviewedMove]  # These are the moves that the seat was asked for, in order.


class _ReviewFile(Struct):
    format: int
    play_sha256: str
    review: SeatReview


def save_review(folder: Path, match: ExportedMatch, review: SeatReview) -> None:
    (folder / REVIEWS).mkdir(exist_ok=True)
    content = msgspec.json.encode(_ReviewFile(FORMAT, _digest(match), review))
    write_atomically(_path(folder, match.match, review.seat), content)


def read_review(folder: Path, match: ExportedMatch) -> list[SeatReview]:
    """Return the review of each seat that has one. A file that is damaged, or is of another match, counts as none."""
    reviews = []
    for seat in range(match.rules.players):
        try:
            found = msgspec.json.decode(_path(folder, match.match, seat).read_bytes(), type=_ReviewFile)
        except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError, ValueError):
            continue
        if found.play_sha256 == _digest(match):
            reviews.append(found.review)
    return reviews


def reviewed_matches(folder: Path) -> set[int]:
    numbers = (path.name.partition("-")[0] for path in (folder / REVIEWS).glob("*-*.json"))
    return {int(number) for number in numbers if number.isdecimal()}


def _path(folder: Path, match: int, seat: int) -> Path:
    return folder / REVIEWS / f"{match}-{seat}.json"


def _digest(match: ExportedMatch) -> str:
    play = [(hand.dealt, [event.tile for event in hand.events]) for hand in match.hands]
    return hashlib.sha256(msgspec.json.encode(play)).hexdigest()
