"""This module writes the lines that the arena sends to a bot, as protocol.md describes them.

A line is a msgpack map in base64. Turns and ends of hands are sent most often, so they are filled into templates from
parts that are already packed. Those templates and tables come last, after the helpers that build them.
"""

import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any

import msgpack

from arena.dominoes import Hand, Rules
from arena.dominoes.limits import Limits
from arena.dominoes.match import view_event
from arena.dominoes.tiles import HALF, LOWER_HALF, tile_set

VERSION = 1

_packer = msgpack.Packer()
_pack = _packer.pack
_ARRAY_OF = [_packer.pack_array_header(length) for length in range(256)]


def encode_line(message: Mapping[str, object]) -> bytes:
    return b2a_base64(_pack(message))


def decode_own_line(line: bytes) -> dict[str, Any]:
    """Decode a line that the arena wrote. A bot's lines can't be trusted, so they go through answers.py."""
    message: dict[str, Any] = msgpack.unpackb(a2b_base64(line), use_list=False)
    return message


def hello_line(rules: Rules, limits: Limits) -> bytes:
    told = {"move_ms": limits.move_ms, "bank_ms": limits.bank_ms, "memory_mb": limits.memory_mb}
    return encode_line({"type": "hello", "protocol": VERSION, "rules": asdict(rules), "limits": told})


def match_line(seat: int, seed: int) -> bytes:
    return encode_line({"type": "match", "seat": seat, "seed": seed})


def match_end_line(scores: Sequence[int], ranks: Sequence[int]) -> bytes:
    return encode_line({"type": "match_end", "scores": scores, "ranks": ranks})


def turn_line(turn_id: int, hand: Hand, scores: Sequence[int], move_ms: int, bank_ms: int) -> bytes:
    seat, events = hand.seat, hand.codes
    mask, (lower, upper) = hand.masks[seat], _packed_tiles(hand.rules.tiles)
    # A number below 128 is its own byte in msgpack, and %c writes that.
    return b2a_base64(
        _TURN
        % (
            _pack(turn_id),
            seat,
            _ARRAY_OF[mask.bit_count()],
            upper[mask >> HALF],
            lower[mask & LOWER_HALF],
            _pack(hand.ends),
            _pack(hand.moves),
            _ARRAY_OF[len(events)],
            b"".join(map(_SEEN_BY[seat], events)),
            _pack(hand.counts),
            len(hand.stock),
            _pack(scores),
            _pack(move_ms),
            _pack(bank_ms),
        )
    )


def hand_end_line(hand: Hand, scores: Sequence[int], seat: int) -> bytes:
    return _hand_end_line(hand, tuple(scores), seat if hand.rules.game == "draw" else 0)


def line_as_json(line: bytes) -> str:
    """Return a line that the arena wrote as JSON."""
    return json.dumps(decode_own_line(line), default=repr)


@lru_cache(maxsize=1)  # In the block game, every seat gets the same line.
def _hand_end_line(hand: Hand, scores: tuple[int, ...], seat: int) -> bytes:
    assert hand.result is not None
    (end, winner, points), (lower, upper) = hand.result, _packed_tiles(hand.rules.tiles)
    left = [_ARRAY_OF[mask.bit_count()] + upper[mask >> HALF] + lower[mask & LOWER_HALF] for mask in hand.masks]
    return b2a_base64(
        _HAND_END
        % (
            _pack(end),
            _pack(winner),
            _pack(points),
            _ARRAY_OF[len(left)],
            b"".join(left),
            _ARRAY_OF[len(hand.codes)],
            b"".join(map(_SEEN_BY[seat], hand.codes)),
            _pack(scores),
        )
    )


def _template(kind: str, **blanks: bytes) -> bytes:
    """Return a packed message with blanks in place of its values."""
    start = _packer.pack_map_header(len(blanks) + 1) + _pack("type") + _pack(kind)
    return start + b"".join(_pack(key) + blank for key, blank in blanks.items())


_TURN = _template(
    "turn",
    id=b"%b",
    seat=b"%c",
    hand=b"%b%b%b",
    ends=b"%b",
    moves=b"%b",
    events=b"%b%b",
    counts=b"%b",
    boneyard=b"%c",
    scores=b"%b",
    move_ms=b"%b",
    bank_ms=b"%b",
)
_HAND_END = _template("hand_end", end=b"%b", winner=b"%b", points=b"%b", left=b"%b%b", events=b"%b%b", scores=b"%b")


@cache
def _packed_tiles(name: str) -> tuple[Any, Any]:
    return tile_set(name).sums_by_mask(_pack, b"")


class _EventsSeenBy(dict[int, bytes]):
    """This cache holds events by their codes, packed as one seat sees them."""

    def __init__(self, viewer: int) -> None:
        self.viewer = viewer

    def __missing__(self, code: int) -> bytes:
        seat, act, tile, ends = view_event(code, self.viewer)
        fields = {"seat": seat, "act": act, "ends": ends, "tile": tile}
        self[code] = _pack({key: value for key, value in fields.items() if value is not None})
        return self[code]


_SEEN_BY = [_EventsSeenBy(seat).__getitem__ for seat in range(4)]
