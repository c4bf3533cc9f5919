"""This module measures how much the tiles favoured a bot in a duplicate deal, as figures whose mean is exactly 0.

A simple policy plays out each hand's tiles in every seat, which moves the chance of winning the match up or down. The
same is done for spare shuffles that nobody was dealt, and subtracted. A hand's shuffle is independent of all before it,
so the two have the same mean whatever the bots do. A `LuckAdjuster` turns the figures into a change of score.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.dominoes import Deal, Hand, Move, Rules
from arena.dominoes.records import Record, unpack_hands
from arena.dominoes.tiles import BIT, BITS

_erfc = np.vectorize(math.erfc, otypes=[float])  # Every worker would take half a second to import scipy's.
_SPARES = 8
_CAUTION = 0.2  # This shrinks the first coefficients toward 0. It weighs about as much as ten deals.


class Start(NamedTuple):
    """A start is a hand as it stood before the lead."""

    deck: bytes
    leader: int
    scores: tuple[int, ...]


# POLICIES lists these three, so they have to come before it.
def _heaviest(hand: Hand) -> Move:
    return max(hand.moves, key=lambda move: (move[0] + move[1], max(move)))


def _keeping_suits(hand: Hand) -> Move:
    held, suits = hand.masks[hand.seat], hand.rules.tile_set.suits

    def merit(move: Move) -> int:
        against, opened = move
        double = 6 if against == opened else 0
        return against + opened + double + 2 * (held & ~BIT[against][opened] & suits[opened]).bit_count()

    return max(hand.moves, key=merit)


def _blocking(hand: Hand) -> Move:
    held, suits = hand.masks[hand.seat], hand.rules.tile_set.suits
    unseen = sum(hand.masks) - held + sum(map(BITS.__getitem__, hand.stock))

    def merit(move: Move) -> int:
        against, opened = move
        fitting = suits[opened] | suits[sum(hand.ends) - against if hand.ends else against]
        mine, theirs = (held & ~BIT[against][opened] & fitting).bit_count(), (unseen & fitting).bit_count()
        double = 6 if against == opened else 0
        return against + opened + double + 3 * mine - 2 * theirs

    return max(hand.moves, key=merit)


POLICIES: tuple[Callable[[Hand], Move], ...] = (_heaviest, _keeping_suits, _blocking)


def luck(rules: Rules, deal: Deal, as_side_0: Sequence[Start], as_side_1: Sequence[Start]) -> NDArray[np.float64]:
    """Return one figure for each policy, given every hand that was begun in the deal's two matches."""
    # The first hand is the same in both matches, so its luck cancels. Its leader may also depend on its tiles.
    starts = [*as_side_0[1:], *as_side_1[1:]]
    if not starts:
        return np.zeros(len(POLICIES))
    play_out = cache(partial(_play_out, rules))
    dealt = np.array([play_out(start.deck, start.leader) for start in starts])
    spares = np.array([play_out(deal.deck(-1 - spare, rules.tile_set), 0) for spare in range(_SPARES)])
    needs = rules.target - np.array([start.scores for start in starts])
    side_0_leads = np.array([[1 - 2 * rules.side_of(start.leader)] for start in starts])
    usual = _chance(rules, needs, spares[:, None, :] * side_0_leads).mean(axis=0)
    favour = _chance(rules, needs, dealt) - usual
    first = len(as_side_0[1:])
    return np.asarray((favour[:first].sum(axis=0) - favour[first:].sum(axis=0)) / 2)


def luck_of_deals(rules: Rules, deals: Sequence[tuple[Deal, Sequence[Record]]]) -> list[NDArray[np.float64]]:
    """Return each deal's figures. The method knows only games of two sides, so in others no luck is taken out."""
    if rules.sides > 2:
        return [np.zeros(len(POLICIES)) for _ in deals]
    return [luck(rules, deal, *map(_starts, matches)) for deal, matches in deals]


class LuckAdjuster:
    """The adjuster learns by least squares how much of a deal's score its luck explains."""

    def __init__(self) -> None:
        self._squares = _CAUTION * np.eye(1 + len(POLICIES))
        self._products = np.zeros(1 + len(POLICIES))

    def allowance(self, score: float, figures: NDArray[np.float64]) -> float:
        """Return what to take off this deal's score. Only earlier deals set the coefficients, so its mean is 0."""
        coefficients = np.linalg.solve(self._squares, self._products)[1:]
        row = np.array([1, *figures])
        self._squares += np.outer(row, row)
        self._products += row * (score - 0.5)
        return float(coefficients @ figures)


def _starts(record: Record) -> list[Start]:
    starts, scores = [], [0, 0]
    for hand in unpack_hands(record.hands):
        starts.append(Start(hand.deck, hand.leader, tuple(scores)))
        if hand.winner is not None:
            scores[hand.winner] += hand.points
    return starts


def _play_out(rules: Rules, deck: bytes, leader: int) -> list[int]:
    """Play the hand out by each policy, and return side 0's points, or minus side 1's, for each."""
    points = []
    for choose in POLICIES:
        hand = Hand(rules, deck, leader)
        while moves := hand.moves:
            hand.play(choose(hand) if len(moves) > 1 else moves[0])
        assert hand.result
        points.append(-hand.result.points if hand.result.winner else hand.result.points)
    return points


def _chance(rules: Rules, needs: NDArray[np.int64], points: NDArray[np.int64]) -> NDArray[np.float64]:
    """Estimate side 0's chance of the match after a hand. A poor estimate would save less, but add no bias."""
    mine, theirs = needs[:, :1] - np.maximum(points, 0), needs[:, 1:] - np.maximum(-points, 0)
    stake = 0.5 if rules.score == "hands" else rules.players * rules.hand_size  # It is about what a hand is worth.
    racing = _erfc((mine - theirs) / np.sqrt(2 * stake * (np.maximum(mine + theirs, 0) + stake / 2))) / 2
    return np.where(mine <= 0, 1, np.where(theirs <= 0, 0, racing))
