"""How often compare is wrong, and its interval holds: python -m tests.benchmark.verdicts [ELO1] [TESTS] [GAIN]..."""

import sys

import numpy as np

from arena.dominoes import Rules
from tests.results import duels


def main(elo1=30, trials=2000, *gains):
    deals = duels.duel(Rules(), duels.slipping_heavy, duels.heavy, 2000)
    print("True gain  Better  Intervals that hold  Median estimate  Mean deals")
    for truth in gains or (-2 * elo1, -elo1 // 2, 0, elo1 // 2, elo1, 3 * elo1 // 2, 2 * elo1, 5 * elo1):
        tests = list(duels.comparisons(*deals, truth, 0, elo1, trials))
        better, held = np.mean([test.verdict == "better" for test, _ in tests]), duels.share_held(tests, truth)
        estimate, length = np.median([test.estimate().elo for test, _ in tests]), np.mean([n for _, n in tests])
        print(f"{truth:9} {better:7.1%} {held:20.1%} {estimate:16.1f} {length:11.0f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
