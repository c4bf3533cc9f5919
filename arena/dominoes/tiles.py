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

# A table over whole masks would have 2^28 rows, so such tables come in parts.
HALF = 14
LOWER_HALF = (1 << HALF) - 1


def mask_of(tiles: Iterable[Tile]) -> int:
    return sum(BIT[a][b] for a, b in tiles)


def lead_priority(tile: Tile) -> tuple[bool, int, Tile]:
    """Where the first lead is forced, the dealt tile with the highest is led."""
    return tile[0] == tile[1], sum(tile), tile


def tiles_in(mask: int) -> tuple[Tile, ...]:
    """The tiles, highest first."""
    first, second, third, fourth = _QUARTERS
    return fourth[mask >> 21] + third[mask >> 14 & 127] + second[mask >> 7 & 127] + first[mask & 127]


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
