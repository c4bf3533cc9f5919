"""What a seat saw on one turn, drawn as text."""

from arena.dominoes import Move
from arena.render.text.tiles import draw_hand, draw_line, lay_out, spell
from arena.sdk import Turn
from arena.text import counted


def draw_position(turn: Turn) -> str:
    line = lay_out(event.tile for event in turn.events if event.act == "play" and event.tile)
    side = turn.seat % len(turn.scores)
    others = ", ".join(str(score) for other, score in enumerate(turn.scores) if other != side)
    parts = [f"  Seat {turn.seat} has {counted(turn.scores[side], 'point')} to {others}."]
    parts += [f"  {_describe_seat(turn, seat)}" for seat in range(turn.rules.players) if seat != turn.seat]
    parts += ["  The line:", draw_line(line)] if line else ["  It has the lead."]
    return "\n".join([*parts, "  Its tiles:", draw_hand(turn.hand)])


def describe_move(move: Move, turn: Turn) -> str:
    return spell([move]) + (f" on the {move[0]}" if turn.ends else "")


def _describe_seat(turn: Turn, seat: int) -> str:
    lacked = sorted({end for event in turn.events if event.seat == seat for end in event.ends or ()})
    text = f"Seat {seat} holds {counted(turn.counts[seat], 'tile')}"
    return f"{text}, and couldn't match {' or '.join(map(str, lacked))}." if lacked else f"{text}."
