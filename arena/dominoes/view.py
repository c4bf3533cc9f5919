"""What one seat can see. protocol/messages.py writes the same on the wire, by a quicker way."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from arena import sdk
from arena.dominoes.events import event_of
from arena.dominoes.hand import Hand
from arena.dominoes.rules import Rules
from arena.dominoes.tiles import Tile

DEFAULT_MOVE_MS, DEFAULT_BANK_MS = 1000, 2000


class HandEnd(NamedTuple):
    end: str
    winner: int | None
    points: int
    left: tuple[tuple[Tile, ...], ...]  # By seat.
    events: tuple[sdk.Event, ...]
    scores: tuple[int, ...]


def view_turn(hand: Hand, scores: Sequence[int], move_ms: int, bank_ms: int, seat: int | None = None) -> sdk.Turn:
    """For the seat to move, or for another, which has no moves."""
    seat = hand.seat if seat is None else seat
    return sdk.Turn(
        seat=seat,
        hand=hand.tiles(seat),
        ends=hand.ends,
        moves=hand.moves if seat == hand.seat else (),
        events=_view_events(hand, seat),
        counts=tuple(hand.counts),
        boneyard=len(hand.stock),
        scores=tuple(scores),
        move_ms=move_ms,
        bank_ms=bank_ms,
        rules=_view_rules(hand.rules),
    )


def view_hand_end(hand: Hand, scores: Sequence[int], seat: int) -> HandEnd:
    assert hand.result is not None
    left = tuple(map(hand.tiles, range(hand.rules.players)))
    return HandEnd(*hand.result, left, _view_events(hand, seat), tuple(scores))


@cache
def view_event(code: int, seat: int) -> sdk.Event:
    """Another seat's drawn tile stays face down."""
    event = event_of(code)
    hidden = event.act == "draw" and event.seat != seat
    return sdk.Event(event.seat, event.act, None if hidden else event.tile, event.ends)


def _view_events(hand: Hand, seat: int) -> tuple[sdk.Event, ...]:
    return tuple([view_event(code, seat) for code in hand.codes])


@cache
def _view_rules(rules: Rules) -> sdk.Rules:
    return sdk.Rules._make(getattr(rules, key) for key in sdk.Rules._fields)
