import numpy as np
import pytest

from arena.dominoes import Rules
from arena.dominoes.luck import LuckAdjuster
from tests.results import duels
from tests.results.bounds import margin


def test_it_takes_variance_out_of_two_similar_bots():
    # The ratio is about 0.56, with a deviation of 1 / sqrt(deals), so 0.7 is four deviations away.
    scores, figures = duels.duel(Rules(), duels.slipping_heavy, duels.heavy, 800)
    adjusted = scores - duels.allowances(scores, figures)
    assert adjusted.var() < 0.7 * scores.var()
    assert adjusted.var() < 0.5 * 0.125


def only_tries_when_behind(turn):
    return duels.heavy(turn) if turn.scores[turn.seat % 2] < turn.scores[1 - turn.seat % 2] else duels.careless(turn)


@pytest.mark.parametrize(
    "rules",
    [Rules(target=30, next_lead="winner", first_lead="double-six"), Rules(4, True, 5, 40, "draw", tie="leader")],
)
def test_luck_has_a_mean_of_zero_even_for_unequal_bots_that_watch_the_score(rules):
    _, figures = duels.duel(rules, only_tries_when_behind, duels.careless, 1000)
    assert (np.abs(figures.mean(axis=0)) < margin(figures)).all()


def test_identical_play_has_no_luck():
    assert not duels.duel(Rules(), duels.heavy, duels.heavy, 5)[1].any()


def test_a_deal_has_no_say_in_its_own_allowance():
    def last_allowance(score):
        adjuster = LuckAdjuster()
        adjuster.allowance(1, np.array([0.3, 0.1, 0.2]))
        return adjuster.allowance(score, np.array([0.2, 0.2, 0.1]))

    assert last_allowance(0) == last_allowance(1) > 0
