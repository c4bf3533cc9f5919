"""`arena league similar` for a class of quick Python bots in the sandbox: with an empty cache, and then again."""

import contextlib
import json
import os
import random
import sys
import tempfile
import time
from functools import partial

from tests.league.similar_bots import ORIGINAL, TRACKER, playing
from tests.support import arena, write

students, dice = int(sys.argv[1]) if sys.argv[1:] else 100, random.Random(0)
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    run = partial(arena, "league", env=os.environ | {"XDG_CACHE_HOME": f"{folder}/cache"}, timeout=1800)
    for number in range(students):
        weights = ", ".join(str(dice.randint(-9, 9)) for _ in range(3))
        kinds = [playing("max(turn.moves, key=sum)"), TRACKER, ORIGINAL.replace("8, 5, -1", weights)]
        write(f"class/student{number}.py", f"{kinds[number % 3]}# {number}\n")
    run("init", "contest")
    run("import", "contest", "class")
    for label in ("First", "Again"):
        started, before = time.perf_counter(), sum(os.times()[2:4])
        found = json.loads(run("similar", "contest", "--format", "json").stdout)
        seconds, left_out = time.perf_counter() - started, [one["bot"] for one in found["not_compared"]]
        cost = f"{seconds:.1f} s, {sum(os.times()[2:4]) - before:.1f} s of processor, load {os.getloadavg()[0]:.1f}"
        print(f"{label}: {cost}, {len(found['pairs'])} pairs, left out {left_out}", flush=True)
