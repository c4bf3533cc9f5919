import random

from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dominoes import Deal, Match
from arena.protocol.messages import hand_end_lines, turn_line
from tests.games import any_rules
from tests.support import decode


def lists(tiles):
    return [list(tile) for tile in tiles]


def events_seen(hand, viewer):
    seen = []
    for seat, act, tile, ends in hand.events:
        seen.append({"seat": seat, "act": act})
        if act != "play":
            seen[-1]["ends"] = list(ends)
        if act == "play" or (act == "draw" and seat == viewer):
            seen[-1]["tile"] = list(tile)
    return seen


@settings(max_examples=200)
@given(any_rules(), st.integers(0, 2**40))
def test_a_seat_is_sent_all_that_it_can_see_and_nothing_else(rules, number):
    match, dice = Match(rules, Deal.from_seed(str(number))), random.Random(number)
    seats = range(rules.players)
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            assert decode(turn_line(number, hand, match.scores, 250, 70_000)) == {
                "type": "turn",
                "id": number,
                "seat": hand.seat,
                "hand": sorted(lists(hand.tiles(hand.seat)), reverse=True),
                "ends": sorted(hand.ends, reverse=True),
                "moves": sorted(lists(hand.moves), reverse=True),
                "events": events_seen(hand, hand.seat),
                "counts": [len(hand.tiles(seat)) for seat in seats],
                "boneyard": len(hand.boneyard),
                "scores": match.scores,
                "move_ms": 250,
                "bank_ms": 70_000,
            }
            hand.play(dice.choice(hand.moves))
        result = match.score_hand()
        for seat, line in zip(seats, hand_end_lines(hand, match.scores), strict=True):
            assert decode(line) == {
                "type": "hand_end",
                **result._asdict(),
                "left": [lists(hand.tiles(holder)) for holder in seats],
                "events": events_seen(hand, seat),
                "scores": match.scores,
            }
