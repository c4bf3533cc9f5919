"""How long a newcomer's first 100 matches take on two workers, with and without a bot that takes half its move time.

python -m tests.benchmark.sharing

The time runs from the upload, so it includes the check.
"""

import tempfile
import time
from pathlib import Path

from tests.support import arena, wait_until, write
from tests.web.server.serving import bot_source, make_league, serving

# It is quick in its check, which would otherwise take minutes.
SLOW = """import os, time
from arena.sdk import run
run(lambda turn: os.path.exists({!r}) and time.sleep(0.5) or turn.moves[0])
"""


def first_100_matches(scratch, with_slow):
    folder, switch = scratch / "contest", scratch / "slow-now"
    make_league(folder, 'join = "open"\nsandbox = false', rules=[], move_time="1s")
    for name in ("random", "heavy", "tracker"):
        arena("submit", name, "--league", folder)
    if with_slow:
        arena("submit", write(scratch / "slow.py", SLOW.format(str(switch))), "--league", folder)
        switch.touch()
    with serving(folder, "--jobs", "2") as server:
        for number, wait in enumerate((5, 20, 40)):  # Newcomers arrive at different moments of the slow bot's deals.
            time.sleep(wait)
            entrant, began = server.join(name := f"newcomer {number}"), time.perf_counter()
            entrant.upload(bot_source(name, pause=0))
            wait_until(lambda: server.standings().get(name, {}).get("matches", 0) >= 100 or time.sleep(0.25), 900)
            print(f"{'With' if with_slow else 'Without'} the slow bot: {time.perf_counter() - began:.1f} s", flush=True)
        if with_slow:
            print(f"The slow bot played {server.standings()['slow']['matches']} matches meanwhile.")


if __name__ == "__main__":
    for with_slow in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            first_100_matches(Path(scratch), with_slow)
