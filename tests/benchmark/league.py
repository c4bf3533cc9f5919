"""What a contest of 40 entrants costs, through three rounds with resubmissions. docs/league.md has the figures."""

import contextlib
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

from tests.support import arena, shown

BOT = """from arena.sdk import run
run(lambda turn: max(turn.moves, key=lambda move: sum(move) * {pips} + (move[0] == move[1]) * {doubles}))
"""


def timed(label, *commands):
    started = time.perf_counter()
    said = [arena(*command, timeout=3600).stderr for command in commands]
    print(f"{label}: {time.perf_counter() - started:.0f} s. {said[0].partition(chr(10))[0]}", flush=True)


def submission(entrant, version):
    with zipfile.ZipFile(f"{entrant}.zip", "w") as archive:
        archive.writestr("bot/bot.py", BOT.format(pips=entrant % 5 - 1, doubles=entrant // 5 * version))
    return "submit", f"{entrant}.zip", "--league", "contest", "--name", f"Team {entrant}"


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    arena("league", "init", "contest", "--deals", 10)
    for version, entrants in enumerate((range(40), range(1), range(30, 35)), 1):
        timed(f"{len(entrants)} submissions", *[submission(entrant, version) for entrant in entrants])
        timed("Play", ("league", "run", "contest"))
    timed("Verify", ("verify", "contest"))
    timed("Publish", ("publish", "contest", "--to", "site"))
    standings = shown("contest")["standings"]
    print(f"{len(standings)} entrants, {sum(row['faults'] for row in standings)} faults")
    subprocess.run(["du", "-sh", *map(str, Path().glob("[cs]*"))], check=True)
