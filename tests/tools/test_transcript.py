import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, arena, decode, faulty_bot, play, write


@pytest.mark.parametrize("flags", [("--rule", "game=draw"), ("--preset", "three")])
def test_it_is_exactly_what_a_fresh_process_was_sent(flags):
    others = [faulty_bot("illegal"), "heavy"] if "three" in flags else ["heavy"]
    matches = play(
        faulty_bot("spy", "tapes"), *others, *flags, "--deals", 1, "--jobs", 1, "--move-time", "1ms", "--bank", 9
    )
    tapes = [
        [line[2:] for line in tape.read_text().splitlines() if line[0] == ">"] for tape in Path("tapes").glob("*.wire")
    ]
    for match in matches:
        words = ("transcript", "out", match["match"], "--seat", match["bots"].index("spy"))
        lines = arena(*words).stdout.splitlines()
        assert lines in tapes
        assert len(lines) > 5
    assert list(map(json.loads, arena(*words, "--decode").stdout.splitlines())) == list(map(decode, lines))


def test_feeding_it_to_the_bot_gives_the_same_moves():
    match = play("random", "heavy", "--deals", 3)[5]
    lines = arena("transcript", "out", 5, "--seat", 1).stdout
    answers = subprocess.check_output([sys.executable, ROOT / "bots/random/bot.py"], input=lines, text=True).split()
    asked = [event for hand in match["hands"] for event in hand["events"] if event["seat"] == 1 and "ms" in event]
    assert [decode(answer)["tile"] for answer in answers[1:]] == [event["tile"] for event in asked]


def test_it_shows_the_bank_as_it_stood_and_ends_with_the_turn_that_failed():
    source = """
import time
from arena.sdk import run
banks = []
def choose(turn):
    banks.append(turn.bank_ms)
    time.sleep(0.1)
    assert len(banks) < 4, banks
    return turn.moves[0]
run(choose)
"""
    match = play(write("mine.py", source), "heavy", "--deals", 1, "--move-time", "20ms", "--seed", "s")[0]
    told = [decode(line) for line in arena("transcript", "out", 0, "--seat", 0).stdout.splitlines()]
    banks = [message["bank_ms"] for message in told if message["type"] == "turn"]
    assert told[-1]["id"] == 4
    assert banks[0] > banks[-1]
    assert str(banks) in match["faults"][0]["detail"]
    assert "no seat 2" in arena("transcript", "out", 0, "--seat", 2, status=2).stderr
    assert "from 0 to 1" in arena("transcript", "out", 7, "--seat", 0, status=2).stderr
