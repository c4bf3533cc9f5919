import shlex

import pytest

from tests.support import faults_of, needs, play

pytestmark = pytest.mark.xdist_group("rust")
GAMES = [
    ("duel", "hand_size=1"),
    ("duel", "hand_size=14 tie=leader target=20"),
    ("duel", "game=draw hand_size=1 first_lead=double-six"),
    ("duel", "game=draw hand_size=12 subtract_own=true target=20"),
    ("three", "game=draw next_lead=winner"),
    ("three", "hand_size=9 first_lead=double-six"),
    ("four", "hand_size=2 first_lead=double-six tie=blocker"),
    ("four", "game=draw target=1"),
    ("teams", "first_lead=double-six next_lead=winner"),
    ("teams", "game=draw hand_size=3"),
]


@pytest.fixture
def rust(rust_programs):
    return {name: f"{name}={shlex.quote(str(path))}" for name, path in rust_programs.items()}


def share_won(matches, bot):
    assert not faults_of(matches)
    return sum(match["ranks"][match["bots"].index(bot)] == 1 for match in matches) / len(matches)


@needs("cargo")
@pytest.mark.parametrize(("preset", "rules"), GAMES)
def test_every_kind_of_game_is_played_without_a_fault(rust, preset, rules):
    bots = [rust["solver"], "tracker", rust["starter"], *["random"] * (preset == "four")]
    options = [word for rule in rules.split() for word in ("--rule", rule)]
    matches = play(*bots, "--preset", preset, *options, "--deals", 2, "--seed", "kinds", "--jobs", 1)
    assert matches
    assert not faults_of(matches)


def test_tracker_beats_heavy():
    assert share_won(play("tracker", "heavy", "--deals", 200, "--seed", "ladder"), "tracker") >= 0.72


@needs("cargo")
def test_solver_beats_tracker(rust):
    matches = play(rust["solver"], "tracker", "--deals", 50, "--seed", "ladder")
    assert share_won(matches, "solver") > 0.6  # Two standard errors above even.
