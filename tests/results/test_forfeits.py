import numpy as np
import pytest

from arena.dominoes.rules import rank_sides
from arena.kinds import KINDS
from arena.results.rounds import all_tables
from arena.results.standings import rank
from arena.results.totals import totals_of
from arena.settings import Anchor
from tests.results.fields import as_outcomes, simulate

NAMES = dict(enumerate("abcde"))


def standings(outcomes, names=NAMES, **options):
    return {row.bot: row for row in rank(totals_of(outcomes), names, **options)[0]}


@pytest.mark.parametrize("sides", [2, 3, 4])
def test_turning_any_win_into_a_forfeit_of_any_kind_never_raises_that_bots_rating(sides):
    dice = np.random.default_rng(sides)
    outcomes = as_outcomes(*simulate(dice, dice.normal(0, 200, 5), all_tables(5, sides)[1:], 3))
    before = standings(outcomes)
    for _ in range(40):
        wins = np.argwhere((outcomes.sides["rank"] == 1) & (outcomes.sides["fault"] == 0))
        match, side = wins[dice.integers(len(wins))]
        row = outcomes.sides[match]
        row["fault"][side] = 1 + dice.integers(len(KINDS))
        row["rank"] = rank_sides((sides - row["rank"]).tolist(), np.flatnonzero(row["fault"]).tolist())
        after, name = standings(outcomes), NAMES[row["bot"][side]]
        assert after[name].rating < before[name].rating
        assert after[name].wins == before[name].wins - 1
        before = after


def test_benchmarks_take_no_rank_unrated_bots_come_last_and_an_anchor_shifts_everyone():
    outcomes = as_outcomes(*simulate(np.random.default_rng(0), [600, 300, 0, -300], all_tables(4, 2), 200))
    plain, rows = standings(outcomes), standings(outcomes, benchmarks={"a"}, anchor=Anchor("c", 1000))
    assert [(name, row.rank, row.rated) for name, row in rows.items()] == [
        ("a", None, True),
        ("b", 1, True),
        ("c", 2, True),
        ("d", 3, True),
        ("e", 4, False),
    ]
    assert (rows["b"].best_rank, rows["b"].worst_rank, rows["c"].rating) == (1, 2, 1000)
    assert rows["a"].low - 1000 == pytest.approx(plain["a"].low - plain["c"].rating, abs=0.11)
