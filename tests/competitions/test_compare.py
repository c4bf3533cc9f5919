import json
import signal
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from arena.competitions.comparison import result_as_text
from arena.competitions.sequential_test import ComparisonResult
from arena.results.rounds import commitment_of
from arena.results.store import Store
from tests.support import (
    FIRST_MOVE_BOT,
    arena,
    exported,
    faulty_bot,
    running_arena,
    shown,
    wait_until,
    without_times,
    write,
)

QUICK = ["--elo1", 60, "--rule", "target=40", "--seed", "s"]
# Moves only while the file "hold" is absent or it has made few moves, so that a test can stop it part way.
HELD_BOT = """import itertools, os, time
from arena.sdk import run
moves = itertools.count()
def choose(turn):
    while next(moves) > 300 and os.path.exists({hold!r}):
        time.sleep(0.01)
    return max(turn.moves, key=lambda move: (move[0] == move[1], sum(move)))
run(choose)
"""


def compare(*words, status, out="out"):
    return json.loads(arena("compare", *words, "--out", out, "--format", "json", status=status).stdout)


def stored_matches(folder):
    if not Path(folder, "results.db").exists():
        return 0
    with closing(sqlite3.connect(f"{folder}/results.db")) as database:
        return database.execute("SELECT count(*) FROM matches").fetchone()[0]


def test_a_stronger_bot_is_better_and_leaves_a_finished_tournament():
    done = arena("compare", "heavy", "random", *QUICK, "--out", "out")
    assert done.stdout.startswith("Better: heavy is stronger than random.")
    board, matches = shown("out"), exported("out")
    assert board["complete"]
    assert [match["match"] for match in matches] == list(range(board["matches"]))
    wins = [row["wins"] for row in board["standings"]]
    assert f"{wins[0]} to {wins[1]} in {len(matches) // 2} deals" in done.stdout
    assert json.loads(Path("out/leaderboard.json").read_text()) == board
    assert arena("resume", "out").stdout == done.stdout


def test_a_weaker_bot_is_not_better_in_teams_with_settings_from_a_file():
    write("c.toml", 'preset = "teams"\nelo0 = -5\nelo1 = 60.5\ndeals = 2\nseed = "s"\n')
    found = compare("random", "tracker", "--config", "c.toml", status=3)
    assert (found["verdict"], found["elo0"], found["elo1"]) == ("not better", -5, 60.5)
    assert found["llr"] <= -2.944
    assert found["low"] < found["elo"] < found["high"] < 0


@pytest.mark.parametrize(("bounds", "deals"), [((0, 10), 102), ((-1, 1), 200)])
def test_identical_bots_end_promptly(bounds, deals):
    found = compare("heavy", "heavy", "--elo0", bounds[0], "--elo1", bounds[1], "--rule", "target=10", status=3)
    assert (found["reason"], found["deals"], found["elo"]) == ("identical", deals, 0)
    assert found["low"] < 0 < found["high"]


def test_running_out_of_deals_is_undecided_even_if_it_is_stopped_before_the_verdict():
    found = compare("heavy", "random", "--max-deals", 3, status=4)
    assert (found["verdict"], found["reason"], found["deals"]) == ("undecided", "max-deals", 3)
    with closing(sqlite3.connect("out/results.db")) as database, database:
        assert database.execute("UPDATE comparison SET result = NULL").rowcount == 1
    assert json.loads(arena("resume", "out", status=4).stdout) == found


def commitments(folder):
    with Store.open(Path(folder)) as store:
        return [round.commitment for round in store.rounds()]


def verify_with_site(folder):
    arena("publish", folder, "--to", "site")
    arena("verify", "site")
    return arena("verify", folder).stdout


@pytest.mark.parametrize("preset", ["duel", "three"])
def test_carrying_on_ends_as_if_the_limit_had_been_higher_from_the_start(preset):
    words = ["tracker", "random", *QUICK, "--preset", preset, "--jobs", 1]
    expected = compare(*words, "--max-deals", 500, out="whole", status=0)
    compare(*words, "--max-deals", 3, status=4)
    announced = commitments("out")
    assert json.loads(arena("resume", "out", "--max-deals", 5, status=4).stdout)["deals"] == 5
    assert json.loads(arena("resume", "out", "--max-deals", 500).stdout) == expected
    assert without_times(exported("out")) == without_times(exported("whole"))
    assert commitments("out") == announced
    assert "The limit of 5 deals was changed to 500." in verify_with_site("out")
    assert "already decided: better" in arena("resume", "out", "--max-deals", 900, status=2).stderr


@pytest.mark.parametrize("again", [[], ["--max-deals", 90]])
def test_carrying_on_survives_a_kill(again):
    write("bots/held.py", HELD_BOT.format(hold=str(Path("hold").resolve())))
    words = ["bots/held.py", "heavy", "--rule", "target=40", "--seed", "s", "--move-time", "none", "--jobs", 1]
    expected = compare(*words, "--max-deals", 90, out="whole", status=4)
    compare(*words, "--max-deals", 2, status=4)
    hold = write("hold", "")
    with running_arena("resume", "out", "--max-deals", 90, "--jobs", 1) as process:
        wait_until(lambda: stored_matches("out") > 4)
        process.send_signal(signal.SIGKILL)
        process.wait()
    hold.unlink()
    assert "is unfinished" in verify_with_site("out")
    assert json.loads(arena("resume", "out", *again, status=4).stdout) == expected


def test_the_advice_names_the_command_and_a_refusal_keeps_the_verdict():
    bot = write("bots/first.py", FIRST_MOVE_BOT)
    said = arena("compare", bot, "heavy", *QUICK, "--max-deals", 3, "--out", "my out", status=4).stdout
    assert "Carry on with: arena resume 'my out' --max-deals 6\n" in said
    assert "must be above the 3 " in arena("resume", "my out", "--max-deals", 3, status=2).stderr
    write(bot, FIRST_MOVE_BOT + "# Changed.\n")
    assert "have changed" in arena("resume", "my out", "--max-deals", 6, status=2).stderr
    assert arena("resume", "my out", status=4).stdout == said


def test_only_a_comparison_is_carried_on():
    arena("run", "heavy", "random", "--deals", 1, "--out", "out")
    assert "out holds a tournament" in arena("resume", "out", "--max-deals", 6, status=2).stderr


def test_a_comparison_that_is_committed_to_its_limit_gets_a_second_round():
    compare("heavy", "random", *QUICK, "--max-deals", 3, status=4)
    with Store.open(Path("out"), writing=True) as store:  # This is how earlier releases stored it.
        round = replace(store.rounds()[0], planned_deals=3)
        hashes = [entry.sha256 for entry in store.entries()]
        announced = commitment_of(round, round.seed_hash, store.info().rules, hashes, None)
        store.change_round(replace(round, commitment=announced))
    for limit in (5, 8):
        assert json.loads(arena("resume", "out", "--max-deals", limit, status=4).stdout)["deals"] == limit
    first, _ = commitments("out")
    assert first == announced
    assert shown("out")["matches"] == 16
    assert len({str(match["hands"][0]["dealt"]) for match in exported("out")}) == 8
    verify_with_site("out")


@pytest.mark.parametrize("faulty", ["new", "old"])
def test_faults_are_reported_and_decide_nothing(faulty):
    bots = {"new": "heavy", "old": "heavy", faulty: faulty_bot("illegal")}
    done = arena("compare", bots["new"], bots["old"], *QUICK, "--out", "out", status=4)
    assert "More deals can't settle it" in arena("resume", "out", "--max-deals", 99, status=2).stderr
    assert "forfeits would decide" in done.stdout
    assert "illegal forfeited" in done.stdout
    assert "10 illegal" in done.stdout


def test_the_finding_is_the_same_for_any_jobs_and_after_a_kill():
    write("bots/held.py", HELD_BOT.format(hold=str(Path("hold").resolve())))
    words = ["bots/held.py", "heavy", *QUICK, "--elo1", 40, "--move-time", "none"]
    expected = compare(*words, "--jobs", 1, out="one", status=None)
    assert compare(*words, "--jobs", 3, out="three", status=None) == expected
    hold = write("hold", "")
    with running_arena("compare", *words, "--jobs", 2, "--out", "killed", "--format", "json") as process:
        wait_until(lambda: stored_matches("killed"))
        process.send_signal(signal.SIGKILL)
        process.wait()
    hold.unlink()
    assert not shown("killed")["complete"]
    status = {"better": 0, "not better": 3}[expected["verdict"]]
    assert json.loads(arena("resume", "killed", status=status).stdout) == expected
    assert stored_matches("killed") == 2 * expected["deals"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--elo0", 10], "must be above --elo0"),
        (["--elo1", "nan"], "--elo1 can't be"),
        (["--max-deals", 0], "--max-deals can't be"),
        (["--format", "jsno"], "Did you mean json"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(flags, complaint):
    assert complaint in arena("compare", "heavy", "random", *flags, status=2).stderr
    assert not list(Path().iterdir())


def test_it_passes_over_the_keys_that_only_a_run_takes():
    write("cup.toml", "format = 'md'\ndeals = 1\npairing = 'adaptive'\nbots = ['random']")
    assert "Better: tracker" in arena("compare", "tracker", "random", *QUICK, "--config", "cup.toml").stdout


@pytest.mark.parametrize(("low", "is_narrow"), [(-1.0, True), (0.5, False)])
def test_a_better_whose_interval_holds_no_gain_is_called_narrow(low, is_narrow):
    result = ComparisonResult("better", "bound", 900, 3, 6.1, low, 12.4, 0.95, 0, 10, {"new": 920, "old": 880}, {})
    assert ("narrow result: the gain could be 0" in result_as_text(result, "mine", "old")) == is_narrow
