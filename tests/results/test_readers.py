"""Another program holds a read on the database."""

import contextlib
import os
import signal
import sqlite3
from pathlib import Path

from tests.support import arena, running_arena, shown, stored_matches, wait_until

LONG = ("heavy", "random", "--deals", 1_000_000, "--jobs", 1, "--out", "out")


@contextlib.contextmanager
def held_read():
    with contextlib.closing(sqlite3.connect("out/results.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        yield reader.execute("SELECT count(*) FROM matches").fetchone()[0]


def test_it_holds_up_neither_saving_nor_stopping():
    with running_arena("run", *LONG) as process:
        wait_until(lambda: stored_matches("out"))
        with held_read() as before:
            saved = wait_until(lambda: (now := stored_matches("out")) > before and now)
            process.send_signal(signal.SIGINT)
            assert "are saved" in process.communicate(timeout=30)[1]
            assert process.returncode == 130
            assert shown("out")["matches"] >= saved
    arena("verify", "out")


def test_a_read_from_before_play_does_not_hold_up_stopping():
    with running_arena("run", *LONG) as process:
        wait_until(lambda: stored_matches("out"))
        process.send_signal(signal.SIGINT)
        process.wait(30)
    assert sorted(os.listdir("out")) == ["logs", "results.db"]
    assert Path("out/results.db").read_bytes()[18] == 1
    with held_read(), running_arena("resume", "out") as process:
        wait_until(lambda: f" {process.pid} " in "".join(x for x in open("/proc/locks") if "FLOCK" in x))  # noqa: SIM115
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
