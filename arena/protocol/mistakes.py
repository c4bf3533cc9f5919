"""Why output that a bot meant as its answer didn't count as one."""

import re
from collections.abc import Sequence

import msgpack

from arena.protocol.answers import shown
from arena.protocol.reader import decode_line, loose_base64, packed_length, unpack_map

_BYTE_LIST = re.compile(rb"\b1[23]\d[, ]+1[6-9]\d(?:[, ]+\d{1,3}){6}")
_RAW_MESSAGE = re.compile(rb"type(?:\xa4play|\xa5ready)")
_JSON = re.compile(rb"""["']type["']\s*:\s*["'](?:play|ready)""")
_LONGEST_PREFIX = 2048


def name_mistake(lines: Sequence[bytes], partial: bytes, wanted: bytes) -> str | None:
    """`lines` are the ones that the arena ignored in this turn, and `partial` has no newline yet."""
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
