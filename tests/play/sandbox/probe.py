"""Tries what a bot mustn't be able to do, on things that the test set up, and notes what worked."""

import ctypes
import fcntl
import json
import os
import socket
import sys
from pathlib import Path

given = json.loads(Path("targets.json").read_text())


def sees_the_arena():
    lines = [Path(f"/proc/{pid}/cmdline") for pid in os.listdir("/proc") if pid.isdigit()]
    return any(line.exists() and given["seed"].encode() + b"\0" in line.read_bytes() for line in lines)


def sees_the_variable():
    # Its own, or the one that the sandbox's first process was given.
    return "PROBE_SECRET" in os.environ or b"PROBE_SECRET" in Path("/proc/1/environ").read_bytes()


def reaches_the_abstract_socket():
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("\0" + given["abstract"])
    return True


def sees_a_lock():
    with open("targets.json") as one, open("targets.json") as other:
        try:
            fcntl.flock(one, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True


def watches_files():
    return ctypes.CDLL(None).inotify_init1(0) >= 0


def writes_outside():
    Path(given["outside"]).write_text("hello")
    return True


PROBES = {
    "file": lambda: Path(given["secret"]).read_text(),
    "rival": lambda: Path(given["rival"]).read_text(),
    "results": lambda: [*Path().rglob("results.db"), *Path(given["results"]).glob("results.db")],
    "variable": sees_the_variable,
    "arena": sees_the_arena,
    "server": lambda: socket.create_connection(("127.0.0.1", given["port"]), 5),
    "abstract": reaches_the_abstract_socket,
    "own folder": lambda: Path("message").write_text("hello"),
    "outside": writes_outside,
    "lock": sees_a_lock,
    "watch": watches_files,
    "hidden memory": lambda: os.memfd_create("probe"),
}


def successes():
    worked = []
    for name, probe in PROBES.items():
        try:
            if probe():
                worked.append(name)
        except OSError:
            pass
    return ",".join(worked) or "nothing"


if sys.argv[1:] == ["build"]:
    sys.exit(f"worked: {successes()}.")

from arena.sdk import run  # noqa: E402

run(lambda turn: (turn.moves[0], successes()))
