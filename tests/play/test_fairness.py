"""The clock with real processes on real cores."""

import contextlib
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.support import arena, exported, faults_of, faulty_bot, play, running_arena, wait_until, write

pytestmark = [pytest.mark.alone, pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="needs Linux")]
TIGHT = ("--move-time", "100ms", "--bank", 0, "--rule", "target=15", "--seed", "clock")


@contextlib.contextmanager
def busy_machine():
    loops = []
    try:
        for core in [*os.sched_getaffinity(0)] * 3:
            loops.append(subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True))
            os.sched_setaffinity(loops[-1].pid, [core])
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def asked(matches, key):
    return [event[key] for match in matches for hand in match["hands"] for event in hand["events"] if key in event]


def kinds(matches):
    return [fault["kind"] for fault in faults_of(matches)]


def test_half_the_move_time_is_enough_on_a_busy_machine():
    thinker = faulty_bot("thinker", 0.05)
    arena("--version")  # The tests' own start-up needn't be slowed.
    with busy_machine():
        arena("run", thinker, thinker, *TIGHT, "--deals", 2, "--jobs", 2, "--out", "out")
    matches = exported("out")
    assert not faults_of(matches)
    assert len(asked(matches, "ms")) > 30


def test_half_the_move_time_is_enough_with_more_jobs_than_cores():
    jobs = 4 * len(os.sched_getaffinity(0))
    assert not faults_of(play(faulty_bot("thinker", 0.05), "heavy", *TIGHT, "--deals", 6, "--jobs", jobs))


def test_slow_starters_do_not_make_each_other_late():
    bots = [faulty_bot("starter", 0.3)] * 4
    assert not faults_of(play(*bots, "--preset", "four", "--start-time", "700ms", "--deals", 1, "--jobs", 8))


@pytest.mark.parametrize(
    "bot",
    [
        ("thinker", 0.15),
        ("sleeper", 0.15),
        ("crowder", 0.15, 0),
        ("crowder", 0.06, 0.09),
        ("crowder", 0.15, 0, "unreaped"),
    ],
    ids=str,
)
def test_one_and_a_half_times_the_move_time_always_loses(bot):
    matches = play(faulty_bot(*bot), "heavy", *TIGHT, "--deals", 4, "--jobs", 1)
    assert [(fault["kind"], fault["hand"]) for fault in faults_of(matches)] == [("timeout", 0)] * 8


def test_the_bank_covers_long_moves_until_it_is_spent_and_refills_each_match():
    source = "import time\nfrom arena.sdk import run\nrun(lambda t: time.sleep(0.3) or (t.moves[0], t.bank_ms))"
    matches = play(write("slow.py", source), "heavy", "--move-time", "100ms", "--bank", "500ms", "--deals", 2)
    assert kinds(matches) == ["timeout"] * 4
    for match in matches:
        assert list(map(int, asked([match], "note"))) == [500, pytest.approx(300, abs=40)]


@pytest.mark.parametrize("thinking", [0.003, 0.05])
def test_burning_cpu_out_of_turn_costs_the_opponent_little(thinking):
    flags = ("--deals", 1, "--jobs", 1, "--seed", "s", "--rule", "target=60")
    calm, crowded = (
        statistics.mean(map(float, asked(play(faulty_bot("gauge", thinking), rival, *flags, out=out), "note")))
        for out, rival in (("calm", "heavy"), ("crowded", faulty_bot("burner")))
    )
    assert "burning" in Path("crowded/logs/burner.log").read_text()
    assert crowded > 0.9 * calm


@pytest.mark.parametrize("whole_machine", [False, True])
def test_suspension_faults_nobody(whole_machine):
    flags = ("--move-time", "300ms", "--bank", 0, "--deals", 2, "--rule", "target=30", "--out", "out")
    with running_arena("run", faulty_bot("thinker", 0.05), faulty_bot("sleeper", 0.05), *flags) as process:
        wait_until(lambda: Path("out/results.db").exists())
        for _ in range(2):
            time.sleep(0.5)
            family = [top := psutil.Process(process.pid), *top.children(recursive=True) * whole_machine]
            for number, pause in ((signal.SIGSTOP, 1.2), (signal.SIGCONT, 0)):
                for member in family:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        member.send_signal(number)
                time.sleep(pause)
        assert process.wait(60) == 0
    assert len(exported("out")) == 4
    assert not faults_of(exported("out"))
