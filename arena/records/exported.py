"""A match in the public JSON format. Its shape is checked here, and its play in replay.py."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from arena.dominoes import Rules, Tile
from arena.errors import ArenaError, InputError
from arena.records.stored import pack_side
from arena.settings.limits import Limits

FORMAT = 1  # Of all public JSON. The database has a version of its own.
Count = Annotated[int, Meta(ge=0, lt=2**53)]
Shape = TypeVar("Shape")


class Mismatch(ArenaError):
    """Well-formed records that can't be true."""


class ExportedEvent(Struct, omit_defaults=True, frozen=True, gc=False):
    seat: int
    act: str
    ends: tuple[int, int] | None = None
    tile: Tile | None = None
    ms: Annotated[float, Meta(ge=0, le=1e12)] | None = None
    note: str = ""


class ExportedHand(Struct):
    dealt: list[list[Tile]]
    boneyard: list[Tile]
    leader: int
    events: list[ExportedEvent]
    end: str
    winner: int | None
    points: int


class ExportedFault(Struct):
    seat: int
    kind: str
    detail: str
    hand: int
    event: int


class ExportedMatch(Struct, omit_defaults=True, kw_only=True):
    format: Annotated[int, Meta(ge=1, le=FORMAT)]
    match: Count
    deal: int
    round: int | None = None
    versions: list[int | None] | None = None
    rules: Rules
    bots: list[str]
    scores: list[int]
    ranks: list[int]
    faults: list[ExportedFault]
    limits: Limits | None = None  # This and the seeds are absent from older exports.
    seeds: list[int] | None = None
    hands: list[ExportedHand]


def json_line(match: ExportedMatch) -> bytes:
    """In ASCII, with its newline."""
    line = msgspec.json.encode(match)
    return (line if line.isascii() else json.dumps(msgspec.to_builtins(match), separators=(",", ":")).encode()) + b"\n"


def read_match(line: bytes | str, source: str = "The record") -> ExportedMatch:
    """`source` says where the line is from. A line that names its match but has the wrong shape is a Mismatch."""
    try:
        return msgspec.json.decode(line, type=ExportedMatch)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        number = read_object(line, source).get("match")
        if type(number) is int:
            raise Mismatch(f"Match {number} is malformed: {error}.") from None
        raise InputError(f"{source} isn't a match from `arena export`: {error}.") from None


def read_as(shape: type[Shape], text: bytes, source: str) -> Shape:
    try:
        return msgspec.convert(read_object(text, source), shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{source} is malformed: {error}.") from None


def read_object(text: bytes | str, source: str) -> dict[str, Any]:
    """A JSON object in a format that this arena knows."""
    try:
        fields = msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{source} isn't a JSON object: {error}.") from None
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(f"{source} has format {version}, and this arena reads up to {FORMAT}. Upgrade domino-arena.")
    return fields


def packed_sides(match: ExportedMatch, bots: Sequence[int]) -> bytes:
    """Its summary as it would be stored. `bots` holds their ids by side."""
    sides, packed = len(bots), b""
    for side, bot in enumerate(bots):
        events = (event for hand in match.hands for event in hand.events if event.seat % sides == side)
        micros = [round(event.ms * 1000) for event in events if event.ms is not None]
        kind = next((fault.kind for fault in match.faults if fault.seat % sides == side), None)
        packed += pack_side(bot, match.scores[side], match.ranks[side], kind, micros)
    return packed
