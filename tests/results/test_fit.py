from itertools import permutations

import choix
import numpy as np
import pytest
from scipy.special import stdtrit

from arena.results.ratings import student_quantile
from arena.results.rounds import all_tables
from arena.results.sampling import sample_tables
from arena.results.scale import ELO, score_of
from tests.results.bounds import DEVIATIONS, margin
from tests.results.fields import coverage_by_trial, fit_ratings, simulate


def duels(bots, *results):
    """Each result is a bot, another, the deals that the first swept, those split, and those that it lost."""
    places, ranks = [], []
    for one, other, *counts in results:
        for deal, count in zip([[[1, 2], [2, 1]], [[1, 2], [1, 2]], [[2, 1], [1, 2]]], counts, strict=True):
            places += [[one, other], [other, one]] * count
            ranks += deal * count
    places, ranks = (np.array(rows, int).reshape(-1, 2) for rows in (places, ranks))
    return fit_ratings(bots, places, ranks, np.arange(len(places)) // 2)


@pytest.mark.parametrize("sides", [2, 3, 4])
def test_ratings_agree_with_choix_on_an_unbalanced_schedule(sides):
    dice = np.random.default_rng(sides)
    tables = all_tables(7, sides)[::2] + all_tables(7, sides, gauntlet=0)[:3] * 4
    places, ranks, deals = simulate(dice, dice.normal(0, 120, 7), tables, 150)
    wins = np.zeros((7, 7))
    for one, other in permutations(range(sides), 2):
        np.add.at(wins, (places[:, one], places[:, other]), ranks[:, one] < ranks[:, other])
    expected = 1500 + ELO * choix.ilsr_pairwise_dense(wins)
    assert fit_ratings(7, places, ranks, deals).rating == pytest.approx(expected, abs=0.5)


def test_unequal_opponents_do_not_distort_strength():
    elos = np.array([-300, -100, 100, 300])
    deals, score = 20_000, score_of(200)
    fit = fit_ratings(4, *simulate(np.random.default_rng(0), elos, [(0, 1), (1, 2), (2, 3)], deals))
    # Duplicate deals are no noisier than independent matches. An end of the chain takes 3/4, 2/4 and 1/4 of its gaps.
    deviation = ELO / (2 * deals * score * (1 - score)) ** 0.5 * np.linalg.norm([3 / 4, 2 / 4, 1 / 4])
    assert fit.rating == pytest.approx(1500 + elos, abs=DEVIATIONS * deviation)


@pytest.mark.parametrize("sides", [2, 3, 4])
@pytest.mark.parametrize(("many", "deals", "trials"), [(False, 30, 1000), (False, 1000, 600), (True, 30, 100)])
def test_intervals_hold_the_truth_95_times_in_100(sides, many, deals, trials):
    tables = sample_tables(20, sides, 40) if many else all_tables(sides, sides)
    ratings, ranks = coverage_by_trial(tables, deals, trials)
    assert ratings.mean() == pytest.approx(0.95, abs=margin(ratings))
    assert ranks.mean() >= 0.95 - margin(ranks)


def test_a_deal_is_one_observation_however_alike_its_matches():
    ratings, _ = coverage_by_trial(all_tables(3, 3), 100, 600, shared=1, sticky=True)
    assert ratings.mean() == pytest.approx(0.95, abs=margin(ratings))


@pytest.mark.parametrize("counts", [(1, 0, 0), (0, 1, 0), (0, 5000, 0), (30, 0, 0), (100_000, 0, 0)])
def test_sweeps_twins_and_single_deals_get_finite_intervals_of_some_width(counts):
    fit = duels(2, (0, 1, *counts))
    assert np.isfinite(fit[:3]).all()
    assert fit.rating.mean() == pytest.approx(1500)
    assert (np.round(fit.low, 1) < np.round(fit.high, 1)).all()
    assert fit.worst_rank[0] == (1 if counts[0] > 1 else 2)


def test_a_long_chain_of_sweeps_keeps_its_order():
    fit = duels(30, *((at, at + 1, 3000 if at % 2 else 300, 0, 0) for at in range(29)))
    assert np.isfinite(fit[:3]).all()
    assert (np.diff(fit.rating) < 0).all()


def test_a_bot_with_no_matches_is_unknown_and_blurs_nobody():
    alone, beside = duels(2, (0, 1, 50, 40, 10)), duels(3, (0, 2, 50, 40, 10))
    assert beside.low[[0, 2]] == pytest.approx(alone.low)
    assert (beside.rating[1], beside.best_rank[1], beside.worst_rank[1]) == (1500, 1, 3)
    assert beside.low[1] < 1000
    assert duels(2).rating.tolist() == [1500, 1500]


def test_groups_that_never_met_are_ranked_only_within_themselves():
    fit = duels(4, (0, 1, 500, 400, 100), (2, 3, 500, 400, 100))
    assert (fit.high - fit.low > 400).all()
    assert (fit.best_rank.tolist(), fit.worst_rank.tolist()) == ([1, 2, 1, 2], [3, 4, 3, 4])


@pytest.mark.parametrize("probability", [0.975, 1 - 0.025 / 199, 1 - 0.025 / 5000])
def test_students_quantile_agrees_with_scipy(probability):
    freedom = np.array([4, 4.5, 7.2, 30, 58, 100, 1e4, 1e9])
    assert student_quantile(freedom, probability) == pytest.approx(stdtrit(freedom, probability), rel=1e-7)
