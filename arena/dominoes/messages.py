"""This module writes the lines that the arena sends to a bot, as protocol.md describes them.

A line is a msgpack map in base64. Turns and ends of hands are sent most often, so they are msgspec's structs, which
pack in one call, and each event in them is packed only once.
"""

import json
from binascii import a2b_base64, b2a_base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import msgpack
from msgspec import Raw, Struct
from msgspec.msgpack import Encoder

from arena.dominoes import Hand, Move, Rules, Tile
from arena.dominoes.limits import Limits
from arena.dominoes.match import view_event
from arena.dominoes.tiles import tiles_in

VERSION = 1

_pack = Encoder().encode


class _Turn(Struct, tag="turn"):
    id: int
    seat: int
    hand: Sequence[Tile]
    ends: Sequence[int]
    moves: Sequence[Move]
    events: Sequence[Raw]
    counts: Sequence[int]
    boneyard: int
    scores: Sequence[int]
    move_ms: int
    bank_ms: int


class _HandEnd(Struct, tag="hand_end"):
    end: str
    winner: int | None
    points: int
    left: Sequence[Sequence[Tile]]
    events: Sequence[Raw]
    scores: Sequence[int]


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
    seat = hand.seat
    tiles, events = tiles_in(hand.masks[seat]), list(map(_SEEN_BY[seat], hand.codes))
    turn = _Turn(
        turn_id, seat, tiles, hand.ends, hand.moves, events, hand.counts, len(hand.stock), scores, move_ms, bank_ms
    )
    return b2a_base64(_pack(turn))


def hand_end_line(hand: Hand, scores: Sequence[int], seat: int) -> bytes:
    return _hand_end_line(hand, tuple(scores), seat if hand.rules.game == "draw" else 0)


def line_as_json(line: bytes) -> str:
    """Return a line that the arena wrote as JSON."""
    return json.dumps(decode_own_line(line), default=repr)


@lru_cache(maxsize=1)  # In the block game, every seat gets the same line.
def _hand_end_line(hand: Hand, scores: tuple[int, ...], seat: int) -> bytes:
    assert hand.result is not None
    left, events = list(map(tiles_in, hand.masks)), list(map(_SEEN_BY[seat], hand.codes))
    return b2a_base64(_pack(_HandEnd(*hand.result, left, events, scores)))


class _EventsSeenBy(dict[int, Raw]):
    """This cache holds events by their codes, packed as one seat sees them."""

    def __init__(self, viewer: int) -> None:
        self.viewer = viewer

    def __missing__(self, code: int) -> Raw:
        seat, act, tile, ends = view_event(code, self.viewer)
        fields = {"seat": seat, "act": act, "ends": ends, "tile": tile}
        self[code] = Raw(_pack({key: value for key, value in fields.items() if value is not None}))
        return self[code]


_SEEN_BY = [_EventsSeenBy(seat).__getitem__ for seat in range(4)]
