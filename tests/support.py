"""Driving the real command, and reading what it leaves."""

import base64
import contextlib
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import msgpack
import psutil
import pytest

from tests.forked import run_forked

ROOT = Path(__file__).resolve().parents[1]
FAULTY_BOTS = ROOT / "tests" / "faulty_bots"
ARENA = [sys.executable, "-P", "-m", "arena"]
until_the_test_ends = contextlib.ExitStack()


def arena(*words, status=0, timeout=300, prefix=(), **options):
    """Run the command to its end. `status=None` accepts any. It starts from nothing where the process is the point."""
    words = list(map(str, words))
    if prefix or options.keys() - {"cwd", "input"} or "ARENA_PORTABLE" in os.environ:
        done = subprocess.run([*prefix, *ARENA, *words], capture_output=True, text=True, timeout=timeout, **options)
    else:
        done = run_forked(words, timeout, **options)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    assert "Traceback (most recent call last):\n  File" not in done.stderr  # A quoted log is on one line.
    return done


@contextlib.contextmanager
def running_arena(*words, **options):
    command = [*ARENA, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def play(*words, out="out", **options):
    """Run a tournament and return its matches."""
    arena("run", *words, "--out", out, **options)
    return exported(out)


def exported(folder):
    return [json.loads(line) for line in arena("export", folder).stdout.splitlines()]


def shown(folder):
    return json.loads(arena("show", folder, "--format", "json").stdout)


def without_times(matches):
    for match in matches:
        for hand in match["hands"]:
            for event in hand["events"]:
                event.pop("ms", None)
    return matches


def faults_of(matches):
    return [fault for match in matches for fault in match["faults"]]


def faulty_bot(name, *arguments, called=None):
    """How to name one of the misbehaving bots."""
    return f"{called or name}={shlex.join([sys.executable, str(FAULTY_BOTS / f'{name}.py'), *map(str, arguments)])}"


def decode(line):
    return msgpack.unpackb(base64.b64decode(line))


def encode(message):
    return base64.b64encode(msgpack.packb(message)) + b"\n"


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


FIRST_MOVE_BOT = "from arena.sdk import run\nrun(lambda turn: turn.moves[0])\n"

# It makes a short tournament last long enough to be interrupted, without using the cores that other tests need.
DAWDLING_BOT = "import time\nfrom arena.sdk import run\nrun(lambda turn: time.sleep(0.001) or turn.moves[0])\n"


def marked_processes(mark):
    """Those of this test, which put `mark` on their command lines."""
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


def stored_matches(folder):
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"file:{folder}/results.db?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM matches").fetchone()[0]
    return 0
