"""Adaptive pairing against round robins, in simulation: python -m tests.benchmark.adaptive [FIELDS] [PART]..."""

import sys

import numpy as np

from arena.results.totals import totals_of
from tests.competitions.simulated import covered, has_top_right, play_adaptively, round_robin

MATCHES = 15_600  # Ten deals at each table of 40 bots.


def fields(count, bots=40):
    for number in range(count):
        dice = np.random.default_rng([bots, number])
        yield dice, dice.normal(0, 120, bots)


def coverage(held):
    return f"intervals hold {np.mean(held):.1%}, and {np.mean(np.array(held)[:, :3]):.1%} for the three leaders"


def top(count):
    played = [(elos, play_adaptively(dice, elos, matches=MATCHES, top=3)) for dice, elos in fields(count)]
    right = np.mean([has_top_right(*field) for field in played])
    print(f"--top 3, {MATCHES:,} matches: right {right:.1%}; {coverage([covered(*field) for field in played])}")


def round_robins(count):
    for times in (1, 5, 10):
        right = [has_top_right(elos, totals_of(round_robin(dice, elos, 10 * times))) for dice, elos in fields(count)]
        print(f"Round robin, {times * MATCHES:,} matches: right {np.mean(right):.1%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (top, round_robins)}
    for name in sys.argv[2:] or parts:
        parts[name](int(sys.argv[1]) if sys.argv[1:] else 120)
        sys.stdout.flush()
