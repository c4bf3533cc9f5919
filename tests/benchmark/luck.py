"""What taking out the luck saves, and what it costs: python -m tests.benchmark.luck"""

import time

import numpy as np

from arena.dominoes import Rules
from arena.dominoes.luck import luck
from tests.results import duels

DEALS = 3000
PAIRS = [
    ("doubles first, heavy", Rules(), duels.doubles_first, duels.heavy),
    ("heavy with 10% random moves, heavy", Rules(), duels.slipping_heavy, duels.heavy),
    ("tracker that ends as heavy, tracker", Rules(), duels.heavy_ending_tracker, duels.tracker),
    ("random, random", Rules(), duels.careless, duels.careless),
    ("doubles first, heavy; teams", Rules(4, True), duels.doubles_first, duels.heavy),
    ("doubles first, heavy; draw", Rules(game="draw"), duels.doubles_first, duels.heavy),
]


def measure(name, rules, new, old):
    seconds = []

    def timed_luck(*arguments):
        started = time.process_time()
        figures = luck(*arguments)
        seconds.append(time.process_time() - started)
        return figures

    scores, figures = duels.duel(rules, new, old, DEALS, timed_luck)
    allowances = duels.allowances(scores, figures)
    independent = scores.mean() * (1 - scores.mean()) / 2
    duplicate, adjusted = scores.var() / independent, (scores - allowances).var() / independent
    shift = f"{allowances.mean():+.2%} ± {1.96 * allowances.std() / DEALS**0.5:.2%}"
    print(f"{name:36} {scores.mean():5.1%} {duplicate:10.2f} {adjusted:9.2f}  {shift} {1000 * np.mean(seconds):6.1f}")


if __name__ == "__main__":
    print(f"{'New, old':36}   Won  Duplicate  Adjusted      Mean shift  ms a deal")
    for pair in PAIRS:
        measure(*pair)
