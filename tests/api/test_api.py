import gc
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import trio

from arena.api import ArenaError, compare, load, run, run_async
from arena.dominoes import Deal, Hand, Match, Rules
from arena.dominoes.rules import PRESETS
from tests.support import ROOT, arena, play, shown, without_times, write


def heaviest(turn):
    return max(turn.moves, key=lambda move: (sum(move), max(move), move[0]))


def test_the_same_arguments_give_the_same_matches_and_standings_as_the_command(capfd):
    results = run({"a": heaviest, "b=": "random"}, deals=np.int64(5), seed=7, rules={"game": "draw"}, out=Path("api"))
    assert capfd.readouterr() == ("", "")
    assert results.match_count == 10
    matches = play("a=heavy", "b=random", "--deals", 5, "--seed", 7, "--rule", "game=draw")
    ours = without_times(list(results.matches()))
    assert [match["hands"] for match in ours] == [match["hands"] for match in without_times(matches)]
    assert [vars(row) for row in results.standings] == json.loads(Path("api/leaderboard.json").read_text())["standings"]
    assert all(hasattr(results, key) for key in shown("api"))
    assert "<td>b=" in results._repr_html_()
    stored = ours[0]["hands"][0]
    hand = Hand.from_position(
        Rules(**ours[0]["rules"]), stored["dealt"], boneyard=stored["boneyard"], seat=stored["leader"]
    )
    for event in stored["events"]:
        if event["act"] == "play":
            hand.play(event["tile"])
    assert hand.result.points == stored["points"]


def test_decisions_are_the_turns_that_the_bot_was_sent_from_a_folder_a_site_or_an_export(tmp_path):
    def noting(turn):
        with open(tmp_path / "turns", "a") as file:
            print(repr(turn), file=file)
        return turn.moves[-1]

    results = run([noting, "heavy"], deals=2, jobs=1, rules=Rules(game="draw"), move_time="30s", out="out")
    made = list(results.decisions("noting"))
    assert sorted(repr(turn) for turn, _ in made) == sorted(Path("turns").read_text().splitlines())
    assert made
    assert all(move == turn.moves[-1] for turn, move in made)
    arena("publish", "out", "--to", "site")
    write("all.jsonl", arena("export", "out").stdout)
    Path("all.gz").write_bytes(gzip.compress(Path("all.jsonl").read_bytes()))
    for again in map(load, ("out", "site", "all.jsonl", "all.gz")):
        assert (again.standings, again.match_count, again.complete) == (results.standings, 4, True)
        assert list(again.decisions("noting")) == made
    with pytest.raises(ArenaError, match="Did you mean noting"):
        list(results.decisions("nothing"))


def test_compare_has_the_commands_keys_and_leaves_nothing_once_dropped(tmp_path, monkeypatch):
    words = ("heaviest=heavy", "random", "--elo1", 100, "--seed", "s", "--rule", "target=30", "--format", "json")
    printed = json.loads(arena("compare", *words, "--out", "out").stdout)
    monkeypatch.setattr(tempfile, "tempdir", str(write(tmp_path / "tmp/kept", "").parent))
    result = compare(heaviest, "random", elo1=100, seed="s", rules={"target": 30})
    assert {key: getattr(result, key) for key in printed} == printed
    assert load("out").verdict == "better"
    del result
    gc.collect()
    assert os.listdir("tmp") == ["kept"]
    assert sorted(os.listdir()) == ["out", "tmp"]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: run(["heavy", "random"], dealz=3), "Did you mean deals"),
        (lambda: run("heavy"), "a list or a dict"),
        (lambda: run([3, "heavy"]), "not 3"),
        (lambda: run([heaviest, "x=false"], out="new"), "x is broken"),
        (lambda lock=threading.Lock(): run([lambda turn: lock, "heavy"], out="new"), "can't be sent"),  # noqa: B008
        (lambda: compare("heavy", "random", elo1=-1), "must be above"),
        (lambda: load("nowhere"), "holds no tournament"),
        (lambda: load(None), "a path or a URL"),
        (lambda: run([]), "the list is empty"),
        (lambda: run(["heavy", "random"], game="draw"), "rules={'game'"),
    ],
)
def test_errors_are_arena_errors_and_leave_nothing(call, complaint):
    with pytest.raises(ArenaError, match=complaint):
        call()
    assert not os.listdir()


async def test_it_works_from_threads_and_inside_trio_and_can_be_cancelled():
    with ThreadPoolExecutor() as threads:
        counts = threads.map(lambda deals: run(["heavy", "random"], deals=deals, jobs=1).match_count, (1, 2))
        assert [run(["heavy", "random"], deals=3, jobs=1).match_count, *counts] == [6, 2, 4]
    before = set(psutil.Process().children(recursive=True))
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lambda: run_async(["heavy", "random"], deals=10**6, out="out"))
        while not Path("out/logs").exists():
            await trio.sleep(0.05)
        nursery.cancel_scope.cancel()
    assert set(psutil.Process().children(recursive=True)) <= before
    assert not load("out").complete


def test_a_script_keeps_its_process_and_its_modules_as_they_stand():
    write("weights.py", "PICK = 0\ndef choose(turn):\n    return turn.moves[PICK]")
    script = """
import ctypes, os, signal, subprocess, weights
from arena.api import run

def state():
    subreaper = ctypes.c_int()
    ctypes.CDLL(None).prctl(37, ctypes.byref(subreaper), 0, 0, 0)
    return subreaper.value, os.sched_getaffinity(0), [signal.getsignal(number) for number in range(1, 32)]

before, child, weights.PICK = state(), subprocess.Popen(["cat"], stdin=subprocess.PIPE), -1
signal.signal = None
results = run([weights.choose, "heavy"], deals=2, progress=True)
assert state() == before and child.poll() is None
assert all(move == turn.moves[-1] for turn, move in results.decisions("choose"))
"""
    done = subprocess.run([sys.executable, write("script.py", script)], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "SHA-256 of the seed" in done.stderr, done.stderr


def documented_examples():
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_documented_search_plays_to_win_from_every_seat(preset, monkeypatch):
    (example,) = (block for block in documented_examples() if "def search" in block)
    monkeypatch.setattr("arena.api.run", lambda *bots, **settings: None)  # The next test plays its tournament.
    exec(example, names := {})
    rules = Rules(**PRESETS[preset])

    def points_for_its_side(hand, move):
        own_seats = {hand.seat, (hand.seat + 2) % 4} if rules.teams else {hand.seat}
        hand.play(move)
        while hand.moves:
            hand.play(max(hand.moves, key=sum))
        return hand.result.points * (1 if hand.result.winner in own_seats else -1)

    for label in range(5):
        match = Match(rules, Deal.from_seed("search", label))
        hand = match.next_hand()
        names["guess_hand"] = lambda turn, rng, truth=hand: truth  # With every guess right, the best move is known.
        while hand.moves:
            points = {move: points_for_its_side(hand.copy(), move) for move in hand.moves}
            chosen = names["search"](match.turn())
            assert points[chosen] == max(points.values()), f"seat {hand.seat}"
            hand.play(chosen)


def test_the_examples_in_the_documents_run():
    blocks = documented_examples()
    assert len(blocks) >= 4
    for block in blocks:
        subprocess.run([sys.executable, write("example.py", block)], check=True, capture_output=True)
