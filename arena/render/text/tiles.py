"""Tiles as text, within 80 columns. No I/O."""

from collections import deque
from collections.abc import Iterable, Sequence

from arena.dominoes import Move, Tile

WIDTH = 80
_INDENT = "  "
_BOX = "┌┬┐│└┴┘─"
_TO_ASCII = str.maketrans(_BOX, "+++|+++-")


def lay_out(plays: Iterable[Move]) -> list[Tile]:
    """The line from left to right, each tile turned so that touching halves match."""
    line: deque[Tile] = deque()
    for against, opened in plays:
        if not line or line[-1][1] == against:
            line.append((against, opened))
        else:
            line.appendleft((opened, against))
    return list(line)


def draw_line(tiles: Sequence[Tile]) -> str:
    return _draw_rows(tiles, gap="", more="...")


def draw_hand(tiles: Sequence[Tile]) -> str:
    return _draw_rows(tiles, gap=" ", more="")


def spell(tiles: Iterable[Sequence[int]]) -> str:
    return " ".join(f"{a}-{b}" for a, b in tiles)


def fit_encoding(text: str, encoding: str) -> str:
    try:
        _BOX.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_TO_ASCII)
    return text


def _draw_rows(tiles: Sequence[Tile], gap: str, more: str) -> str:
    """`more` ends a row that goes on in the next."""
    per_row = (WIDTH - len(_INDENT) - len(more)) // (len("┌─┬─┐") + len(gap))
    lines = []
    for start in range(0, len(tiles), per_row):
        row = tiles[start : start + per_row]
        lines.append(gap.join("┌─┬─┐" for _ in row))
        lines.append(gap.join(f"│{a}│{b}│" for a, b in row) + (more if start + per_row < len(tiles) else ""))
        lines.append(gap.join("└─┴─┘" for _ in row))
    return "\n".join(_INDENT + line for line in lines)
