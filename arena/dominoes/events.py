"""What happens in a hand. The engine keeps events as numbers, which are quick to append and to look up.

From the top, a code's bits are: the number of a drawn tile (5), the seat (2), the act (2), and the two
numbers of the move or the ends (3 each). Stored matches keep its lowest byte.
"""

from functools import cache
from typing import NamedTuple

from arena.dominoes.tiles import TILES

ACTS = ("play", "pass", "draw")


class Event(NamedTuple):
    seat: int
    act: str  # "play", "pass" or "draw"
    tile: tuple[int, int] | None = None  # A play's move, or the tile drawn.
    ends: tuple[int, ...] | None = None  # What a seat that passed or drew couldn't match.


def event_code(seat: int, act: str, numbers: tuple[int, ...], drawn: int = 0) -> int:
    return drawn << 10 | seat << 8 | ACTS.index(act) << 6 | numbers[0] << 3 | numbers[1]


def split_event(code: int) -> tuple[str, int, int]:
    """The act, then a play's move or the ends at a pass or draw."""
    return ACTS[code >> 6 & 3], code >> 3 & 7, code & 7


@cache
def event_of(code: int) -> Event:
    seat, (act, a, b) = code >> 8 & 3, split_event(code)
    if act == "play":
        return Event(seat, act, (a, b))
    return Event(seat, act, TILES[code >> 10] if act == "draw" else None, (a, b))
