"""This module turns a bot's output into its answers. Any bytes at all cost bounded time and memory.

An `AnswerReader` splits the output into lines and decodes them. `check_ready` and `read_move` judge an answer, and
raise FaultError for a bad one. When no answer comes, `name_mistake` looks for a common slip in what the bot did write.
"""

import re
from binascii import a2b_base64
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import msgpack

from arena.dominoes import Move
from arena.dominoes.faults import FaultError
from arena.dominoes.messages import VERSION
from arena.text import quote

MAX_LINE = 64 * 1024
MAX_TURN_OUTPUT = 1024 * 1024
MAX_NOTE = 200
_TOO_SHORT_TO_HURT = 256
_STRAYS_KEPT = 32
_LONGEST_PREFIX = 2048
_NUMBERS = (int, float)  # These are compared by exact type, because Python counts True as 1.

_BYTE_LIST = re.compile(rb"\b1[23]\d[, ]+1[6-9]\d(?:[, ]+\d{1,3}){6}")
_RAW_MESSAGE = re.compile(rb"type(?:\xa4play|\xa5ready)")
_JSON = re.compile(rb"""["']type["']\s*:\s*["'](?:play|ready)""")

# Keys and strings stay bytes, so text and binary read alike and bad UTF-8 is no error.
Message = dict[bytes, Any]


def decode_line(line: bytes) -> Message | None:
    """Return the map that a line holds, if it holds one and nothing else."""
    try:
        packed = a2b_base64(line, strict_mode=True)
    except ValueError:
        packed = loose_base64(line)
    return unpack_map(packed)


def loose_base64(line: bytes) -> bytes:
    """Decode despite a byte-order mark, outer spaces or missing padding. Return no bytes if the line isn't base64."""
    text = line.removeprefix(BOM_UTF8).strip().rstrip(b"=")
    try:
        return a2b_base64(text + b"=" * (-len(text) % 4), strict_mode=True)
    except ValueError:
        return b""


def unpack_map(packed: bytes) -> Message | None:
    try:
        if len(packed) > _TOO_SHORT_TO_HURT:
            # Unpacking reserves room for whatever the headers claim, so see first that it is all there.
            packed_length(packed)
        value = msgpack.unpackb(packed, raw=True, use_list=False, strict_map_key=False)
    except (ValueError, TypeError, OverflowError, RecursionError, msgpack.UnpackException):
        return None
    return value if type(value) is dict else None


def packed_length(packed: bytes) -> int:
    """Return the length of the first msgpack value, without building the value."""
    unpacker = msgpack.Unpacker(max_buffer_size=len(packed))
    unpacker.feed(packed)
    unpacker.skip()
    return unpacker.tell()


class AnswerReader:
    """The reader collects messages of the `wanted` type in `answers`, and hands stray text to `on_stray`."""

    def __init__(self, on_stray: Callable[[bytes], None]) -> None:
        self.wanted = b"ready"
        self.answers: deque[Message] = deque()
        self.partial = b""
        self.received = 0  # The bot has written this many bytes in this turn.
        self.ignored: deque[bytes] = deque(maxlen=_STRAYS_KEPT)  # This turn's other lines help diagnosis.
        self._on_stray = on_stray

    def feed(self, data: bytes) -> None:
        lines = (self.partial + data).split(b"\n")
        self.received += len(data)
        if self.received > MAX_LINE:
            self._check_sizes(lines)
        self.partial = lines.pop()
        for line in lines:
            message = decode_line(line) if line else None
            if message is not None and message.get(b"type") == self.wanted:
                self.answers.append(message)
            elif line.removeprefix(BOM_UTF8).strip():
                self.ignored.append(line)
                if message is None:
                    self._on_stray(line)

    def take(self) -> Message:
        """Return the oldest answer, which ends the turn."""
        self.received = len(self.partial)
        self.ignored.clear()
        return self.answers.popleft()

    def _check_sizes(self, lines: list[bytes]) -> None:
        if len(longest := max(lines, key=len)) > MAX_LINE:
            raise FaultError.quoting("protocol", "It wrote a line of over 64 KiB", longest)
        if self.received > MAX_TURN_OUTPUT:
            cause = "It wrote over 1 MiB to standard output in one turn, so move debug text to standard error"
            raise FaultError.quoting("protocol", cause, self.ignored[-1] if self.ignored else longest)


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


def shown(value: object, depth: int = 2, width: int = 20) -> str:
    """Return a short picture of a value of any size or depth."""
    if type(value) is bytes:
        return quote(value, width)
    if type(value) is tuple:
        items = [shown(item, depth - 1) for item in value[:4]] if depth else []
        if len(items) < len(value):
            items.append("...")
        return f"[{', '.join(items)}]"
    if value is None:
        return "nil"
    if isinstance(value, int | float):
        return str(value).lower()
    return "a map" if type(value) is dict else "an extension value"


def name_mistake(lines: Sequence[bytes], partial: bytes, wanted: bytes) -> str | None:
    """Name the slip that kept an answer from being read, if it is a known one.

    `lines` are those that the arena ignored in this turn, and `partial` has no newline yet.
    """
    if _is_answer(partial, wanted):
        return "its answer has no newline after it"
    for start, line in enumerate(lines):
        if len(line.strip()) in (60, 64, 76) and any(
            _is_answer(b"".join(part.strip() for part in [*lines, partial][start:end]), wanted)
            for end in range(start + 2, len(lines) + 2)
        ):
            return f"its base64 is wrapped at {len(line.strip())} columns, and must be one line"
    if _RAW_MESSAGE.search(b"\n".join([*lines, partial])):
        return "its answer is raw msgpack, and must be encoded as base64"
    for line in (partial, *reversed(lines)):
        if mistake := _mistake_in(line, wanted):
            return mistake
    return None


def answer_as_text(answer: Message) -> str:
    return "{" + ", ".join(f"{shown(key)}: {shown(value, width=200)}" for key, value in answer.items()) + "}"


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


def _mistake_in(line: bytes, wanted: bytes) -> str | None:
    packed = loose_base64(line)
    if _JSON.search(line) or _JSON.search(packed):
        return "its answer is JSON, and must be msgpack in base64"
    if _BYTE_LIST.search(line):
        return "its answer is printed as a list of byte values, and must be base64"
    if (message := unpack_map(packed)) is not None:
        return f'its message has "type": {shown(message.get(b"type"))} where "{wanted.decode()}" was due'
    if _has_trailing_bytes(packed):
        return "its answer has zeros or other bytes after the message, so encode only the used part of the buffer"
    if re.fullmatch(rb"b'[\w+/=]+(\\n)?'\s*", line):
        return "its answer is printed as a Python bytes literal, so decode it before printing"
    if _is_answer(line.translate(bytes.maketrans(b"-_", b"+/")), wanted):
        return "its answer is in URL-safe base64, and must use the standard alphabet"
    tail = line[-_LONGEST_PREFIX:]
    # The base64 of a small map starts with one of these letters.
    if any(_is_answer(tail[found.start() :], wanted) for found in re.finditer(rb"[g-j3]", tail)):
        return "debug text with no newline is stuck to the front of its answer, so print it to standard error"
    return None


def _is_answer(line: bytes, wanted: bytes) -> bool:
    message = decode_line(line)
    return message is not None and message.get(b"type") == wanted


def _has_trailing_bytes(packed: bytes) -> bool:
    try:
        return b"type" in (unpack_map(packed[: packed_length(packed)]) or {})
    except (ValueError, msgpack.UnpackException):
        return False
