import pytest

from arena.dominoes import Hand, Rules
from tests.bots.talk import TRACKER, choices, turn_of


def lacking(ends, act="pass", seat=1):
    return {"seat": seat, "act": act, "ends": ends}


def laid(*tiles):
    return [{"seat": 2, "act": "play", "tile": tile} for tile in tiles]


@pytest.mark.parametrize(
    ("events", "choice"),
    [
        ([], (6, 5)),
        ([lacking([4, 4])], (6, 4)),
        ([lacking([4, 4]), lacking([0, 0])], (6, 4)),
        ([lacking([4, 4], seat=2)], (6, 5)),
        ([lacking([4, 4], "draw")], (6, 4)),
        ([lacking([4, 4], "draw"), lacking([0, 0], "draw")], (6, 5)),
        (laid([4, 1], [4, 2]), (6, 4)),
    ],
)
def test_it_leaves_the_end_that_the_next_seat_is_least_able_to_answer(events, choice):
    rules = Rules(players=3, game="draw")
    hand = Hand.from_position(rules, [[(6, 5), (6, 4)], [(1, 1)], [(2, 2)]], ends=(6, 6))
    assert choices(TRACKER, rules, [turn_of(hand) | {"events": events}]) == [choice]
