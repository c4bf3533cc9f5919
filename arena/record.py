"""A finished match, packed as it is stored. docs/formats.md describes the bytes."""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

import msgpack

from arena.dominoes import Event, Hand
from arena.faults import KINDS, Fault

FORMAT = 1
# Bot id, score, rank, fault (0, or 1 + its place in KINDS), moves asked, total ms and worst ms.
SIDE = Struct("<IIBBIff")
ACTS = ("play", "pass", "draw")
ENDS = ("domino", "block", "forfeit")


class Record(NamedTuple):
    match: int
    sides: bytes
    hands: bytes
    faults: tuple[Fault, ...]


class StoredHand(NamedTuple):
    deck: bytes
    leader: int
    events: bytes  # One byte each; see `split_event`. Seats follow from the order of play.
    micros: dict[int, int]  # The time of each move that a bot was asked for, by its place in `events`.
    notes: dict[int, str]
    end: int  # A place in ENDS.
    winner: int | None
    points: int


class _EventCodes(dict[Event, int]):
    def __missing__(self, event: Event) -> int:
        a, b = event.ends or event.tile or ()
        self[event] = ACTS.index(event.act) << 6 | a << 3 | b
        return self[event]


_event_code = _EventCodes().__getitem__
_pack = msgpack.Packer().pack


def split_event(code: int) -> tuple[str, int, int]:
    """The act, then a play's move or the ends at a pass or draw."""
    return ACTS[code >> 6], code >> 3 & 7, code & 7


def store_hand(hand: Hand, micros: dict[int, int], notes: dict[int, str]) -> tuple[object, ...]:
    """The fields of a StoredHand."""
    end, winner, points = hand.result or ("forfeit", None, 0)
    events = bytes(map(_event_code, hand.events))
    return hand.deck, hand.leader, events, micros, notes, ENDS.index(end), winner, points


def pack_hands(hands: Sequence[tuple[object, ...]]) -> bytes:
    return _pack(hands)


def unpack_hands(packed: bytes) -> list[StoredHand]:
    return list(map(StoredHand._make, msgpack.unpackb(packed, strict_map_key=False)))


def pack_side(bot: int, score: int, rank: int, fault: Fault | None, micros: Sequence[int]) -> bytes:
    kind = KINDS.index(fault.kind) + 1 if fault else 0
    return SIDE.pack(bot, score, rank, kind, len(micros), sum(micros) / 1000, max(micros, default=0) / 1000)
