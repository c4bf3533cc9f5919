"""A series of hands to a target, and who leads each."""

from collections.abc import Collection, Iterable
from operator import index
from typing import Protocol

from arena.dominoes.hand import Hand
from arena.dominoes.rules import Rules
from arena.dominoes.scoring import Result, rank_sides, seats_from
from arena.dominoes.tiles import TILES, lead_priority
from arena.dominoes.view import DEFAULT_BANK_MS, DEFAULT_MOVE_MS, view_turn
from arena.sdk import Turn


class Dealer(Protocol):
    """A Deal, or a stand-in that deals what a record says was dealt."""

    def deck(self, hand_number: int) -> bytes: ...
    def drawn_leader(self, players: int) -> int: ...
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
        deck = self.deal.deck(len(self.hands))
        hand = self._first_hand(deck) if self._leader is None else Hand(self.rules, deck, self._leader)
        self._leader = None
        self.hands.append(hand)
        return hand

    def turn(self, move_ms: int = DEFAULT_MOVE_MS, bank_ms: int = DEFAULT_BANK_MS) -> Turn:
        """What the seat to move can see."""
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
            return Hand(rules, deck, self.deal.drawn_leader(rules.players))
        dealt = [TILES[number] for number in deck[: rules.players * rules.hand_size]]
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
