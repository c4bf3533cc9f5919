"""An exported match, read back. Its shape is checked here, and its play in replay.py."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from arena.dominoes import Rules, Tile
from arena.errors import ArenaError, InputError
from arena.record import FORMAT, require_known_format

Count = Annotated[int, Meta(ge=0, lt=2**53)]
Shape = TypeVar("Shape")


class Mismatch(ArenaError):
    """Well-formed records that can't be true."""


class ExportedEvent(Struct):
    seat: int
    act: str
    tile: Tile | None = None
    ends: tuple[int, int] | None = None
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


class ExportedMatch(Struct):
    format: Annotated[int, Meta(ge=1, le=FORMAT)]
    match: Count
    deal: int
    rules: Rules
    bots: list[str]
    scores: list[int]
    ranks: list[int]
    faults: list[ExportedFault]
    hands: list[ExportedHand]
    round: int | None = None
    versions: list[int | None] | None = None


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
    if isinstance(version := fields.get("format"), int):
        require_known_format(version, source)
    return fields
