"""How long a marking of 100 quick Python bots takes, against heavy and tracker at 100 deals.

python -m tests.benchmark.marking
"""

import json
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support import arena, write

# Each plays as heavy does but for its dice, which break ties, so each is about as strong as heavy.
STUDENT = """import random
from arena.sdk import run
def choose(turn):
    for _ in range({}):
        random.random()
    return max(turn.moves, key=lambda move: sum(move) + random.random())
run(choose)
"""


def main(scratch):
    arena("league", "init", league := scratch / "course")
    for name in ("heavy", "tracker"):
        arena("submit", name, "--league", league, "--benchmark")
    for number in range(100):
        write(scratch / f"class/student {chr(97 + number // 10)}{chr(97 + number % 10)}.py", STUDENT.format(number))
    arena("league", "import", league, scratch / "class", timeout=3600)
    began = time.perf_counter()
    arena("league", "mark", league, "--deals", 100, "--jobs", 2, timeout=3600)
    print(f"40,000 matches in {time.perf_counter() - began:.0f} s")
    marks = [
        mark for mark in json.loads(arena("league", "list", league, "--format", "json").stdout) if not mark["benchmark"]
    ]
    for benchmark in ("heavy", "tracker"):
        print(f"Against {benchmark}: {dict(Counter(mark[f'result_{benchmark}'] for mark in marks))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
