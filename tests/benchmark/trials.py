"""How soon a trial gives its first replay on a busy server, and how often it and the ratings of versions are wrong.

python -m tests.benchmark.trials
"""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from arena.programs.house import STARTERS_FOLDER
from tests.results.improving import changing_field, trial
from tests.support import arena, wait_until, write
from tests.web.server.serving import bot_source, make_league, serving

STARTER = (STARTERS_FOLDER / "python/strategy.py").read_text()


def press_try(student, note):
    """Return the seconds until the first replay has been fetched, and the trial's address."""
    began, text = time.perf_counter(), STARTER.replace("    best =", f"    print({note!r})\n    best =")
    page = student.post("drafts?try=1", data={"base": "starter", "text": text, "opponent": "heavy"}).next_request.url
    wait_until(lambda: note in student.get(f"{page}/matches/0").text or time.sleep(0.25), 600)
    return time.perf_counter() - began, f"api{page.path}"


def on_a_busy_server(scratch):
    key = make_league(folder := scratch / "contest", 'join = "open"', rules=[], move_time="1s")
    arena("submit", "heavy", "--league", folder, "--benchmark")
    for number in range(10):  # They dawdle, so the ladder is never settled.
        arena("submit", write(scratch / f"bot{number}.py", bot_source(number, pause=0.003)), "--league", folder)
    with serving(folder, "--jobs", "2") as server:
        students = [server.join(f"student {number}") for number in range(30)]
        time.sleep(10)
        waits, verdicts = [], []
        for student in students[:10]:
            assert "Playing the ladder" in server.visitor(key).get("organiser").text
            began, (wait, address) = time.perf_counter(), press_try(student, "alone")
            waits.append(wait)
            if len(verdicts) < 2:
                wait_until(lambda one=student, at=address: one.json(at)["state"] == "passed" or time.sleep(0.5), 900)
                verdicts.append(time.perf_counter() - began)
            student.delete(address)
        print(f"The first replay: median {statistics.median(waits):.1f} s, worst {max(waits):.1f} s")
        print(f"The end of a trial between equals: median {statistics.median(verdicts):.0f} s")
        with ThreadPoolExecutor(30) as threads:
            waits = [wait for wait, _ in threads.map(press_try, students, ["together"] * 30)]
        print(f"Thirty at once: median {statistics.median(waits):.0f} s, last {max(waits):.0f} s")


def error_rates():
    dice = np.random.default_rng(0)
    for chance in (0.5, 0.52, 0.55, 0.6, 0.7):
        scores, held = zip(*(trial(dice, chance) for _ in range(1000)), strict=True)
        verdicts = ", ".join(f"{v} {np.mean([s.verdict == v for s in scores]):.1%}" for v in ("better", "worse"))
        matches = statistics.median(score.matches for score in scores)
        print(
            f"A true score of {chance:.0%}: {verdicts}; every interval held {np.mean(held):.1%}; {matches:.0f} matches"
        )
    for gain in (0, 100):
        pairs = [changing_field(dice, gain)[:2] for _ in range(1000)]
        unclear = np.mean([old.against(new) == "unclear" for old, new in pairs])
        print(f"Versions {gain} Elo apart, while the field gains 150: no clear difference in {unclear:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        on_a_busy_server(Path(scratch))
    error_rates()
