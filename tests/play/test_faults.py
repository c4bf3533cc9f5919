"""Each faulty_bot is played as a real process."""

import sys
from pathlib import Path

import pytest

from tests.support import FIRST_MOVE_BOT, arena, exported, faults_of, faulty_bot, needs, play, shown, write

QUICK = ("--deals", 1, "--seed", "vices", "--move-time", "300ms", "--bank", 0)
PATIENT = ("--deals", 1, "--seed", "vices", "--move-time", "20s", "--memory", "128M")


@pytest.mark.parametrize(
    ("bot", "limits", "kind", "detail"),
    [
        (("illegal",), PATIENT, "illegal", "It played [7, 7] when its moves were ["),
        (("crasher", "exit"), PATIENT, "crash", 'status 3 during a match; its log ends "last words".'),
        (("crasher", "segfault"), PATIENT, "crash", "SIGSEGV"),
        (("crasher", "close"), PATIENT, "crash", "closed its output"),
        (("crasher", "orphan"), PATIENT, "crash", "status 4"),
        (("crasher", "group"), PATIENT, "crash", "SIGKILL"),
        (("babbler", "id"), PATIENT, "protocol", 'turn 1 with "id": 2'),
        (("babbler", "twice"), PATIENT, "protocol", 'turn 2 with "id": 1'),
        (("babbler", "long"), PATIENT, "protocol", "64 KiB"),
        (("babbler", "flood"), PATIENT, "protocol", "1 MiB"),
        (("babbler", "nested"), PATIENT, "protocol", "1 MiB"),
        (("hog", "memory"), PATIENT, "memory", "the limit is 128 MiB"),
        (("hog", "briefly"), PATIENT, "memory", "the limit is 128 MiB"),
        (("hog", "children"), PATIENT, "memory", "the limit is 128 MiB"),
        (("hog", "impossible"), PATIENT, "memory", "MemoryError"),
        (("hog", "threads"), PATIENT, "memory", "256 processes and threads"),
        (("hog", "processes"), PATIENT[:-2], "memory", "256 processes and threads"),
        (("sleeper", 600), QUICK, "timeout", "idle"),
        (("thinker", 600), QUICK, "timeout", "still at work"),
        (("deaf",), QUICK, "timeout", "isn't reading its input"),
        (("beginner", "wrapped"), QUICK, "timeout", "wrapped at 76 columns"),
        (("beginner", "strings"), PATIENT, "illegal", "sent as strings"),
        (("beginner", "reversed"), PATIENT, "illegal", "reversed"),
    ],
    ids=lambda value: "-".join(map(str, value)) if isinstance(value, tuple) and len(value) < 3 else "",
)
def test_each_fault_is_told_apart_and_forfeits_only_its_own_match(bot, limits, kind, detail):
    matches = play(faulty_bot(*bot), "heavy", *limits, "--jobs", 1)
    assert [match["ranks"] for match in matches] == [[2, 1], [1, 2]]
    for seat, match in enumerate(matches):
        (fault,) = match["faults"]
        assert (fault["seat"], fault["kind"], match["hands"][-1]["end"]) == (seat, kind, "forfeit")
        assert detail in fault["detail"]
        assert "\n" not in fault["detail"]


def test_every_broken_bot_is_named_with_its_cause_before_any_match():
    write("crlf", f"#!{sys.executable}\n{FIRST_MOVE_BOT}".replace("\n", "\r\n")).chmod(0o755)
    write("locked", f"#!{sys.executable}\n{FIRST_MOVE_BOT}")
    causes = {
        "missing=./nowhere": "wasn't found",
        "crlf=./crlf --quick": "CRLF",
        "locked=./locked --quick": "chmod +x",
        faulty_bot("starter", "exit", called="exit"): 'status 1 before it said ready; its log ends "no config file"',
        faulty_bot("starter", "silent", called="silent"): "no answer sent",
        faulty_bot("starter", "version", called="version"): '"protocol": 2',
        faulty_bot("beginner", "unflushed", called="unflushed"): "isn't flushed, so flush",
        faulty_bot("beginner", "json", called="json"): "is JSON",
        faulty_bot("beginner", "raw", called="raw"): "raw msgpack",
        faulty_bot("beginner", "bytes", called="bytes"): "list of byte values",
        faulty_bot("beginner", "zeros", called="zeros"): "zeros",
        faulty_bot("beginner", "stuck", called="stuck"): "stuck to the front",
        faulty_bot("beginner", "newline", called="newline"): "no newline after",
    }
    done = arena("run", "heavy", *causes, "--start-time", "1s", "--out", "out", status=2)
    reasons = done.stderr.removeprefix("Error: ").splitlines()[:-1]
    for reason, (spec, cause) in zip(reasons, causes.items(), strict=True):
        assert reason.startswith(spec.partition("=")[0] + " is broken")
        assert cause in reason
    assert not Path("out").exists()


def test_broken_bots_can_be_skipped():
    write("bad/bot.toml", "run = ")
    matches = play("gone=./nowhere", "heavy", "bad", "random", "--skip-broken", "--deals", 1)
    assert [match["bots"] for match in matches] == [["heavy", "random"], ["random", "heavy"]]
    assert [row["bot"] for row in shown("out")["standings"]] in (["heavy", "random"], ["random", "heavy"])


def test_what_is_forgiven_costs_nothing():
    done = arena("run", faulty_bot("sloppy"), "heavy", "--deals", 4, "--out", "out")
    assert len(exported("out")) == 8
    assert not faults_of(exported("out"))
    assert "stray" not in done.stderr


def test_shared_pages_count_once():
    assert not faults_of(play(faulty_bot("sharer"), "heavy", *PATIENT))


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_bot_is_benched_after_exactly_ten_faults_and_those_matches_are_rated_as_losses(jobs):
    matches = play(faulty_bot("illegal"), "heavy", "--deals", 40, "--jobs", jobs, "--seed", "s")
    assert [fault["kind"] for fault in faults_of(matches)] == ["illegal"] * 10 + ["benched"] * 70
    play(faulty_bot("illegal"), "heavy", "--deals", 5, "--seed", "s", out="short")
    long, short = (shown(folder)["standings"][1] for folder in ("out", "short"))
    assert (long["faults"], long["wins"]) == (80, 0)
    assert long["rating"] < short["rating"]


def test_the_others_play_on_after_a_forfeit():
    for match in play(faulty_bot("illegal"), "heavy", "random", "--preset", "three", "--deals", 2, "--seed", "s"):
        (fault,) = match["faults"]
        assert match["ranks"][fault["seat"]] == 3
        assert max(match["scores"]) >= 61
        assert all(hand["end"] != "forfeit" for hand in match["hands"])


def test_a_late_answer_reaches_no_later_turn():
    matches = play(faulty_bot("sleeper", 1.2), "heavy", "--deals", 2, "--move-time", "100ms", "--bank", 0, "--jobs", 1)
    assert [fault["kind"] for fault in faults_of(matches)] == ["timeout"] * 4


def test_a_noisy_bot_plays_on_with_one_warning_and_a_capped_log():
    done = arena("run", faulty_bot("noisy"), "heavy", "--deals", 2, "--out", "out", "--jobs", 1, "--move-time", "5s")
    log = Path("out/logs/noisy.log").read_text()
    assert not faults_of(exported("out"))
    assert done.stderr.count("stray text") == 1
    assert len(log) <= 2**20
    assert all(text in log for text in ("first of 1\n", "last of 10\n", "] thinking..."))
    assert all(f"=== match {match}, seat {match % 2} ===" in log for match in range(4))


def test_a_bot_that_is_never_asked_is_still_told_everything():
    play(
        faulty_bot("spy", "tapes"),
        "heavy",
        "--rule",
        "hand_size=1",
        "--rule",
        "target=10000",
        "--deals",
        2,
        "--jobs",
        1,
    )
    told = sum(len(tape.read_bytes().splitlines()) - 2 for tape in Path("tapes").glob("*.wire"))
    assert told == sum(len(match["hands"]) + 2 for match in exported("out"))


@needs("node", "java")
def test_node_and_the_jvm_start_under_the_memory_limit():
    ready = "gqR0eXBlpXJlYWR5qHByb3RvY29sAQ=="
    write("ready.js", f"console.log('{ready}'); process.stdin.resume()")
    main = f'System.out.println("{ready}"); System.in.readAllBytes();'
    write("Ready.java", f"class Ready {{ public static void main(String[] a) throws Exception {{ {main} }} }}")
    done = arena("run", "ready.js", "jvm=java Ready.java", "--memory", "256M", "--dry-run")
    assert done.stdout.startswith("2 bots")


def test_merely_mentioning_memory_does_not_make_a_crash_a_memory_fault():
    source = "from arena.sdk import run\nrun(lambda t: print('MemoryError -XX:+ExitOnOutOfMemoryError') or 1 / 0)"
    assert {fault["kind"] for fault in faults_of(play(write("mine.py", source), "heavy", *PATIENT))} == {"crash"}
