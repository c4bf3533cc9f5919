"""The positions, and the comparing of choices, with no bot run."""

import random

import pytest

from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.dominoes.replay import replay
from arena.tools.agreement import NO_ANSWER, ComparedBot, pairs_worth_a_look
from arena.tools.positions import POSITIONS, positions_for


def idea(seed):
    return bytes(random.Random(seed).choices(range(3), k=POSITIONS))


def changed(moves, start, end):
    return moves[:start] + bytes((move + 1) % 3 for move in moves[start:end]) + moves[end:]


HEAVY = idea("heavy")


def pairs_of(files=None, **moves):
    entrants = [ComparedBot(name, bot, one, files or name) for bot, (name, one) in enumerate(moves.items())]
    pairs = pairs_worth_a_look(entrants, [ComparedBot("house:heavy", None, HEAVY)])
    return [(pair.one.name, pair.other.name, pair.agreement, pair.positions) for pair in pairs]


@pytest.mark.parametrize(
    ("rules", "least"),
    [
        (Rules(), 3),
        (Rules(4, teams=True), 3),
        (Rules(3, game="draw", first_lead="double-six"), 3),
        (Rules(target=1), 3),
        (Rules(target=10_000), 3),
        (Rules(hand_size=2), 2),
    ],
)
def test_positions_are_legal_and_give_a_real_choice(rules, least):
    seats = positions_for(rules, Limits()).seats
    asked = [
        (one.hand.seat == seat.seat, len(one.hand.moves)) for seat in seats for one in replay(seat.match) if one.asked
    ]
    assert len(asked) == POSITIONS
    assert min(asked) == (True, least)
    assert len({seat.match.match for seat in seats}) == len(seats)


def test_rules_that_give_no_choice_give_no_positions():
    assert positions_for(Rules(hand_size=1), Limits()).total == 0


def test_the_hash_follows_the_rules_and_the_limits():
    first = positions_for(Rules(), Limits()).sha256
    positions_for.cache_clear()
    assert positions_for(Rules(), Limits()).sha256 == first
    assert positions_for(Rules(tie="leader"), Limits()).sha256 != first
    assert positions_for(Rules(), Limits(move_ms=5)).sha256 != first


@pytest.mark.parametrize("departures", [0, 8, 40])
def test_thirty_with_the_same_first_idea_are_thirty_lines(departures):
    students = {f"student{number}": changed(HEAVY, 0, departures) for number in range(30)}
    assert [pair[:2] for pair in pairs_of(**students)] == [(name, "house:heavy") for name in students]


def test_two_that_break_ties_in_the_same_way_are_no_pair():
    usual = changed(HEAVY, 0, 16)
    assert [pair[1] for pair in pairs_of(ann=usual, bob=usual)] == ["house:heavy"] * 2


def test_two_that_depart_from_a_house_bot_in_the_same_way_are_a_pair():
    own = changed(HEAVY, 0, 40)
    assert pairs_of(ann=own, bob=own, cy=changed(HEAVY, 100, 108)) == [
        ("ann", "bob", 1, 400),
        ("cy", "house:heavy", 0.98, 400),
        ("ann", "house:heavy", 0.9, 400),
        ("bob", "house:heavy", 0.9, 400),
    ]


def test_every_pair_among_copies_of_something_original_is_listed():
    assert len(pairs_of(**dict.fromkeys("abcdef", idea("own")), other=idea("other"))) == 15


def test_only_the_positions_that_both_answered_count():
    own, blank = idea("own"), bytes([NO_ANSWER])
    found = pairs_of(ann=own, early=own[:100] + blank * 300, late=blank * 60 + own[60:], few=own[:49] + blank * 351)
    assert found == [("ann", "late", 1, 340), ("ann", "early", 1, 100)]


def test_the_same_files_are_a_pair_however_they_choose():
    assert [pair[:2] for pair in pairs_of("same", ann=idea(1), bob=idea(2))] == [("ann", "bob")]
    assert [pair[1] for pair in pairs_of("same", ann=HEAVY, bob=HEAVY)] == ["house:heavy"] * 2
