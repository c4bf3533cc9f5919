"""Kills, signals and a machine that runs short."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support import (
    DAWDLING_BOT,
    FIRST_MOVE_BOT,
    arena,
    exported,
    faults_of,
    faulty_bot,
    marked_processes,
    needs,
    play,
    running_arena,
    shown,
    stored_matches,
    wait_until,
    without_times,
    write,
)

pytestmark = pytest.mark.xdist_group("survival")
LONG = ("slow.py", "random", "random", "--deals", 60, "--seed", "survive", "--move-time", "10s")


@pytest.fixture(autouse=True)
def slow_bot(in_an_empty_folder):
    write("slow.py", DAWDLING_BOT)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("unbroken") / "slow.py", FIRST_MOVE_BOT).parent
    return without_times(play(*LONG, out=folder / "out", cwd=folder))


def workers_of(process):
    return psutil.Process(process.pid).children()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_descendant_or_scratch_folder_outlives_the_arena(number, tmp_path):
    mark = str(tmp_path)
    wrapper = write("wrapper.sh", faulty_bot("clinger", 60, mark).partition("=")[2] + "\ntrue")
    env = os.environ | {"TMPDIR": str(write("tmp/kept", "").parent.resolve())}
    with running_arena("run", wrapper, "heavy", "--move-time", "2m", "--out", "my out", env=env) as process:
        wait_until(Path("thinking").exists)
        assert len(marked_processes(mark)) >= 2
        os.killpg(process.pid, number)
        _, said = process.communicate(timeout=30)
    if number != signal.SIGKILL:
        assert process.returncode == 130
        assert "arena resume 'my out'" in said
    wait_until(lambda: not marked_processes(mark) and os.listdir("tmp") == ["kept"], 10)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
def test_a_forked_worker_keeps_none_of_the_files_that_the_command_was_given():
    with open("given", "w") as given, running_arena("run", *LONG, "--out", "out", pass_fds=[given.fileno()]) as process:
        wait_until(lambda: stored_matches("out"))
        command, workers = psutil.Process(process.pid), workers_of(process)
        assert {tuple(worker.cmdline()) for worker in workers} == {tuple(command.cmdline())}
        holders = [one for one in (command, *workers) if any(file.path.endswith("/given") for file in one.open_files())]
        assert holders == [command]


def test_a_bot_that_ignores_the_end_of_its_input_is_killed_without_a_fault(tmp_path):
    assert not faults_of(play(faulty_bot("clinger", 0, tmp_path), "heavy", "--deals", 1))
    assert not marked_processes(str(tmp_path))


def test_a_match_may_last_longer_than_an_idle_thread():
    source = (
        "import time\nfrom arena.sdk import run\nrun(lambda t: time.sleep(13 * (t.bank_ms == 20000)) or t.moves[0])"
    )
    matches = play(write("long.py", source), "heavy", "--deals", 1, "--bank", "20s", "--jobs", 2)
    assert len(matches) == 2
    assert not faults_of(matches)


def test_kills_at_random_moments_lose_and_double_nothing(unbroken):
    dice = random.Random(7)
    counts = []
    for _ in range(5):
        words = ("resume", "out") if Path("out/results.db").exists() else ("run", *LONG, "--out", "out")
        before = stored_matches("out")
        with running_arena(*words, "--jobs", dice.choice([1, 2])) as process:
            if dice.random() < 0.6:
                wait_until(lambda before=before: stored_matches("out") > before or process.poll() is not None)
            time.sleep(dice.uniform(0, 1))
        counts.append(stored_matches("out"))
    assert any(0 < count < len(unbroken) for count in counts)
    arena("resume", "out")
    assert without_times(exported("out")) == unbroken
    assert shown("out")["complete"]


def test_a_finished_match_is_saved_while_the_next_is_still_being_played():
    source = """
import time
from arena.sdk import run
seen = []
run(lambda turn: time.sleep(600 * (seen.count("match") > 3)) or turn.moves[0], lambda m: seen.append(m["type"]))
"""
    with running_arena("run", write("stalls.py", source), "heavy", "--move-time", "none", "--jobs", 1, "--out", "out"):
        wait_until(lambda: stored_matches("out") == 3)
        assert (shown("out")["matches"], shown("out")["complete"]) == (3, False)
        assert "Another arena" in arena("resume", "out", status=2).stderr


def test_a_dead_worker_is_replaced_and_nobody_is_blamed(unbroken):
    with running_arena("run", *LONG, "--out", "out", "--jobs", 1) as process:
        wait_until(lambda: stored_matches("out"))
        workers_of(process)[0].kill()
        _, said = process.communicate(timeout=200)
    assert process.returncode == 0
    assert "Trying again" in said
    assert without_times(exported("out")) == unbroken


def test_a_worker_that_keeps_dying_stops_the_run_and_leaves_nothing_running(tmp_path):
    words = ("run", faulty_bot("clinger", 60, tmp_path), "heavy", "--move-time", "2m", "--out", "out", "--jobs", 1)
    with running_arena(*words) as process:
        for _ in range(3):
            wait_until(Path("thinking").exists)
            Path("thinking").unlink()
            workers_of(process)[0].kill()
        _, said = process.communicate(timeout=30)
    assert process.returncode == 1
    assert "no bot is blamed" in said
    assert "arena resume out" in said
    assert not exported("out")
    assert not marked_processes(str(tmp_path))


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def test_few_file_descriptors_mean_fewer_jobs_or_a_refusal():
    words = ("run", "--preset", "four", "--deals", 2, "--jobs", 40, "--out", "out")
    assert "ulimit" in arena(*words, preexec_fn=limited(resource.RLIMIT_NOFILE, 20), status=1).stderr
    assert "of the 40 jobs" in arena(*words, preexec_fn=limited(resource.RLIMIT_NOFILE, 40)).stderr
    assert len(exported("out")) == 8
    assert not faults_of(exported("out"))


def test_a_disk_that_takes_no_more_stops_the_run_with_its_results_whole(unbroken):
    done = arena("run", *LONG, "--out", "out", preexec_fn=limited(resource.RLIMIT_FSIZE, 700_000), status=1)
    assert "results.db" in done.stderr
    assert "arena resume out" in done.stderr
    arena("resume", "out")
    assert without_times(exported("out")) == unbroken


def test_resume_refuses_a_changed_bot_unless_told():
    write("mine/bot.toml", 'run = "{python} bot.py"')
    write("mine/bot.py", FIRST_MOVE_BOT)
    whole = without_times(play("mine", "heavy", "--deals", 3, out="mine/out"))
    with sqlite3.connect("mine/out/results.db") as db:
        db.execute("DELETE FROM matches WHERE match IN (1, 4)")
    write("mine/weights.txt", "new")
    write("mine/run.log", "new")
    refusal = arena("resume", "mine/out", status=2).stderr
    assert "mine have changed" in refusal
    assert "weights.txt" in refusal
    assert "run.log" not in refusal
    arena("resume", "mine/out", "--allow-changed")
    assert without_times(exported("mine/out")) == whole


@needs("bwrap")
def test_a_read_only_copy_opens_even_if_it_was_taken_in_mid_write(tmp_path):
    whole = play("heavy", "random", "--deals", 50)
    half_written = (
        "import os, sqlite3; db = sqlite3.connect('out/results.db'); db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE matches SET hands = zeroblob(30000)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", half_written], check=True)
    copy = shutil.copytree("out", tmp_path / "copy")
    assert (copy / "results.db-journal").exists()
    read_only = ("bwrap", "--dev-bind", "/", "/", "--ro-bind", copy, copy)
    assert len(arena("export", copy, prefix=read_only).stdout.splitlines()) == len(whole)
    assert "100 matches" in arena("show", copy, prefix=read_only).stdout
    assert exported("out") == whole
