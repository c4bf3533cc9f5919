"""Tiles, and sets of tiles as bit masks.

A tile's number is its place in TILES, and bit n of a mask stands for tile number n.
"""

from collections.abc import Iterable

Tile = tuple[int, int]  # (high, low)
Move = tuple[int, int]  # (the half laid against the line, the half left open)

TILES: tuple[Tile, ...] = tuple((high, low) for high in range(7) for low in range(high + 1))
NUMBER = {way: number for number, tile in enumerate(TILES) for way in (tile, tile[::-1])}
BITS = [1 << number for number in range(len(TILES))]
BIT = [[BITS[NUMBER[a, b]] for b in range(7)] for a in range(7)]
SUIT = [sum(row) for row in BIT]

# A table over whole masks would have 2^28 rows, so such tables come in two halves.
HALF = 14
LOWER_HALF = (1 << HALF) - 1


def mask_of(tiles: Iterable[Tile]) -> int:
    return sum(BIT[a][b] for a, b in tiles)


def tiles_in(mask: int) -> tuple[Tile, ...]:
    """The tiles, highest first."""
    tiles = []
    while mask:
        number = mask.bit_length() - 1
        tiles.append(TILES[number])
        mask ^= BITS[number]
    return tuple(tiles)


def _pip_table(tiles: tuple[Tile, ...]) -> list[int]:
    table = [0]
    for a, b in tiles:
        table += [pips + a + b for pips in table]
    return table


_LOWER_PIPS, _UPPER_PIPS = _pip_table(TILES[:HALF]), _pip_table(TILES[HALF:])


def pips_in(mask: int) -> int:
    return _LOWER_PIPS[mask & LOWER_HALF] + _UPPER_PIPS[mask >> HALF]


def _move_table(end: int) -> dict[int, tuple[Move, ...]]:
    table: dict[int, tuple[Move, ...]] = {0: ()}
    for other in range(7):
        table |= {mask | BIT[end][other]: ((end, other), *moves) for mask, moves in table.items()}
    return table


# MOVES_AT[end][mask & SUIT[end]] holds the moves against that end, descending.
MOVES_AT = [_move_table(end) for end in range(7)]
