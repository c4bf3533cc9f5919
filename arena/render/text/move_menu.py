"""The moves as a person is offered them, and reading the one that they type. No I/O."""

import re
from collections.abc import Sequence

from arena.dominoes import Move, Tile
from arena.render.text.tiles import WIDTH, spell


def menu(moves: Sequence[Move], ends: Sequence[int]) -> str:
    items = [
        f"{number:>3}) {spell([move])}{f' on the {move[0]}' if ends else ''}" for number, move in enumerate(moves, 1)
    ]
    per_row = WIDTH // (len(items[0]) + 2)
    return "\n".join("  ".join(items[start : start + per_row]) for start in range(0, len(items), per_row))


def read_choice(typed: str, moves: Sequence[Move], hand: Sequence[Tile], ends: Sequence[int]) -> Move:
    """A number from the menu, or a tile either way round. Raises ValueError with advice."""
    if numbered := {str(number): move for number, move in enumerate(moves, 1)}.get(typed):
        return numbered
    if not (halves := re.fullmatch(r"\[?([0-9])[-|:,/ ]+([0-9])\]?", typed)):
        raise ValueError(f"Type a number from 1 to {len(moves)}, a tile such as {spell(moves[:1])}, or q to leave.")
    a, b = map(int, halves.groups())
    for move in ((a, b), (b, a)):
        if move in moves:
            return move
    if (max(a, b), min(a, b)) not in hand:
        raise ValueError(f"You don't hold {a}-{b}.")
    raise ValueError(f"{a}-{b} doesn't fit: the ends are {ends[0]} and {ends[1]}.")
