"""A `Match` plays hands until a side reaches the target, and a `Deal` gives it all of its luck.

docs/formats.md gives the method of dealing, which is part of the stored format. The `view_` functions show a hand as
one seat may see it.
"""

import hmac
import secrets
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from hashlib import shake_256
from operator import index
from struct import unpack
from typing import NamedTuple, Protocol

from arena import sdk
from arena.dominoes.hand import Hand
from arena.dominoes.limits import DEFAULT_BANK_MS, DEFAULT_MOVE_MS
from arena.dominoes.rules import Result, Rules, rank_sides, seats_from
from arena.dominoes.tiles import TILE, Tile, TileSet, event_of, lead_priority
from arena.sdk import Turn

_USUAL_SET = Rules().tile_set


class Deal:
    """A deal is the shuffles and first lead of one match. They all derive from a key that reveals no other deal."""

    def __init__(self, key: bytes) -> None:
        self.key = key

    @classmethod
    def from_seed(cls, seed: str | int, label: str | int = 0) -> "Deal":
        return cls(hmac.digest(str(seed).encode(), str(label).encode(), "sha256"))

    def deck(self, hand_number: int, tiles: TileSet = _USUAL_SET) -> bytes:
        """Return the tile numbers in dealing order: seat 0's tiles, seat 1's, and so on, and then the boneyard."""
        return self._shuffle(b"hand %d" % hand_number, len(tiles.tiles))

    def drawn_leader(self, players: int, tiles: TileSet = _USUAL_SET) -> int:
        seats = list(range(players))
        attempt = 0
        while len(seats) > 1:
            pips = [sum(TILE[number]) for number in self._shuffle(b"lead %d" % attempt, len(tiles.tiles))[: len(seats)]]
            seats = [seat for seat, drawn in zip(seats, pips, strict=True) if drawn == max(pips)]
            attempt += 1
        return seats[0]

    def bot_seed(self, seat: int) -> int:
        return int.from_bytes(shake_256(self.key + b"seat %d" % seat).digest(4))

    def _shuffle(self, purpose: bytes, count: int) -> bytes:
        keys = unpack(f">{count}Q", shake_256(self.key + purpose).digest(8 * count))
        return bytes(sorted(range(count), key=list(keys).__getitem__))


class Dealer(Protocol):
    """A dealer is a Deal, or a stand-in that deals what a record says was dealt."""

    def deck(self, hand_number: int, tiles: TileSet) -> bytes: ...
    def drawn_leader(self, players: int, tiles: TileSet) -> int: ...
    def bot_seed(self, seat: int) -> int: ...


class Match:
    def __init__(self, rules: Rules, deal: Dealer, scores: Iterable[int] | None = None) -> None:
        self.rules = rules
        self.deal = deal
        self.scores = [0] * rules.sides if scores is None else list(map(index, scores))
        if len(self.scores) != rules.sides or min(self.scores) < 0 or max(self.scores) >= rules.target:
            raise ValueError(f"give each of the {rules.sides} sides a score from 0 to {rules.target - 1}")
        self.hands: list[Hand] = []
        self.over = False
        self._leader: int | None = None

    def next_hand(self) -> Hand:
        if self.over or (self.hands and self._leader is None):
            raise ValueError("the match is over" if self.over else "score the last hand first")
        deck = self.deal.deck(len(self.hands), self.rules.tile_set)
        hand = self._first_hand(deck) if self._leader is None else Hand(self.rules, deck, self._leader)
        self._leader = None
        self.hands.append(hand)
        return hand

    def turn(self, move_ms: int = DEFAULT_MOVE_MS, bank_ms: int = DEFAULT_BANK_MS) -> Turn:
        """Return what the seat to move can see."""
        if not self.hands or not self.hands[-1].moves:
            raise ValueError("no seat is to move, so start the next hand first")
        return view_turn(self.hands[-1], self.scores, move_ms, bank_ms)

    def score_hand(self) -> Result:
        """Add the hand just finished to the scores."""
        result = self.hands[-1].result if self.hands else None
        if result is None or self._leader is not None:
            raise ValueError("there is no finished hand waiting to be scored")
        if result.winner is not None:
            self.scores[result.winner] += result.points
            self.over = self.scores[result.winner] >= self.rules.target
        self._leader = self._next_leader(self.hands[-1], result)
        return result

    def ranks(self, forfeited: Collection[int] = ()) -> list[int]:
        return rank_sides(self.scores, forfeited)

    def _first_hand(self, deck: bytes) -> Hand:
        rules = self.rules
        if rules.first_lead == "drawn":
            return Hand(rules, deck, self.deal.drawn_leader(rules.players, rules.tile_set))
        dealt = [TILE[number] for number in deck[: rules.players * rules.hand_size]]
        lead = max(dealt, key=lead_priority)
        hand = Hand(rules, deck, dealt.index(lead) // rules.hand_size)
        hand.moves = (lead,)
        return hand

    def _next_leader(self, hand: Hand, result: Result) -> int:
        rules = self.rules
        if rules.next_lead == "left" or result.winner is None:
            return (hand.leader + 1) % rules.players
        if result.end == "domino":
            return hand.seat
        order = seats_from(hand.leader, rules.players)
        return min((seat for seat in order if rules.side_of(seat) == result.winner), key=hand.pips().__getitem__)


def new_seed() -> str:
    return secrets.token_hex(16)


class HandEnd(NamedTuple):
    end: str
    winner: int | None
    points: int
    left: tuple[tuple[Tile, ...], ...]  # Each seat still holds these tiles.
    events: tuple[sdk.Event, ...]
    scores: tuple[int, ...]


def view_turn(hand: Hand, scores: Sequence[int], move_ms: int, bank_ms: int, seat: int | None = None) -> sdk.Turn:
    """Return what a seat can see, by default the seat to move. Any other seat has no moves."""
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
    """Return the event as the seat sees it. Another seat's drawn tile stays face down."""
    event = event_of(code)
    hidden = event.act == "draw" and event.seat != seat
    return sdk.Event(event.seat, event.act, None if hidden else event.tile, event.ends)


def _view_events(hand: Hand, seat: int) -> tuple[sdk.Event, ...]:
    return tuple([view_event(code, seat) for code in hand.codes])


@cache
def _view_rules(rules: Rules) -> sdk.Rules:
    return sdk.Rules._make(getattr(rules, key) for key in sdk.Rules._fields)
