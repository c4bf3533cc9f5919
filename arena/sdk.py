"""All that a Python bot needs. It depends only on msgpack, and works when copied beside a bot.

from arena.sdk import Move, Turn, run

def choose(turn: Turn) -> Move:
    return max(turn.moves, key=sum)

run(choose)
"""

import os
import random
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any, BinaryIO, NamedTuple

import msgpack

__all__ = ["Event", "Move", "Rules", "Tile", "Turn", "run"]

Tile = tuple[int, int]  # (high, low)
Move = tuple[int, int]  # (the half laid against the line, the half left open)


class Rules(NamedTuple):
    players: int
    teams: bool
    hand_size: int
    target: int
    game: str
    first_lead: str
    next_lead: str
    subtract_own: bool
    tie: str
    tiles: str = "double-six"
    score: str = "others"
    block: str = "side"
    capicua: int = 0


class Event(NamedTuple):
    seat: int
    act: str  # "play", "pass" or "draw"
    tile: Tile | None  # A play's move, or a tile that you drew.
    ends: tuple[int, ...] | None  # What a seat that passed or drew couldn't match.


class Turn(NamedTuple):
    seat: int
    hand: tuple[Tile, ...]
    ends: tuple[int, ...]  # (high, low), or empty before the lead.
    moves: tuple[Move, ...]  # Return one of these.
    events: tuple[Event, ...]  # This hand so far.
    counts: tuple[int, ...]  # Tiles held, by seat.
    boneyard: int
    scores: tuple[int, ...]  # By side.
    move_ms: int
    bank_ms: int
    rules: Rules


_new = tuple.__new__
_turn_fields = itemgetter(*Turn._fields)
_HAND_END = b2a_base64(b"\x87\xa4type\xa8hand_end", newline=False)  # The longest lines usually start so.


def run(
    choose: Callable[[Turn], Move | tuple[Move, str] | tuple[Move, str, Sequence[float]]],
    on_message: Callable[[dict[str, Any]], object] | None = None,
) -> None:
    """Play until the arena closes the input.

    `choose` returns a move, or a move and a note for the replay, or those and its chances after each of the moves.
    `on_message` sees every other message.
    `print` goes to the bot's log, and `random` is seeded for each match so that matches repeat.
    """
    wire = _take_standard_output()
    for line in _lines_when_debugging() if "ARENA_DEBUG_INPUT" in os.environ else sys.stdin.buffer:
        if line.isspace() or (not on_message and line.startswith(_HAND_END)):
            continue
        message = msgpack.unpackb(a2b_base64(line), use_list=False)
        kind = message.get("type")
        if kind == "match":
            random.seed(message["seed"])
        if kind != "turn" and on_message:
            on_message(message)
        if kind == "hello":
            rules = Rules(**{key: value for key, value in message["rules"].items() if key in Rules._fields})
            _send(wire, {"type": "ready", "protocol": 1})
        elif kind == "turn":
            _send(wire, _play(message["id"], choose(_turn(message, rules))))


def _take_standard_output() -> BinaryIO:
    """Keep the real output for the protocol, and send all other writing, even a C library's, to the log."""
    wire = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    wire.write(b"\n")  # Ends any text that was printed earlier without a newline.
    return wire


def _lines_when_debugging() -> Iterator[bytes]:
    """Under `arena debug`, the terminal becomes standard input, and `breakpoint()` waits for the chosen line."""
    terminal, chosen = map(int, os.environ.pop("ARENA_DEBUG_INPUT").split())
    lines, hook = os.fdopen(os.dup(0), "rb"), sys.breakpointhook
    os.dup2(terminal, 0)
    for number, line in enumerate(lines):
        sys.breakpointhook = hook if number >= chosen else lambda *args, **keywords: None
        yield line


def _turn(message: dict[str, Any], rules: Rules) -> Turn:
    """`_new` skips a named tuple's own constructor, which would be a third of a quick bot's work."""
    events = tuple([_new(Event, (e["seat"], e["act"], e.get("tile"), e.get("ends"))) for e in message["events"]])
    message["events"], message["rules"] = events, rules
    return _new(Turn, _turn_fields(message))


def _play(turn_id: int, choice: Any) -> dict[str, Any]:
    answer = {"type": "play", "id": turn_id, "tile": choice}
    if isinstance(choice, (tuple, list)) and len(choice) in (2, 3) and hasattr(choice[0], "__len__"):
        answer["tile"], note, *values = choice
        answer["note"] = str(note)[:200]
        if values:
            answer["values"] = _as_floats(values[0])
    return answer


def _as_floats(values: Any) -> list[float] | None:
    """Bad values are never a fault."""
    try:
        return [float(value) for value in values]
    except (TypeError, ValueError, OverflowError):
        return None


def _send(wire: BinaryIO, message: dict[str, Any]) -> None:
    wire.write(b2a_base64(_packer.pack(message)))


def _plain(value: Any) -> Any:
    """Lets a move be made of numpy's numbers or arrays."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"choose() must return one of turn.moves, not {value!r}")


_packer = msgpack.Packer(default=_plain, unicode_errors="replace")  # A new one for each answer would be slow.
