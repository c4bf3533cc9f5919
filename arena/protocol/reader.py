"""A bot's output, turned into its answers. Any bytes at all cost bounded time and memory."""

from binascii import a2b_base64
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable
from typing import Any

import msgpack

from arena.protocol.faults import FaultError

MAX_LINE = 64 * 1024
MAX_TURN_OUTPUT = 1024 * 1024
_TOO_SHORT_TO_HURT = 256
_STRAYS_KEPT = 32

# Keys and strings stay bytes, so text and binary read alike and bad UTF-8 is no error.
Message = dict[bytes, Any]


def decode_line(line: bytes) -> Message | None:
    """The map that a line holds, if it holds one and nothing else."""
    try:
        packed = a2b_base64(line, strict_mode=True)
    except ValueError:
        packed = loose_base64(line)
    return unpack_map(packed)


def loose_base64(line: bytes) -> bytes:
    """Decode despite a byte-order mark, spaces around it or missing padding. Empty if it isn't base64."""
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
    """The length of the first msgpack value, found without building it."""
    unpacker = msgpack.Unpacker(max_buffer_size=len(packed))
    unpacker.feed(packed)
    unpacker.skip()
    return unpacker.tell()


class AnswerReader:
    """Collects messages of the `wanted` type in `answers`, and hands other lines to `on_stray`."""

    def __init__(self, on_stray: Callable[[bytes], None]) -> None:
        self.wanted = b"ready"
        self.answers: deque[Message] = deque()
        self.partial = b""
        self.received = 0  # Bytes in this turn.
        self.ignored: deque[bytes] = deque(maxlen=_STRAYS_KEPT)  # This turn's other lines, for diagnosis.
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
        """The oldest answer, which ends the turn."""
        self.received = len(self.partial)
        self.ignored.clear()
        return self.answers.popleft()

    def _check_sizes(self, lines: list[bytes]) -> None:
        if len(longest := max(lines, key=len)) > MAX_LINE:
            raise FaultError.quoting("protocol", "It wrote a line of over 64 KiB", longest)
        if self.received > MAX_TURN_OUTPUT:
            cause = "It wrote over 1 MiB to standard output in one turn, so move debug text to standard error"
            raise FaultError.quoting("protocol", cause, self.ignored[-1] if self.ignored else longest)
