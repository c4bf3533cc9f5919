import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.dominoes.exported import json_line
from arena.dominoes.transcript import decisions
from arena.dominoes.views import view_match
from arena.results.readers import open_results
from tests import simulation
from tests.simulation import Character
from tests.support import ARENA, arena, needs, write

HEAVIEST = "from arena.sdk import run\ndef choose(turn):\n    {}\n    return max(turn.moves, key=sum)\nrun(choose)\n"


@pytest.fixture
def asked():
    """Seat 0's decisions in match 0, where it always played its heaviest tile. The match is also in games.jsonl."""
    folder = simulation.tournament("out", [Character("ann", 1.0), Character("bob")], Rules(target=40), deals=1)
    with open_results(folder) as results:
        match = results.match(0)
    Path("games.jsonl").write_bytes(json_line(match))
    return [decision for decision in decisions(match) if decision.turn.seat == 0]


def place(decision):
    return "--seat", "0", "--hand", str(decision.hand + 1), "--move", str(decision.event + 1)


def test_it_plays_every_turn_in_the_bots_folder_and_shows_what_differs(asked):
    write("mine/beside.txt", "found it")
    first_move = "print(open('beside.txt').read()); return turn.moves[0]"
    done = arena("debug", "games.jsonl", 0, write("mine/bot.py", HEAVIEST.format(first_move)), "--seat", 0, input="")
    assert done.stderr.count("found it") == len(asked)
    *moves, count = done.stdout.splitlines()
    differs = ["where the match has" in line for line in moves]
    assert differs == [decision.move != decision.turn.moves[0] for decision in asked]
    first = asked[differs.index(True)]
    where = f"hand {first.hand + 1}, move {first.event + 1}"
    assert count == f"{sum(differs)} of its {len(asked)} moves differed from the match, first at {where}."
    played = moves[differs.index(True)].partition("where the match has ")[2]
    with open_results("out") as results:
        step = view_match(results.match(0)).hands[first.hand].steps[first.event]
    assert step.text in (f"plays {played}", f"leads {played}")


def test_breakpoint_opens_pdb_on_the_terminal_at_the_chosen_move_only(asked):
    write("mine.py", HEAVIEST.format("breakpoint()"))
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        keys.write(b"p turn.hand\ncontinue\n")
        done = arena("debug", "out", 0, "mine.py", *place(asked[4]), stdin=stdin)
    assert f"(Pdb) {asked[4].turn.hand}" in done.stderr
    assert done.stderr.count("(Pdb)") == 2
    assert len(re.findall("^Hand ", done.stdout, re.M)) == 5
    assert "Its tiles:" in done.stdout


def test_a_crash_shows_its_traceback_and_its_move(asked):
    write("mine.py", HEAVIEST.format("assert sum(turn.scores) == 0"))
    command = [*ARENA, "debug", "out", "0", "mine.py", "--seat", "0"]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    crash = next(decision for decision in asked if sum(decision.turn.scores))
    assert done.returncode == 1
    assert "AssertionError" in done.stderr
    assert f"mine ended at hand {crash.hand + 1}, move {crash.event + 1}, without answering." in done.stderr


def test_a_move_that_was_not_asked_for_gets_those_that_were(asked):
    moves = ", ".join(str(decision.event + 1) for decision in asked if decision.hand == 0)
    said = arena("debug", "out", 0, "heavy", "--seat", 0, "--hand", 1, "--move", 99, status=2).stderr
    assert f"In that hand it was asked for moves {moves}." in said


@needs("gdb", "cc", "make", "pkg-config")
def test_gdb_gets_a_compiled_bot_just_before_the_chosen_move(asked):
    arena("new", "c", "mine")
    commands = "break choose\ncontinue\nprint turn->event_count\nprint turn->scores[1]\ncontinue\n"
    done = arena("debug", "out", 0, "mine", *place(asked[4]), "--gdb", input=commands, env=os.environ | {"LANG": "C"})
    assert f"$1 = {asked[4].event}\n" in done.stdout
    assert f"$2 = {asked[4].turn.scores[1]}\n" in done.stdout
    assert len(re.findall(r"Hand \d+, move", done.stdout)) == 5
