"""Tunes tracker's three weights from 0 with each seed, and plays the result against heavy on other deals.

python -m tests.benchmark.tuning 1 2 3 4 5 [--deals 10000] [--proof-deals 3000]
"""

import argparse
import contextlib
import json
import sys
import tempfile
import time

from arena.results.readers import open_results
from tests.competitions.tunable import tunable_bot
from tests.support import arena

TARGET = 0.79

parser = argparse.ArgumentParser()
parser.add_argument("seeds", nargs="+")
parser.add_argument("--deals", default=10_000)
parser.add_argument("--proof-deals", default=3000)
options = parser.parse_args()
shares = []
for seed in options.seeds:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        tunable_bot()
        started = time.perf_counter()
        words = ("--against", "heavy", "--deals", options.deals, "--seed", seed, "--write", "--format", "json")
        report = json.loads(arena("tune", "mine", *words, timeout=None).stdout)
        seconds = time.perf_counter() - started
        arena("run", "mine", "heavy", "--deals", options.proof_deals, "--seed", "proof", "--out", "proof", timeout=None)
        with open_results("proof") as results:
            wins = [match.ranks[match.bots.index("mine")] == 1 for match in results.matches()]
    shares.append(sum(wins) / len(wins))
    print(
        f"{seed}: {shares[-1]:.1%} of {len(wins)} with {report['best']}; {report['verdict']}, {seconds:.0f} s",
        flush=True,
    )
sys.exit(min(shares) < TARGET)
