import pytest

from tests.bots.coaching import blunderer, marked_mistakes, planted_blunders, reviewed
from tests.support import arena, needs

pytestmark = [needs("cargo"), pytest.mark.xdist_group("rust")]
GAME = ("--rule", "target=50", "--seed", "coaching", "--out", "out", "--bank", "10m")


def test_a_review_puts_the_house_bots_in_order(rust_programs):
    solver = rust_programs["solver"]
    arena("run", "random", "heavy", "tracker", solver, "--deals", 2, *GAME)
    reports = [reviewed("out", bot, solver) for bot in ("solver", "tracker", "heavy", "random")]
    losses = [report["mean_loss"] for report in reports]
    assert losses == sorted(set(losses))
    assert 0 < reports[0]["noise"] < losses[1] / 4
    assert 0 < losses[0] < losses[1] / 4


def test_a_review_marks_planted_blunders_and_little_else(rust_programs):
    solver = rust_programs["solver"]
    arena("run", blunderer(solver), "heavy", "--deals", 5, *GAME)
    worst, planted = reviewed("out", "blunderer", solver)["worst"], planted_blunders("out")
    assert len(planted) >= 10
    assert {(bad["match"], bad["hand"], bad["move"]) for bad in worst} <= planted
    assert len(marked_mistakes("out") ^ planted) <= len(planted) // 10
