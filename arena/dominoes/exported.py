"""These types are a match in the public JSON format. Its shape is checked here, and its play in replay.py.

`export_hand` and `packed_sides` convert between this format and the stored one of records.py.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from arena.dominoes import Rules, Tile
from arena.dominoes.limits import Limits
from arena.dominoes.records import ENDS, StoredHand, pack_side
from arena.dominoes.tiles import TILE, tile_set
from arena.errors import ArenaError, InputError

FORMAT = 1  # This is the version of all public JSON. The database has a version of its own.
LATER_FORMAT = 2  # JSON has this version only if an arena that knows the first would misjudge it.
Count = Annotated[int, Meta(ge=0, lt=2**53)]
Shape = TypeVar("Shape")
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)


class Mismatch(ArenaError):
    """Some records are well-formed, but can't be true."""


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


class MatchSummary(Struct, omit_defaults=True, kw_only=True):
    """A summary is a match without its hands."""

    format: Annotated[int, Meta(ge=1, le=LATER_FORMAT)]
    match: Count
    deal: int
    round: int | None = None
    versions: list[int | None] | None = None
    rules: Rules
    bots: list[str]
    scores: list[int]
    ranks: list[int]
    faults: list[ExportedFault]
    limits: Limits | None = None  # The limits and the seeds are absent from older exports.
    seeds: list[Count] | None = None

    def forfeited(self, side: int) -> bool:
        return any(self.rules.side_of(fault.seat) == side for fault in self.faults)


class ExportedMatch(MatchSummary, kw_only=True):
    hands: list[ExportedHand]

    def summary(self) -> MatchSummary:
        return MatchSummary(**{name: getattr(self, name) for name in MatchSummary.__struct_fields__})


def format_for(rules: Rules, has_partners: bool = False) -> int:
    return LATER_FORMAT if rules.later_options or has_partners else FORMAT


def json_line(match: MatchSummary) -> bytes:
    """Return the match as one line of ASCII, with its newline."""
    line = msgspec.json.encode(match)
    return (line if line.isascii() else json.dumps(msgspec.to_builtins(match), separators=(",", ":")).encode()) + b"\n"


def read_match(line: bytes | str, source: str = "The record") -> ExportedMatch:
    """Read one match. `source` says where the line is from.

    Raise Mismatch for a line that names its match but has the wrong shape.
    """
    try:
        match = msgspec.json.decode(line, type=ExportedMatch)
    except _UNREADABLE as error:
        if (number := _whole_number(_read_heading(line, source).match)) is not None:
            raise Mismatch(f"Match {number} is malformed: {error!s:.200}.") from None
        raise InputError(f"{source} isn't a match from `arena export`: {error!s:.200}.") from None
    require_sound_summary(match)
    return match


def require_sound_summary(match: MatchSummary) -> None:
    if match.limits and not is_possible(match.limits):
        raise Mismatch(f"Match {match.match} is malformed: its limits are impossible.")
    seats, sides = match.rules.players, match.rules.sides
    for key, size in (("bots", seats), ("versions", seats), ("seeds", seats), ("scores", sides), ("ranks", sides)):
        if (values := getattr(match, key)) is not None and len(values) != size:
            raise Mismatch(f"Match {match.match} is malformed: it should have {size} {key}, not {len(values):,}.")


def is_possible(limits: Limits) -> bool:
    return all(0 <= value < 2**63 for value in vars(limits).values())


def read_as(shape: type[Shape], text: bytes, source: str) -> Shape:
    """Read a JSON object, which must be in a format that this arena knows."""
    _read_heading(text, source)
    try:
        return msgspec.json.decode(text, type=shape)
    except _UNREADABLE as error:
        raise InputError(f"{source} is malformed: {error!s:.200}.") from None


def packed_sides(match: ExportedMatch, bots: Sequence[int]) -> bytes:
    """Return the match's sides as they would be stored. `bots` holds the bots' ids by side."""
    sides, packed = len(bots), b""
    for side, bot in enumerate(bots):
        events = (event for hand in match.hands for event in hand.events if event.seat % sides == side)
        micros = [round(event.ms * 1000) for event in events if event.ms is not None]
        kind = next((fault.kind for fault in match.faults if fault.seat % sides == side), None)
        packed += pack_side(bot, match.scores[side], match.ranks[side], kind, micros)
    return packed


def export_hand(rules: Rules, hand: StoredHand) -> ExportedHand:
    whole_numbers = (hand.leader, hand.points, hand.winner or 0)
    if set(map(type, whole_numbers)) != {int} or set(map(type, hand.notes.values())) - {str}:
        raise TypeError
    size, players, tiles = rules.hand_size, rules.players, list(map(TILE.__getitem__, hand.deck))
    boneyard = tiles[size * players :]
    undrawn, seat, events = iter(boneyard), hand.leader, []
    for code in hand.events:
        event = _event(rules.tiles, seat, code)
        if event.act == "draw":
            events.append(ExportedEvent(seat, "draw", event.ends, next(undrawn)))
        else:
            events.append(event)
            seat = (seat + 1) % players
    for at, micros in hand.micros.items():
        event = events[at]
        events[at] = ExportedEvent(event.seat, event.act, event.ends, event.tile, micros / 1000, hand.notes.get(at, ""))
    dealt = [sorted(tiles[at : at + size], reverse=True) for at in range(0, size * players, size)]
    return ExportedHand(dealt, boneyard, hand.leader, events, ENDS[hand.end], hand.winner, hand.points)


class _Heading(Struct):
    """A heading can be read from an object that has the wrong shape, without building the rest of the object."""

    format: msgspec.Raw = msgspec.Raw()
    match: msgspec.Raw = msgspec.Raw()


def _read_heading(text: bytes | str, source: str) -> _Heading:
    try:
        heading = msgspec.json.decode(text, type=_Heading)
    except _UNREADABLE as error:
        raise InputError(f"{source} isn't a JSON object: {error}.") from None
    if (version := _whole_number(heading.format) or 0) > LATER_FORMAT:
        raise InputError(
            f"{source} has format {version}, and this arena reads up to {LATER_FORMAT}. Upgrade domino-arena."
        )
    return heading


def _whole_number(value: msgspec.Raw) -> int | None:
    return int(bytes(value)) if len(value) < 20 and bytes(value).isdigit() else None


@cache
def _event(tiles: str, seat: int, code: int) -> ExportedEvent:
    act, a, b = tile_set(tiles).stored_events[code]
    return ExportedEvent(seat, act, tile=(a, b)) if act == "play" else ExportedEvent(seat, act, ends=(a, b))
