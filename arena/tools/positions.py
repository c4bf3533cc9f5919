"""The positions that `league similar` puts to every bot come from whole matches, played at random from a fixed seed.

A bot sits in one seat of each match, and is asked only where it has enough moves for its choice to say something.
"""

import hashlib
import random
from functools import lru_cache
from typing import NamedTuple

from arena.dominoes import Deal, Match, Rules
from arena.dominoes.exported import FORMAT, ExportedMatch, export_hand, json_line
from arena.dominoes.limits import Limits
from arena.dominoes.records import StoredHand, store_hand

POSITIONS = 400
_SEED = "similar"
_MOST_HANDS = 2000  # Some rules seldom give a choice, so the search for one must end.


class AskedSeat(NamedTuple):
    match: ExportedMatch  # Only the moves that the bot is asked about have a time.
    seat: int
    seed: int
    turns: int  # The bot is asked this many times.


class Positions(NamedTuple):
    seats: list[AskedSeat]
    total: int
    sha256: str


@lru_cache(maxsize=4)
def positions_for(rules: Rules, limits: Limits) -> Positions:
    """Return positions of three moves or more, or of two or more where the rules give too few of those."""
    for least_moves in (3, 2):
        seats = _seats(rules, limits, least_moves)
        if (total := sum(seat.turns for seat in seats)) == POSITIONS:
            break
    digest = hashlib.sha256(b"".join(json_line(seat.match) for seat in seats))
    return Positions(seats, total, digest.hexdigest())


def _seats(rules: Rules, limits: Limits, least_moves: int) -> list[AskedSeat]:
    seats: list[AskedSeat] = []
    wanted, hands, number = POSITIONS, 0, 0
    while wanted and hands < _MOST_HANDS:
        seat = _play(rules, limits, number, least_moves, wanted)
        wanted, hands, number = wanted - seat.turns, hands + len(seat.match.hands), number + 1
        if seat.turns:
            seats.append(seat)
    return seats


def _play(rules: Rules, limits: Limits, number: int, least_moves: int, wanted: int) -> AskedSeat:
    deal, seat = Deal.from_seed(_SEED, number), number % rules.players
    match, dice, hands, count = Match(rules, deal), random.Random(deal.key), [], 0
    while not match.over:
        hand, micros = match.next_hand(), {}
        while hand.moves:
            if hand.seat == seat and len(hand.moves) >= least_moves and count < wanted:
                micros[len(hand.codes)] = 0
                count += 1
            # Of the ways to draw, only `random` is promised to stay the same in later Pythons.
            hand.play(hand.moves[int(dice.random() * len(hand.moves))])
        hands.append(export_hand(rules, StoredHand._make(store_hand(hand, micros, {}))))
        match.score_hand()
    record = ExportedMatch(
        format=FORMAT,
        match=number,
        deal=number // rules.sides,
        rules=rules,
        bots=[f"side {rules.side_of(place)}" for place in range(rules.players)],
        scores=match.scores,
        ranks=match.ranks(),
        faults=[],
        limits=limits,
        hands=hands,
    )
    return AskedSeat(record, seat, deal.bot_seed(seat), count)
