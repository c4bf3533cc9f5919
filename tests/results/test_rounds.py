from collections import Counter

import pytest

from arena.dominoes.limits import Limits
from arena.results.rounds import Round, all_tables


def round(bots, sides, deals=12):
    return Round("seed", tuple(range(bots)), tuple(all_tables(bots, sides)), deals, Limits(), "")


@pytest.mark.parametrize(("sides", "orders"), [(2, 2), (3, 6), (4, 24)])
def test_bots_move_round_one_seat_and_every_order_comes_up_evenly(sides, orders):
    one = round(sides, sides)
    for index in range(12):
        for rotation in range(1, sides):
            *rest, last = one.seating(0, index, rotation - 1)
            assert one.seating(0, index, rotation) == [last, *rest]
    seen = Counter(tuple(one.seating(*one.locate(match))) for match in one.matches)
    assert len(seen) == orders
    assert len(set(seen.values())) == 1


@pytest.mark.parametrize("sides", [2, 3, 4])
def test_a_bot_added_at_the_end_leaves_the_other_deals_alone(sides):
    before, after = (
        [one.deal(table, index).key for table in range(len(one.tables)) for index in range(12)]
        for one in (round(5, sides), round(6, sides))
    )
    assert after[: len(before)] == before
    assert len(set(after)) == len(after)


def test_a_gauntlet_is_the_tables_that_hold_its_bot():
    assert all_tables(6, 3, gauntlet=2) == [table for table in all_tables(6, 3) if 2 in table]
