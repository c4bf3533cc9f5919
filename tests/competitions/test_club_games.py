"""The clubs' games and partners, from a run to a site that verifies."""

import json
from pathlib import Path

import pytest

from arena import api
from arena.dominoes.rules import CLUB_GAMES
from tests.support import FIRST_MOVE_BOT, arena, exported, faults_of, play, shown, without_times, write

NAMED = "from arena.sdk import run\nrun(lambda turn: (turn.moves[0], {!r}))\n"


@pytest.mark.parametrize("preset", CLUB_GAMES)
def test_a_preset_is_played_exported_replayed_compared_and_verified(preset):
    matches = play("tracker", "heavy", "random", "--preset", preset, "--deals", 2, "--seed", "club")
    assert len(matches) == 12
    assert not faults_of(matches)
    assert all(CLUB_GAMES[preset].items() <= match["rules"].items() for match in matches)
    assert all(max(match["scores"]) >= match["rules"]["target"] for match in matches)
    numbers = {n for match in matches for event in match["hands"][0]["events"] for n in event.get("tile", ())}
    assert max(numbers) == (9 if preset == "cuban" else 6)
    assert "Hand 1" in arena("replay", "out", 0).stdout
    arena("publish", "out", "--to", "site")
    for place in ("out", "site"):
        assert "follow from the matches" in arena("verify", place).stdout
    compared = arena("compare", "tracker", "random", "--preset", preset, "--seed", "club", "--format", "json")
    assert json.loads(compared.stdout)["verdict"] == "better"


def test_a_partner_holds_the_second_seat_and_the_pair_is_rated_as_one():
    mine, friend = (write(f"{name}.py", NAMED.format(name)) for name in ("mine", "friend"))
    matches = play(mine, "heavy", "--preset", "teams", "--partner", f"mine={friend}", "--deals", 2)
    assert {tuple(match["bots"]) for match in matches} == {
        ("mine", "heavy", "friend", "heavy"),
        ("heavy", "mine", "heavy", "friend"),
    }
    notes = [
        (event["note"], match["bots"][event["seat"]])
        for match in matches
        for hand in match["hands"]
        for event in hand["events"]
        if event.get("note") in ("mine", "friend")
    ]
    assert set(notes) == {("mine", "mine"), ("friend", "friend")}
    assert {row["bot"] for row in shown("out")["standings"]} == {"mine", "heavy"}
    assert shown("out")["partners"] == {"mine": "friend"}
    assert "mine has friend as its partner." in arena("show", "out").stdout
    arena("publish", "out", "--to", "site")
    arena("verify", "site")
    arena("extend", "out", "--deals", 1)
    assert all("friend" in match["bots"] for match in exported("out"))


def test_a_partners_fault_is_its_sides():
    write("broken.py", "from arena.sdk import run\nrun(lambda turn: 1 / 0)\n")
    matches = play("tracker", "heavy", "--preset", "teams", "--partner", "tracker=broken.py", "--deals", 1)
    assert [match["bots"][fault["seat"]] for match in matches for fault in match["faults"]] == ["broken"] * 2
    assert [match["ranks"][match["bots"].index("tracker")] for match in matches] == [2, 2]


def test_a_config_and_python_take_partners_as_the_flag_does():
    write("first.py", FIRST_MOVE_BOT)
    flags = ("tracker", "heavy", "--preset", "latin", "--deals", 1, "--seed", "pairs")
    by_flag = without_times(play(*flags, "--partner", "tracker=first.py"))
    write("arena.toml", '[partners]\ntracker = "first.py"')
    assert without_times(play(*flags, "--config", "arena.toml", out="config")) == by_flag
    partners = {"tracker": "first.py"}
    api.run(["tracker", "heavy"], preset="latin", deals=1, seed="pairs", partners=partners, out=Path("python"))
    assert without_times(exported("python")) == by_flag


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--partner", "heavy=random"], "needs a game of teams"),
        (["--preset", "teams", "--partner", "heavy"], "BOT=OTHER"),
        (["--preset", "teams", "--partner", "hevy=random"], "isn't playing"),
        (["--preset", "teams", "--partner", "heavy=random", "--partner", "heavy=tracker"], "two partners"),
        (["--preset", "latin", "--rule", "subtract_own=true"], "subtract_own needs score=others"),
    ],
)
def test_what_cannot_be_played_is_refused_with_its_cause(flags, cause):
    assert cause in arena("run", "heavy", "tracker", *flags, status=2).stderr
