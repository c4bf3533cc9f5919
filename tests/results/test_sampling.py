import math
from collections import Counter
from itertools import combinations

import pytest

from arena.results.rounds import all_tables, fewest_tables
from arena.results.sampling import sample_tables
from tests.support import arena, play


def spread(tables, bots, together):
    met = Counter(group for table in tables for group in combinations(table, together))
    counts = [met[group] for group in combinations(bots, together)]
    return max(counts) - min(counts)


def check(tables, bots, sides, count):
    assert len(set(tables)) == len(tables) == count
    assert all(len(set(table)) == sides and list(table) == sorted(table) for table in tables)
    reached = {0}
    for _ in range(bots):
        reached.update(*(table for table in tables if reached.intersection(table)))
    assert reached == set(range(bots))


@pytest.mark.parametrize(("bots", "sides"), [(2, 2), (5, 2), (8, 2), (4, 3), (7, 3), (5, 4)])
def test_every_size_of_sample_links_the_bots_and_shares_out_the_tables(bots, sides):
    for count in range(fewest_tables(bots, sides), math.comb(bots, sides) + 1):
        tables = sample_tables(bots, sides, count)
        check(tables, bots, sides, count)
        assert spread(tables, range(bots), 1) <= 1
        assert spread(tables, range(bots), 2) <= 2


@pytest.mark.parametrize(("bots", "sides"), [(5, 3), (6, 4)])
def test_an_exhaustive_search_finds_no_sample_whose_meetings_vary_less(bots, sides):
    def squares(tables):
        return sum(met**2 for met in Counter(pair for table in tables for pair in combinations(table, 2)).values())

    for count in range(fewest_tables(bots, sides), math.comb(bots, sides)):
        tables = sample_tables(bots, sides, count)
        check(tables, bots, sides, count)
        assert spread(tables, range(bots), 1) <= 1
        assert squares(tables) == min(map(squares, combinations(all_tables(bots, sides), count)))


@pytest.mark.parametrize(
    ("bots", "sides", "count", "pairs"),
    [(40, 4, 13, 1), (40, 4, 200, 1), (40, 4, 2000, 1), (60, 2, 59, 1), (13, 4, 13, 0), (9, 3, 12, 0)],
)
def test_pairs_meet_as_evenly_as_the_numbers_allow(bots, sides, count, pairs):
    tables = sample_tables(bots, sides, count)
    check(tables, bots, sides, count)
    assert spread(tables, range(bots), 1) <= 1
    assert spread(tables, range(bots), 2) == pairs
    assert tables == sample_tables(bots, sides, count)


@pytest.mark.parametrize(("sides", "count"), [(2, 11), (3, 6), (4, 4), (4, 30)])
def test_a_sampled_gauntlet_shares_out_the_opponents(sides, count):
    tables = sample_tables(12, sides, count, gauntlet=5)
    check(tables, 12, sides, count)
    assert all(5 in table for table in tables)
    assert spread(tables, set(range(12)) - {5}, 1) <= 1


def test_a_limit_that_is_not_reached_changes_nothing():
    assert sample_tables(6, 3, 1000) == all_tables(6, 3)


def test_the_flag_limits_a_run_and_refuses_too_few_tables():
    field = [*["heavy"] * 5, "--preset", "three", "--deals", 1]
    assert len({frozenset(match["bots"]) for match in play(*field, "--max-tables", 2)}) == 2
    assert "Give 2 or more" in arena("run", *field, "--max-tables", 1, status=2).stderr
