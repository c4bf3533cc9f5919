"""This module defines tiles, sets of tiles, the open ends of the line and events, in forms that are quick to play.

A tile's number is its place in the order 0-0, 1-0, 1-1, 2-0 and so on, so a smaller set's numbers begin a larger one's.
Bit n of a mask stands for tile number n. A `TileSet` has one shared `Ends` for each pair of open numbers, which knows
the moves that fit and where they lead. An event is packed into one integer.
"""

from collections.abc import Iterable
from functools import cache
from typing import Generic, NamedTuple, TypeVar

Tile = tuple[int, int]  # The higher half comes first.
Move = tuple[int, int]  # The half laid against the line comes first, and then the half left open.
Sum = TypeVar("Sum", int, tuple[Tile, ...])

ACTS = ("play", "pass", "draw")
SETS = {"double-six": 6, "double-nine": 9}  # Each set has every tile up to this number.

_NUMBERS = range(max(SETS.values()) + 1)
TILE: tuple[Tile, ...] = tuple((high, low) for high in _NUMBERS for low in range(high + 1))
NUMBER = {way: number for number, tile in enumerate(TILE) for way in (tile, tile[::-1])}
BITS = [1 << number for number in range(len(TILE))]
BIT = [[BITS[NUMBER[a, b]] for b in _NUMBERS] for a in _NUMBERS]

# A table over whole masks would be far too large, so a mask's pips are looked up in two parts, which are split here.
HALF = 14
LOWER_HALF = (1 << HALF) - 1
_MOST_CACHED = 8192


class Event(NamedTuple):
    seat: int
    act: str  # The act is one of ACTS.
    tile: tuple[int, int] | None = None  # This is a play's move, or the tile drawn.
    ends: tuple[int, ...] | None = None  # A seat that passed or drew couldn't match these.


class TileSet:
    """Get one from `tile_set`, which makes each only once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.numbers = range(SETS[name] + 1)
        self.tiles = TILE[: NUMBER[SETS[name], SETS[name]] + 1]
        self.every_tile = mask_of(self.tiles)
        self.suits = [sum(BIT[number]) & self.every_tile for number in self.numbers]
        lower, upper = [list(map(sum, tiles)) for tiles in (self.tiles[:HALF], self.tiles[HALF:])]
        self.lower_pips = _sum_table(lower, 0)
        self.upper_pips = _sum_table(upper, 0) if len(upper) <= HALF else _Sums(upper, 0)
        self._ends = {numbers: Ends(self, numbers) for numbers in ((), *self.tiles)}
        self.no_ends = self._ends[()]
        for high, low in self.tiles:
            self.no_ends.after[high, low] = line = self.ends(high, low)
            for against, kept in ((high, low), (low, high)):
                line.after |= {(against, opened): self.ends(kept, opened) for opened in reversed(self.numbers)}
        moves = [(against, opened) for against in self.numbers for opened in self.numbers]
        events = [("play", *move) for move in moves] + [(act, *ends) for act in ACTS[1:] for ends in self.tiles]
        # An event is stored in one byte. Numbers of three bits are packed there, and larger ones' events are counted.
        is_small = max(self.numbers) < 8
        self.stored_events = {
            ACTS.index(act) << 6 | a << 3 | b if is_small else at: (act, a, b) for at, (act, a, b) in enumerate(events)
        }
        self._codes = {event: list(SETS).index(name) << 16 | byte for byte, event in self.stored_events.items()}
        seats = range(4)
        self.plays = [{m: (self.event_code(seat, "play", m), BIT[m[0]][m[1]]) for m in moves} for seat in seats]
        self.passes: list[dict[tuple[int, ...], int]] = [
            {ends: self.event_code(seat, "pass", ends) for ends in self.tiles} for seat in seats
        ]

    def ends(self, *numbers: int) -> "Ends":
        return self._ends[tuple(sorted(numbers, reverse=True))]

    def event_code(self, seat: int, act: str, numbers: tuple[int, ...], drawn: int = 0) -> int:
        """Return an integer that holds the set, the number of a tile drawn, the seat, and the stored byte."""
        return self._codes[act, numbers[0], numbers[1]] | drawn << 10 | seat << 8

    def __reduce__(self) -> tuple[object, ...]:
        return tile_set, (self.name,)


@cache
def tile_set(name: str) -> TileSet:
    return TileSet(name)


class Ends:
    __slots__ = ("_tile_set", "after", "fitting", "moves", "numbers")

    def __init__(self, tiles: TileSet, numbers: tuple[int, ...]) -> None:
        self._tile_set = tiles
        self.numbers = numbers  # The higher comes first. There are none before the lead.
        self.fitting = tiles.suits[numbers[0]] | tiles.suits[numbers[1]] if numbers else 0
        self.after: dict[Move, Ends] = {}  # This has every move that fits, in descending order.
        self.moves: dict[int, tuple[Move, ...]] = {}  # This caches the moves by the mask of a seat's fitting tiles.

    def list_moves(self, fitting: int) -> tuple[Move, ...]:
        if len(self.moves) >= _MOST_CACHED:  # The larger set has half a million masks for each pair of ends.
            self.moves.clear()
        self.moves[fitting] = tuple(move for move in self.after if fitting & BIT[move[0]][move[1]])
        return self.moves[fitting]

    def __reduce__(self) -> tuple[object, ...]:
        """Let a copied or pickled hand share the same ends."""
        return TileSet.ends, (self._tile_set, *self.numbers)


def mask_of(tiles: Iterable[Tile]) -> int:
    return sum(BIT[a][b] for a, b in tiles)


def tiles_in(mask: int) -> tuple[Tile, ...]:
    """Return the tiles of a mask, highest first."""
    return _TILES_BY_MASK[mask]


def lead_priority(tile: Tile) -> tuple[bool, int, Tile]:
    """Return the tile's priority. Where the first lead is forced, the dealt tile with the highest priority is led."""
    return tile[0] == tile[1], sum(tile), tile


def tile_name(tile: Tile) -> str:
    return f"{max(tile)}-{min(tile)}"


@cache
def event_of(code: int) -> Event:
    seat, (act, a, b) = code >> 8 & 3, tile_set(list(SETS)[code >> 16]).stored_events[code & 255]
    if act == "play":
        return Event(seat, act, (a, b))
    return Event(seat, act, TILE[code >> 10 & 63] if act == "draw" else None, (a, b))


class _Sums(Generic[Sum]):
    """This stands in for a table that would be too large, by looking up each byte of the mask."""

    def __init__(self, values: list[Sum], nothing: Sum) -> None:
        self._tables: list[list[Sum]] = [_sum_table(values[at : at + 8], nothing) for at in range(0, len(values), 8)]

    def __getitem__(self, mask: int) -> Sum:
        tables, at = self._tables, 0
        total = tables[0][mask & 255]
        while mask := mask >> 8:
            at += 1
            total = tables[at][mask & 255] + total
        return total


def _sum_table(values: list[Sum], nothing: Sum) -> list[Sum]:
    table = [nothing]
    for value in values:
        table += [value + lower for lower in table]
    return table


_TILES_BY_MASK = _Sums[tuple[Tile, ...]]([(tile,) for tile in TILE], ())
