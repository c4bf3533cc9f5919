"""Times reviews of the house bots, and plants blunders: `python -m tests.benchmark.review [DEALS]`."""

import contextlib
import sys
import tempfile
import time

from tests.bots.coaching import blunderer, marked_mistakes, planted_blunders, reviewed
from tests.programs.inputs import find_bot
from tests.support import arena

deals = int(sys.argv[1]) if sys.argv[1:] else 50
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for bot in ("random", "heavy", "tracker", "solver"):
        arena("run", bot, "rival=tracker", "--deals", deals, "--seed", "review", "--out", f"{bot}-duels")
    for bot in ("random", "heavy", "tracker", "solver"):
        started = time.perf_counter()
        report = reviewed(f"{bot}-duels", bot, "solver")
        size = f"{report['matches']} matches, {report['decisions']} decisions, {time.perf_counter() - started:.1f} s"
        print(f"{bot}: loses {report['mean_loss']:.3%}, noise {report['noise']:.3%}; {size}", flush=True)

    program = find_bot("house:solver").version.built / "target/release/solver"
    arena("run", blunderer(program), "tracker", "--deals", max(1, deals // 5), "--seed", "review", "--out", "planted")
    decisions, planted = reviewed("planted", "blunderer", "solver")["decisions"], planted_blunders("planted")
    marked = marked_mistakes("planted")
    print(
        f"{len(planted)} blunders in {decisions} decisions: {len(marked & planted)} of the {len(marked)} moves marked"
    )
