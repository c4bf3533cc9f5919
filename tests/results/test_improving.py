from dataclasses import replace

import numpy as np
import pytest

from arena.results import version_ratings
from arena.results.betting import lasting_interval
from arena.results.version_ratings import VersionRating, VersionRatings
from tests.results.improving import changing_field, trial


def test_a_trial_of_equals_seldom_gives_a_verdict_although_it_looks_after_every_round():
    dice = np.random.default_rng(1)
    scores = [trial(dice, 0.5)[0] for _ in range(200)]
    assert sum(score.verdict != "unclear" for score in scores) <= 10
    assert max(score.matches for score in scores) < 10_000


@pytest.mark.parametrize(("chance", "verdict"), [(0.58, "better"), (0.3, "worse")])
def test_a_real_difference_is_found_and_its_interval_holds(chance, verdict):
    dice = np.random.default_rng(2)
    scores, held = zip(*(trial(dice, chance) for _ in range(200)), strict=True)
    assert {score.verdict for score in scores} == {verdict}
    assert np.mean(held) >= 0.95


def test_a_few_wins_prove_nothing_and_equal_deals_settle():
    assert lasting_interval(np.ones(5))[0] < 0.5 < lasting_interval(np.ones(9))[0]
    assert lasting_interval(np.ones(9))[1] == 1
    assert lasting_interval(np.full(200, 0.5)) == pytest.approx((0.5, 0.5), abs=0.02)


@pytest.mark.parametrize("benchmarks", [0, 1])
def test_versions_that_play_alike_show_no_difference_while_the_field_gains(benchmarks):
    dice = np.random.default_rng(3)
    pairs = [changing_field(dice, 0, benchmarks=benchmarks)[:2] for _ in range(100)]
    assert sum(old.against(new) == "unclear" for old, new in pairs) >= 93
    assert abs(np.mean([new.rating - old.rating for old, new in pairs])) < 15


def test_a_real_gain_shows_on_the_scale_of_the_ladder():
    old, new, snapshot = changing_field(np.random.default_rng(4), 150, deals=60)
    (standing,) = (row for row in snapshot.leaderboard().standings if row.bot == "bot 0")
    assert (new.against(old), old.against(new)) == ("stronger", "weaker")
    assert new.rating - old.rating == pytest.approx(150, abs=35)
    assert new.rating == pytest.approx(standing.rating, abs=15)
    assert (new.matches, new.wins) == (standing.matches, standing.wins)


def test_a_league_of_very_many_versions_is_fitted_in_part(monkeypatch):
    old, new, snapshot = changing_field(np.random.default_rng(5), 0, deals=60)
    monkeypatch.setattr(version_ratings, "_MOST_FITTED", 10)
    monkeypatch.setattr(version_ratings, "_FEWEST_LINKS", 4)
    found = VersionRatings(snapshot).of([0, snapshot.field[0], 999])
    assert found[0].rating == pytest.approx(old.rating, abs=25)
    assert found[0].rating != old.rating
    assert found[snapshot.field[0]].rating == pytest.approx(new.rating, abs=10)
    assert found[999] == VersionRating(0, 0, 0)


def test_a_version_that_starts_afresh_on_the_ladder_keeps_its_own_record():
    old, _, snapshot = changing_field(np.random.default_rng(6), 0)
    entries = [replace(snapshot.entries[0], counts_from=len(snapshot.outcomes.match)), *snapshot.entries[1:]]
    assert VersionRatings(replace(snapshot, entries=entries)).of([0])[0] == pytest.approx(old)
