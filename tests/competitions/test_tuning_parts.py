import random
import tomllib
from pathlib import Path

import pytest

from arena.competitions.generations import Search, candidate_scores, generation_depths, line_ups
from arena.competitions.optimiser import Optimiser
from arena.competitions.tuning import first_values, write_values
from arena.dominoes.limits import Limits
from arena.dominoes.records import Side
from arena.errors import InputError
from arena.programs.manifest import Manifest
from arena.programs.versions import Bot, Version
from arena.settings import load_settings
from tests.support import write


def searched(ranges, first, merit):
    optimiser, dice, asked = Optimiser(ranges, first, "seed"), random.Random(1), []
    for _ in range(30):
        asked += (candidates := optimiser.ask())
        optimiser.tell([merit(values) + dice.gauss(0, 0.2) for values in candidates])
    return optimiser.best, asked


def test_it_climbs_a_noisy_hill_and_keeps_to_the_ranges():
    ranges = {"X": (-10.0, 10.0), "DEPTH": (1, 8), "TINY": (0.0, 0.001)}
    best, asked = searched(
        ranges, {"X": 0.0, "DEPTH": 1, "TINY": 0.0}, lambda v: 5000 * v["TINY"] - abs(v["X"] - 6) - abs(v["DEPTH"] - 5)
    )
    assert abs(best["X"] - 6) < 0.5
    assert best["DEPTH"] == 5
    assert best["TINY"] > 0.0008
    for key, (low, high) in ranges.items():
        assert all(type(values[key]) is type(low) and low <= values[key] <= high for values in asked)


def test_a_lone_switch_gets_tried_both_ways():
    assert searched({"ON": (0, 1)}, {"ON": 0}, lambda values: values["ON"])[0] == {"ON": 1}


@pytest.mark.parametrize(("opponents", "sides", "tables"), [([0], 2, 10), ([1, 2, 3], 2, 30), ([1, 2, 3], 4, 10)])
def test_the_budget_is_spent_and_never_passed(opponents, sides, tables):
    def depths(deals):
        return generation_depths(
            Search({"X": (0, 9)}, {"X": 0}, opponents, deals, "", Limits(), False, "", False), sides
        )

    for deals in (tables, 99, 1234, 10_000):
        assert deals - tables < sum(depths(deals)) * tables <= deals
        assert min(depths(deals)) > 0
    with pytest.raises(InputError, match=f"too few: one generation needs {tables}"):
        depths(tables - 1)


def test_every_opponent_is_met_equally_often():
    assert line_ups([1, 2, 3], 3) == [(1, 2), (2, 3), (3, 1)]


def test_a_forfeit_scores_below_any_loss_whatever_the_points():
    def match(bot, score, fault=0):
        return [Side(0, 50, 1, 0, 0, 0, 0), Side(bot, score, 1, fault, 0, 0, 0)]

    scores = candidate_scores([match(1, 99, fault=3), match(2, 0), match(3, 55), match(4, 110)], range(1, 5), 100)
    assert scores[0] < scores[1] < 0 < scores[2] < scores[3]


@pytest.mark.parametrize(
    ("env", "tune", "message"),
    [
        ({"DEPTH": "1"}, {}, "nothing to tune"),
        ({"DEPTH": "1"}, {"DEPHT": (1, 8)}, "range for DEPHT.*no first value.*DEPTH"),
        ({"DEPTH": "9"}, {"DEPTH": (1, 8)}, "outside its range of 1 to 8"),
        ({"DEPTH": "nan"}, {"DEPTH": (1.0, 8.0)}, "outside its range"),
        ({"DEPTH": "1.5"}, {"DEPTH": (1, 8)}, r"isn't a whole number.*\[1.0, 8.0\]"),
        ({"DEPTH": "deep"}, {"DEPTH": (1.0, 8.0)}, "'deep', which isn't a number"),
    ],
)
def test_bad_first_values_are_named(env, tune, message):
    with pytest.raises(InputError, match=message):
        first_values(Bot.of(Version(Path(), "", Manifest("mine", (), env=env, tune=tune))))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(
    "layout",
    [
        '# Zoë\'s\nenv = { X = "@", KEEP = "a" }  # why\nrun = "x"\n',
        'run = "x"\n\n[env]  # weights\nX = @  # why\nKEEP = "a"\n',
        'env.X = "@"  # why\nrun = "x"\nenv.KEEP = "a"\n',
    ],
)
def test_writing_changes_only_the_values(layout, encoding, newline):
    path, layout = Path("bot.toml"), layout.replace("\n", newline)
    path.write_bytes(layout.replace("@", "0").encode(encoding))
    write_values(path, {"X": -2.5})
    assert path.read_bytes() == layout.replace("@", "-2.5").encode(encoding)


def test_a_variable_that_only_set_gave_is_added():
    write_values(path := write("bot.toml", 'run = "x"\n[tune]\nX = [0, 5]\n'), {"X": 3})
    assert tomllib.loads(path.read_text()) == {"run": "x", "tune": {"X": [0, 5]}, "env": {"X": "3"}}


def test_set_splits_at_the_last_dot_and_overrides_a_config():
    config = write("run.toml", '[set."My.Bot"]\nDepth = 2\nKEEP = "yes"\n')
    settings = load_settings({"set": ["My.Bot.Depth=a.b=c", "other.X="]}, config)
    assert settings.set == {"My.Bot": {"Depth": "a.b=c", "KEEP": "yes"}, "other": {"X": ""}}


@pytest.mark.parametrize("typed", ["DEPTH=8", "mine.DEPTH", "mine.=8", ".DEPTH=8"])
def test_a_malformed_set_is_refused(typed):
    with pytest.raises(InputError, match=r"BOT\.KEY=VALUE"):
        load_settings({"set": [typed]})
