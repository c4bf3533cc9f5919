"""A record is a finished match, packed as it is stored. docs/formats.md describes the bytes."""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

import msgpack

from arena.dominoes import Hand
from arena.dominoes.faults import FAULT_KINDS, Fault

# A side packs its bot's id, score, rank, fault (0, or 1 + its place in FAULT_KINDS), moves asked, total and worst ms.
SIDE = Struct("<IIBBIff")
BENCHED = 1 + FAULT_KINDS.index("benched")
ENDS = ("domino", "block", "forfeit")


class Record(NamedTuple):
    match: int
    sides: bytes
    hands: bytes
    faults: tuple[Fault, ...]


class Side(NamedTuple):
    """A side has the fields of SIDE, unpacked."""

    bot: int
    score: int
    rank: int
    fault: int
    moves: int
    total_ms: float
    worst_ms: float


class StoredHand(NamedTuple):
    deck: bytes
    leader: int
    events: bytes  # Each is the low byte of its code in tiles.py. Seats follow from the order of play.
    micros: dict[int, int]  # These time the moves that a bot was asked for, by their places in `events`.
    notes: dict[int, str]
    end: int  # This is a place in ENDS.
    winner: int | None
    points: int


def store_hand(hand: Hand, micros: dict[int, int], notes: dict[int, str]) -> tuple[object, ...]:
    """Return the fields of a StoredHand."""
    end, winner, points = hand.result or ("forfeit", None, 0)
    events = bytes([code & 255 for code in hand.codes])
    return hand.deck, hand.leader, events, micros, notes, ENDS.index(end), winner, points


def pack_hands(hands: Sequence[tuple[object, ...]]) -> bytes:
    packed: bytes = msgpack.packb(hands)
    return packed


def unpack_hands(packed: bytes) -> list[StoredHand]:
    return list(map(StoredHand._make, msgpack.unpackb(packed, strict_map_key=False)))


def unpack_sides(packed: bytes) -> list[Side]:
    return list(map(Side._make, SIDE.iter_unpack(packed)))


def pack_side(bot: int, score: int, rank: int, fault_kind: str | None, micros: Sequence[int]) -> bytes:
    kind = FAULT_KINDS.index(fault_kind) + 1 if fault_kind else 0
    return SIDE.pack(bot, score, rank, kind, len(micros), sum(micros) / 1000, max(micros, default=0) / 1000)
