import csv
import hashlib
import json
import os
import pty
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from arena.dominoes import Hand, Rules
from tests.games import heaviest
from tests.support import (
    ARENA,
    FIRST_MOVE_BOT,
    arena,
    decode,
    exported,
    faults_of,
    faulty_bot,
    play,
    shown,
    without_times,
    write,
)


def test_one_command_gives_a_leaderboard_and_a_folder():
    done = arena("run", "--deals", 30, "--seed", "first")
    (folder,) = Path("leaderboards").iterdir()
    board = json.loads((folder / "leaderboard.json").read_text())
    assert done.stdout == arena("show", folder).stdout
    assert hashlib.sha256(b"first").hexdigest() in done.stderr
    assert board == shown(folder)
    assert board["complete"]
    assert board["format"] == 1
    last = board["standings"][-1]
    assert last["bot"] == "random"
    assert last["low"] < last["rating"] < last["high"] < 1500
    assert (folder / "leaderboard.md").read_text() == arena("show", folder, "--format", "md").stdout
    rows = list(csv.DictReader((folder / "leaderboard.csv").read_text().splitlines()))
    matches = exported(folder)
    assert [match["match"] for match in matches] == list(range(board["matches"]))
    wins = Counter(match["bots"][match["ranks"].index(1)] for match in matches)
    assert {row["bot"]: int(row["wins"]) for row in rows} == wins


@pytest.mark.parametrize("preset", ["duel", "three", "four", "teams"])
@pytest.mark.parametrize("game", ["block", "draw"])
def test_exports_replay_on_the_engine_and_heavy_plays_as_defined(preset, game):
    bots = ["heavy", "random", "heavy", "random"][: {"three": 3, "four": 4}.get(preset, 2)]
    matches = play(*bots, "--preset", preset, "--rule", f"game={game}", "--deals", 2)
    assert len(matches) == 2 * len(bots)
    assert not faults_of(matches)
    for match in matches:
        same_deal = matches[match["deal"] * len(bots)]
        assert match["hands"][0]["dealt"] == same_deal["hands"][0]["dealt"]
        for stored in match["hands"]:
            rules = Rules(**match["rules"])
            hand = Hand.from_position(rules, stored["dealt"], boneyard=stored["boneyard"], seat=stored["leader"])
            for event in (event for event in stored["events"] if event["act"] == "play"):
                assert ("ms" in event) == (len(hand.moves) > 1)
                if match["bots"][hand.seat].startswith("heavy"):
                    assert tuple(event["tile"]) == heaviest(hand.moves)
                hand.play(tuple(event["tile"]))
            assert hand.result == (stored["end"], stored["winner"], stored["points"])
            told = [[event.get(key) for key in ("seat", "act", "tile", "ends")] for event in stored["events"]]
            assert told == json.loads(json.dumps(hand.events))


def test_a_seed_gives_the_same_matches_for_any_jobs_and_any_names():
    one = play("heavy", "random", "random", "--deals", 20, "--seed", "s", "--jobs", 1, out="one")
    three = play("a=heavy", "b=random", "c=random", "--deals", 20, "--seed", "s", "--jobs", 3, out="three")
    assert [match["hands"] for match in without_times(one)] == [match["hands"] for match in without_times(three)]


@pytest.mark.parametrize("preset", ["duel", "three", "teams"])
def test_no_process_plays_a_deal_twice_or_is_shown_the_seed(preset):
    spies = [faulty_bot("spy", "tapes", called=name) for name in "abc"]
    matches = play(*spies, "--preset", preset, "--deals", 12, "--seed", "top-secret-seed", "--rule", "target=25")
    deal_of = {}
    for match in matches:
        for hand in match["hands"]:
            deal_of |= {repr([event.get("tile") for event in hand["events"]]): match["deal"]}
    seats_taken = 0
    for tape in Path("tapes").glob("*.wire"):
        told = [decode(line[2:]) for line in tape.read_text().splitlines()]
        last_hands = [told[at - 1] for at, message in enumerate(told) if message["type"] == "match_end"]
        deals = [deal_of[repr([event.get("tile") for event in hand["events"]])] for hand in last_hands]
        assert len(set(deals)) == len(deals)
        assert "top-secret" not in repr(told) + tape.with_suffix(".env").read_text()
        seats_taken += len(deals)
    assert seats_taken == sum(len(match["bots"]) for match in matches)


def test_every_way_of_naming_a_bot():
    write("a folder/bot.py", "import os\nassert os.environ['DEPTH'] == '6'\n" + FIRST_MOVE_BOT)
    write("a folder/bot.toml", 'name = "Ünï"\nrun = "{python} bot.py"\nenv = { DEPTH = "6" }')
    write("my scripts/lone.py", FIRST_MOVE_BOT)
    write("x=y", f"#!{sys.executable}\n{FIRST_MOVE_BOT}").chmod(0o755)
    write("random", f"#!{sys.executable}\n{FIRST_MOVE_BOT}").chmod(0o755)
    specs = ["a folder", "my scripts/lone.py", "x=y", "v2=a folder", f"cmd={sys.executable} 'my scripts/lone.py'"]
    matches = play(*specs, "random", "house:random", "--deals", 1, "--gauntlet", "Ünï", "--rule", "target=5")
    assert [match["bots"][1] for match in matches[::2]] == ["lone", "x=y", "v2", "cmd", "random", "random-2"]
    assert not faults_of(matches)


def test_paths_in_a_config_are_relative_to_it():
    write("cup/mine.py", FIRST_MOVE_BOT)
    write("cup/cup.toml", 'bots = ["mine.py", "heavy"]\nout = "results"\ndeals = 9\nname = "Cup"')
    arena("run", "--config", "cup/cup.toml", "--deals", 1)
    assert (shown("cup/results")["name"], shown("cup/results")["matches"]) == ("Cup", 2)


def test_a_dry_run_counts_and_writes_nothing():
    done = arena("run", "heavy", "heavy", "random", "random", "--preset", "three", "--dry-run")
    assert done.stdout == "4 bots, 4 tables of 100 deals, 1,200 matches.\n"
    assert not os.listdir()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--deal 5", "--deals"),
        ("hevy random", "Did you mean heavy"),
        ("--rule gam=draw", "Did you mean game"),
        ("--rule game=drow", "Did you mean draw"),
        ("--preset three --rule teams=true", "teams need 4 players"),
        ("--preset four --rule hand_size=8", "from 1 to 7"),
        ("heavy random --preset three", "3 sides"),
        ("heavy random --gauntlet havy", "Did you mean heavy"),
        ("--config nowhere.toml", "nowhere.toml"),
        ("--deals 0", "--deals"),
        ("--move-time fast", "250ms"),
    ],
)
def test_bad_input_exits_2_with_nothing_written(words, complaint):
    done = arena("run", *words.split(), status=2)
    assert complaint in done.stderr
    assert not done.stdout
    assert not os.listdir()


def test_results_are_never_overwritten():
    before = play("heavy", "random", "--deals", 1)
    assert "already holds a tournament" in arena("run", "--out", "out", status=2).stderr
    assert exported("out") == before
    write("other/leaderboard.md", "mine")
    arena("run", "--out", "other", status=2)
    assert Path("other/leaderboard.md").read_text() == "mine"


def test_a_terminal_gets_a_bar_with_the_time_left():
    ours, theirs = pty.openpty()
    command = [*ARENA, "run", "heavy", "random", "--deals", "400"]
    with subprocess.Popen(command, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        screen = b""
        with pytest.raises(OSError):
            while True:
                screen += os.read(ours, 65536)
    os.close(ours)
    assert "━".encode() in screen
    assert b" of 800 matches, 0:0" in screen


def test_the_fallback_for_other_systems_plays_the_same_matches():
    words = ["heavy", "random", "--deals", 5, "--seed", "s"]
    portable = play(*words, out="portable", env=os.environ | {"ARENA_PORTABLE": "1"})
    assert without_times(portable) == without_times(play(*words))


def test_the_leaderboard_can_be_printed_as_json():
    assert json.loads(arena("run", "--deals", 1, "--format", "json", "--out", "out").stdout) == shown("out")
