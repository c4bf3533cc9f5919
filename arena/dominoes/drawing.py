"""This module draws tiles, positions and whole matches as text for a terminal, within 80 columns.

It also lists the moves for a person, and reads the one that they type.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from tabulate import tabulate

from arena.dominoes import Move, Tile
from arena.dominoes.views import HandView, MatchView, view_hand
from arena.dominoes.wording import describe_rules
from arena.sdk import Turn
from arena.text import counted

WIDTH = 80
_INDENT = "  "
_BOX = "┌┬┐│└┴┘─"
_TO_ASCII = str.maketrans(_BOX, "+++|+++-")


def draw_line(tiles: Iterable[Tile]) -> str:
    return _draw_rows(list(tiles), gap="", more="...")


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


def draw_position(turn: Turn) -> str:
    view = view_hand(turn.events)
    side = turn.seat % len(turn.scores)
    others = ", ".join(str(score) for other, score in enumerate(turn.scores) if other != side)
    parts = [f"  Seat {turn.seat} has {counted(turn.scores[side], 'point')} to {others}."]
    parts += [f"  {_describe_seat(turn, view, seat)}" for seat in range(turn.rules.players) if seat != turn.seat]
    parts += ["  The line:", draw_line(view.line)] if view.line else ["  It has the lead."]
    return "\n".join([*parts, "  Its tiles:", draw_hand(turn.hand)])


def _as_typed(move: Move, ends: Sequence[int]) -> str:
    return spell([move]) + (f" on the {move[0]}" if ends else "")


def match_as_text(view: MatchView) -> str:
    record = view.record
    heading = f"Match {record.match}: {' v '.join(view.sides)}\n{describe_rules(record.rules)}"
    hands = ["\n".join(_hand(view, number)) for number in range(len(view.hands))]
    last_faults = [fault.text for fault in view.faults if fault.hand == len(view.hands)]
    return "\n\n".join([heading, *hands, *last_faults, _score_sheet(view), view.verdict])


def menu(moves: Sequence[Move], ends: Sequence[int]) -> str:
    items = [f"{number:>3}) {_as_typed(move, ends)}" for number, move in enumerate(moves, 1)]
    per_row = WIDTH // (len(items[0]) + 2)
    return "\n".join("  ".join(items[start : start + per_row]) for start in range(0, len(items), per_row))


def read_choice(typed: str, moves: Sequence[Move], hand: Sequence[Tile], ends: Sequence[int]) -> Move:
    """Read a number from the menu, or a tile either way round. Raise ValueError with advice for anything else."""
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


def _draw_rows(tiles: Sequence[Tile], gap: str, more: str) -> str:
    """Draw the tiles in as many rows as they need. `more` ends a row that goes on in the next."""
    per_row = (WIDTH - len(_INDENT) - len(more)) // (len("┌─┬─┐") + len(gap))
    lines = []
    for start in range(0, len(tiles), per_row):
        row = tiles[start : start + per_row]
        lines.append(gap.join("┌─┬─┐" for _ in row))
        lines.append(gap.join(f"│{a}│{b}│" for a, b in row) + (more if start + per_row < len(tiles) else ""))
        lines.append(gap.join("└─┴─┘" for _ in row))
    return "\n".join(_INDENT + line for line in lines)


def _describe_seat(turn: Turn, view: HandView, seat: int) -> str:
    lacked = view.lacks(seat)
    text = f"Seat {seat} holds {counted(turn.counts[seat], 'tile')}"
    return f"{text}, and couldn't match {' or '.join(map(str, lacked))}." if lacked else f"{text}."


def _hand(view: MatchView, number: int) -> Iterator[str]:
    hand = view.hands[number]
    yield f"Hand {number + 1}"
    racks = [(name, spell(tiles)) for name, tiles in zip(view.seats, hand.dealt, strict=True)]
    if hand.boneyard:
        racks.append(("Boneyard", spell(hand.boneyard)))
    for row in tabulate(racks, [], "plain", disable_numparse=True).split("\n"):
        yield f"  {row}"
    yield ""
    for move in range(len(hand.steps) + 1):
        yield from (f"       {fault.text}" for fault in view.faults if (fault.hand, fault.move) == (number, move))
        if move < len(hand.steps):
            step = hand.steps[move]
            time = f" ({step.time})" if step.time else ""
            note = f' "{step.note}"' if step.note else ""
            yield f"  {move + 1:>3}  {view.seats[step.seat]} {step.text}{time}{note}"
    left = ", ".join(f"{name} {pips}" for name, pips in zip(view.seats, hand.pips, strict=True))
    yield f"\n  {hand.text} Pips left: {left}."


def _score_sheet(view: MatchView) -> str:
    rows: list[list[object]] = []
    for number, hand in enumerate(view.hands, 1):
        totals = [f"(+{hand.points}) {n}" if side == hand.winner else n for side, n in enumerate(hand.scores)]
        rows.append([number, hand.end, *totals])
    rows += [["Total", "", *view.record.scores], ["Rank", "", *view.record.ranks]]
    align = ["right", "left", *["right"] * len(view.sides)]
    return tabulate(rows, ["Hand", "End", *view.sides], disable_numparse=True, colalign=align)
