"""Seeded and small. tests/benchmark/adaptive.py measures the same at full size."""

import numpy as np
import pytest
from scipy.stats import binom

from arena.results.ratings import fit_ratings
from arena.results.totals import totals_of
from tests.competitions.simulated import covered, play_adaptively, round_robin


def matches_by_bot(totals, size):
    return totals.by_bot(size, totals.matches[:, None])


def test_the_leaders_are_told_apart_as_by_a_round_robin_of_five_times_the_matches_and_intervals_hold():
    def error_between_leaders(totals):
        first, second = np.argsort(-elos)[:2]
        spread = fit_ratings(40, totals).covariance
        return np.sqrt(spread[first, first] + spread[second, second] - 2 * spread[first, second])

    ratios, held = [], []
    for dice in map(np.random.default_rng, range(8)):
        elos = dice.normal(0, 120, 40)
        totals = play_adaptively(dice, elos, matches=6240, top=3)
        assert 6200 <= totals.matches.sum() <= 6240
        assert (totals.pairwise(40, np.ones_like(totals.above)) > 0).sum(axis=1).min() > 5
        ratios.append(error_between_leaders(totals) / error_between_leaders(totals_of(round_robin(dice, elos, 20))))
        held += list(covered(elos, totals))
    assert np.median(ratios) < 1
    assert sum(held) >= binom.ppf(0.001, len(held), 0.95)


def test_a_newcomer_among_200_is_within_30_elo_after_800_matches():
    dice = np.random.default_rng(0)
    elos = dice.normal(0, 120, 200)
    fit = fit_ratings(200, play_adaptively(dice, elos, matches=800, earlier=round_robin(dice, elos[:-1], 3)))
    assert fit.high[-1] - fit.rating[-1] <= 30


@pytest.mark.parametrize("sides", [2, 3])
def test_without_a_budget_it_ends_settled_and_a_hopeless_or_broken_bot_gets_few_matches(sides):
    def forfeit(sides):
        sides["fault"][sides["bot"] == 0] = 3

    elos = np.array([-5000, -2500, 0, 10, 20, 30, 40, 300.0])
    totals = play_adaptively(np.random.default_rng(1), elos, sides, alter=forfeit)
    fit, matches = fit_ratings(8, totals), matches_by_bot(totals, 8)
    variance = np.diag(fit.covariance)
    errors = np.sqrt(np.abs(variance[:, None] + variance - 2 * fit.covariance))
    assert ((1.96 * errors <= 35) | (np.abs(fit.rating[:, None] - fit.rating) >= 3 * errors))[1:, 1:].all()
    assert matches[:2].max() < matches[2:7].min() / 2


def test_two_hundred_bots_at_four_seats_all_play():
    dice = np.random.default_rng(2)
    assert matches_by_bot(play_adaptively(dice, dice.normal(0, 120, 200), 4, matches=1600), 200).min() >= 8


def test_bots_that_beat_each_other_in_a_circle_come_out_level_and_play_ends():
    def circle(sides):
        beats = (sides["bot"][:, 0] + 1) % 3 == sides["bot"][:, 1]
        sides["rank"] = np.where(beats[:, None], [1, 2], [2, 1])

    fit = fit_ratings(3, play_adaptively(np.random.default_rng(3), np.zeros(3), alter=circle))
    assert np.ptp(fit.rating) < 50
    assert fit.worst_rank.tolist() == [3, 3, 3]
