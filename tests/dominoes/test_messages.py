import random

from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dominoes import Deal, Match
from arena.dominoes.match import view_hand_end
from arena.dominoes.messages import hand_end_line, turn_line
from tests.games import any_rules
from tests.support import decode, encode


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
        for seat in seats:
            assert decode(hand_end_line(hand, match.scores, seat)) == {
                "type": "hand_end",
                **result._asdict(),
                "left": [lists(hand.tiles(holder)) for holder in seats],
                "events": events_seen(hand, seat),
                "scores": match.scores,
            }


def on_the_wire(view):
    fields = {key: value for key, value in view._asdict().items() if key != "rules"}
    events = [{key: value for key, value in event._asdict().items() if value is not None} for event in view.events]
    return decode(encode(fields | {"events": events}))


@settings(max_examples=100)
@given(any_rules(), st.integers(0, 2**40))
def test_the_quick_lines_hold_exactly_the_views(rules, number):
    match, dice = Match(rules, Deal.from_seed(number)), random.Random(number)
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            due = {"type": "turn", "id": 7, **on_the_wire(match.turn(250, 70_000))}
            assert decode(turn_line(7, hand, match.scores, 250, 70_000)) == due
            hand.play(dice.choice(hand.moves))
        match.score_hand()
        for seat in range(rules.players):
            due = {"type": "hand_end", **on_the_wire(view_hand_end(hand, match.scores, seat))}
            assert decode(hand_end_line(hand, match.scores, seat)) == due
