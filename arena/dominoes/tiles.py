"""This module defines tiles, sets of tiles, the open ends of the line and events, in forms that are quick to play.

A tile's number is its place in TILES, and bit n of a mask stands for tile number n. There is one shared `Ends` for each
pair of open numbers, which knows the moves that fit and where they lead. An event is packed into one integer.

The lookup tables come last, after the helpers that build them.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

Tile = tuple[int, int]  # The higher half comes first.
Move = tuple[int, int]  # The half laid against the line comes first, and then the half left open.

TILES: tuple[Tile, ...] = tuple((high, low) for high in range(7) for low in range(high + 1))
NUMBER = {way: number for number, tile in enumerate(TILES) for way in (tile, tile[::-1])}
BITS = [1 << number for number in range(len(TILES))]
BIT = [[BITS[NUMBER[a, b]] for b in range(7)] for a in range(7)]
SUIT = [sum(row) for row in BIT]

# A table over whole masks would have 2^28 rows, so such tables come in parts.
HALF = 14
LOWER_HALF = (1 << HALF) - 1

ACTS = ("play", "pass", "draw")


def mask_of(tiles: Iterable[Tile]) -> int:
    return sum(BIT[a][b] for a, b in tiles)


def lead_priority(tile: Tile) -> tuple[bool, int, Tile]:
    """Return the tile's priority. Where the first lead is forced, the dealt tile with the highest priority is led."""
    return tile[0] == tile[1], sum(tile), tile


def tiles_in(mask: int) -> tuple[Tile, ...]:
    """Return the tiles of a mask, highest first."""
    first, second, third, fourth = _QUARTERS
    return fourth[mask >> 21] + third[mask >> 14 & 127] + second[mask >> 7 & 127] + first[mask & 127]


def tile_name(tile: Tile) -> str:
    return f"{max(tile)}-{min(tile)}"


class Ends:
    __slots__ = ("after", "fitting", "moves", "numbers")

    def __init__(self, *numbers: int) -> None:
        self.numbers = numbers  # The higher comes first. There are none before the lead.
        self.fitting = SUIT[numbers[0]] | SUIT[numbers[1]] if numbers else 0
        self.after: dict[Move, Ends] = {}  # This has every move that fits, in descending order.
        self.moves: dict[int, tuple[Move, ...]] = {}  # This caches the moves by the mask of a seat's fitting tiles.

    def list_moves(self, fitting: int) -> tuple[Move, ...]:
        self.moves[fitting] = tuple(move for move in self.after if fitting & BIT[move[0]][move[1]])
        return self.moves[fitting]

    def __reduce__(self) -> tuple[object, ...]:
        """Let a copied or pickled hand share the same ends."""
        return ends_of, self.numbers


def ends_of(*numbers: int) -> Ends:
    return _ALL[tuple(sorted(numbers, reverse=True))]


class Event(NamedTuple):
    seat: int
    act: str  # The act is one of ACTS.
    tile: tuple[int, int] | None = None  # This is a play's move, or the tile drawn.
    ends: tuple[int, ...] | None = None  # A seat that passed or drew couldn't match these.


def event_code(seat: int, act: str, numbers: tuple[int, ...], drawn: int = 0) -> int:
    return drawn << 10 | seat << 8 | ACTS.index(act) << 6 | numbers[0] << 3 | numbers[1]


def split_event(code: int) -> tuple[str, int, int]:
    """Return the act, and then a play's move or the ends at a pass or draw."""
    return ACTS[code >> 6 & 3], code >> 3 & 7, code & 7


@cache
def event_of(code: int) -> Event:
    seat, (act, a, b) = code >> 8 & 3, split_event(code)
    if act == "play":
        return Event(seat, act, (a, b))
    return Event(seat, act, TILES[code >> 10] if act == "draw" else None, (a, b))


def _tile_table(tiles: tuple[Tile, ...]) -> list[tuple[Tile, ...]]:
    table: list[tuple[Tile, ...]] = [()]
    for tile in tiles:
        table += [(tile, *lower) for lower in table]
    return table


_QUARTERS = [_tile_table(TILES[start : start + 7]) for start in range(0, len(TILES), 7)]


def _pip_table(tiles: tuple[Tile, ...]) -> list[int]:
    table = [0]
    for a, b in tiles:
        table += [pips + a + b for pips in table]
    return table


LOWER_PIPS, UPPER_PIPS = _pip_table(TILES[:HALF]), _pip_table(TILES[HALF:])


_ALL: dict[tuple[int, ...], Ends] = {numbers: Ends(*numbers) for numbers in ((), *TILES)}
NO_ENDS = ends_of()

for high, low in TILES:
    NO_ENDS.after[high, low] = ends_of(high, low)
    for against, kept in ((high, low), (low, high)):
        for opened in range(6, -1, -1):
            ends_of(high, low).after[against, opened] = ends_of(kept, opened)
