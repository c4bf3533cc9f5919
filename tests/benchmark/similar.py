"""`arena league similar` for a class of quick Python bots in the sandbox: with an empty cache, and then again."""

import contextlib
import json
import os
import random
import sys
import tempfile
import time

from tests.league.similar_bots import ORIGINAL, TRACKER, playing
from tests.support import arena, write

students, dice = int(sys.argv[1]) if sys.argv[1:] else 100, random.Random(0)
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
    for number in range(students):
        weights = ", ".join(str(dice.randint(-9, 9)) for _ in range(3))
        kinds = [playing("max(turn.moves, key=sum)"), TRACKER, ORIGINAL.replace("8, 5, -1", weights)]
        write(f"class/student{number}.py", f"{kinds[number % 3]}# {number}\n")
    arena("league", "init", "contest")
    arena("league", "import", "contest", "class", timeout=1800)
    for run in ("First", "Again"):
        started = time.perf_counter()
        found = json.loads(arena("league", "similar", "contest", "--format", "json", timeout=1800).stdout)
        seconds, left_out = time.perf_counter() - started, [one["bot"] for one in found["not_compared"]]
        print(
            f"{run}: {seconds:.1f} s, {len(found['pairs'])} pairs, load {os.getloadavg()[0]:.1f}, left out {left_out}"
        )
