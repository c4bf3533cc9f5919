"""Importing a class of small Python bots from a Moodle download, in the sandbox, and then again unchanged."""

import contextlib
import sys
import tempfile
import time

from tests.league.classroom import bot, zip_bytes, zipped
from tests.support import arena

students = int(sys.argv[1]) if sys.argv[1:] else 40
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    files = {
        f"Student {n}_{n + 100}_assignsubmission_file/work.zip": zip_bytes({"bot.py": bot(n)}) for n in range(students)
    }
    download = zipped("class.zip", files)
    arena("league", "init", "contest")
    for _ in range(2):
        started = time.perf_counter()
        said = arena("league", "import", "contest", download).stdout
        print(f"{said.splitlines()[-1]} {time.perf_counter() - started:.1f} s", flush=True)
