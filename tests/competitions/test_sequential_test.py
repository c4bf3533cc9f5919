import math

import pytest

from arena.competitions.sequential_test import Sprt, Tally
from arena.dominoes import Rules
from tests.results import duels
from tests.results.bounds import highest_share


def tally(*counts):
    result = Tally()
    for quarters, count in enumerate(counts):
        result.add(quarters / 4, count)
    return result


@pytest.mark.parametrize(
    ("counts", "elo", "margin"), [((34, 54, 63, 64, 75), 55.58, 27.65), ((332, 433, 498, 333, 334), -8.64, 10.33)]
)
def test_known_estimates(counts, elo, margin):
    estimate = tally(*counts).estimate()
    assert (estimate.elo, (estimate.high - estimate.low) / 2) == pytest.approx((elo, margin), abs=0.005)


def test_a_known_likelihood_of_superiority():
    assert tally(332, 433, 498, 333, 334).estimate().los == pytest.approx(0.0505, abs=0.00005)


def test_known_likelihood_ratios():
    assert tally(223, 9863, 21279, 10037, 246).llr(0.5, 2.5) == pytest.approx(-3.07, abs=0.005)
    assert tally(0, 0, 0, 0, 1).llr(0, 10) == pytest.approx(0.03, abs=0.005)


@pytest.mark.parametrize("quarters", [0, 2, 4])
@pytest.mark.parametrize("deals", [1, 100, 10**9])
def test_deals_that_are_all_alike_give_finite_figures_and_an_interval(quarters, deals):
    alike = tally(*[0] * quarters, deals)
    elo, low, high, _ = alike.estimate()
    assert -math.inf < low < elo < high < math.inf
    assert all(math.isfinite(alike.llr(*bounds)) for bounds in [(0, 10), (-800, 800)])


@pytest.mark.parametrize(
    ("cycle", "verdict"),
    [
        ([(1, 0, 1)], "undecided"),
        ([(0, 0, 1)], "undecided"),
        ([(1, 0, 1), (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)], "undecided"),
        ([(0, 0, 1), *[(1, 1, 1)] * 5], "better"),
        ([(1, 0, 1), *[(0, 0, 0)] * 5], "not better"),
    ],
)
def test_a_verdict_must_hold_whichever_way_the_forfeits_count(cycle, verdict):
    test = Sprt(0, 10)
    for deal in cycle * 500:
        test.add(*deal)
        if test.verdict:
            break
    assert test.verdict == verdict


def test_each_kind_of_wrong_verdict_is_rare_and_the_intervals_hold():
    deals, trials, wrong = duels.duel(Rules(), duels.slipping_heavy, duels.heavy, 400), 400, []
    for truth, right in ((0, "not better"), (40, "better")):
        tests = list(duels.comparisons(*deals, truth, 0, 40, trials))
        wrong.append(sum(test.verdict != right for test, _ in tests) / trials)
        assert 1 - duels.share_held(tests, truth) <= highest_share(0.05, trials)
    assert max(wrong) <= highest_share(0.05, trials)
    assert sum(wrong) / 2 <= highest_share(0.05, 2 * trials)


def test_the_estimate_allows_for_stopping_only_where_a_bound_was_in_reach():
    stopped = tally(900, 0, 2000, 0, 1020)  # Its likelihood ratio is only just past the bound.
    assert stopped.estimate((0, 10)).elo < stopped.estimate().elo - 1
    early = tally(9, 0, 20, 0, 12)
    assert early.estimate((0, 10)) == pytest.approx(early.estimate())
