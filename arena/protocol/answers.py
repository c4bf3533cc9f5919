"""Rulings on what a bot answered."""

from arena.dominoes import Move
from arena.protocol import VERSION
from arena.protocol.faults import FaultError
from arena.protocol.reader import Message
from arena.text import quote

MAX_NOTE = 200
_NUMBERS = (int, float)  # Compared by exact type, because Python counts True as 1.


def check_ready(message: Message) -> None:
    version = message.get(b"protocol")
    if type(version) not in _NUMBERS or version != VERSION:
        raise FaultError("start", f'Its ready has "protocol": {shown(version)}, but the arena speaks {VERSION}')


def read_move(message: Message, turn_id: int, moves: tuple[Move, ...]) -> Move:
    answered = message.get(b"id")
    if answered != turn_id or type(answered) not in _NUMBERS:
        raise FaultError(
            "protocol",
            f'It answered turn {turn_id} with "id": {shown(answered)}, so answer each turn once and copy its id',
        )
    tile = message.get(b"tile")
    if tile in moves and type(tile[0]) in _NUMBERS and type(tile[1]) in _NUMBERS:
        return moves[moves.index(tile)]
    legal = ", ".join(map(shown, moves))
    raise FaultError("illegal", f"It played {shown(tile)} when its moves were {legal}{_likely_slip(tile, moves)}")


def read_note(message: Message) -> str:
    note = message.get(b"note")
    return note.decode(errors="replace")[:MAX_NOTE] if type(note) is bytes else ""


def _likely_slip(tile: object, moves: tuple[Move, ...]) -> str:
    if tile is None:
        return ': the answer has no "tile"'
    if type(tile) is bytes or (type(tile) is tuple and bytes in map(type, tile)):
        return ": the tile was sent as strings or bytes, and must be an array of two integers"
    if type(tile) is not tuple or len(tile) != 2 or not all(type(half) in _NUMBERS for half in tile):
        return ": the tile must be an array of two integers"
    if tile[::-1] in moves:
        return ': the tile is reversed, so send it as it stands in "moves", not as in "hand"'
    return ""


def shown(value: object, depth: int = 2, width: int = 20) -> str:
    """A short picture of a value of any size or depth."""
    if type(value) is bytes:
        return quote(value, width)
    if type(value) is tuple:
        items = [shown(item, depth - 1) for item in value[:4]] if depth else []
        return f"[{', '.join(items + ['...'] * (len(items) < len(value)))}]"
    if value is None:
        return "nil"
    if isinstance(value, int | float):
        return str(value).lower()
    return "a map" if type(value) is dict else "an extension value"
