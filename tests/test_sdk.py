import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, faults_of, play, write


def test_it_imports_nothing_heavy():
    code = "import sys, arena.sdk; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {name for name in loaded if name.startswith("arena")} == {"arena", "arena.sdk"}
    assert not loaded & {"trio", "numpy", "click", "dataclasses"}


def test_a_copy_works_and_prints_go_to_the_log_and_notes_to_the_record():
    shutil.copy(ROOT / "arena" / "sdk.py", "sdk.py")
    source = """
import os
from sdk import run
print("early", end="")
def choose(turn):
    print("holding", len(turn.hand), "of", turn.rules.hand_size)
    os.system("echo from a child")
    return turn.moves[0], "é" * 300
run(choose, on_message=lambda message: print("told", message["type"]))
"""
    matches = play(write("mine.py", source), "heavy", "--deals", 1, "--rule", "target=10")
    log = Path("out/logs/mine.log").read_text()
    assert not faults_of(matches)
    assert all(text in log for text in ("early", "of 7", "from a child", "told match_end"))
    notes = {event.get("note") for match in matches for hand in match["hands"] for event in hand["events"]}
    assert notes == {None, "é" * 200}
