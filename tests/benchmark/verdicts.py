"""How often compare is wrong: python -m tests.benchmark.verdicts"""

from arena.dominoes import Rules
from tests.results import duels


def main():
    deals = duels.duel(Rules(), duels.slipping_heavy, duels.heavy, 2000)
    print("elo0  elo1  Tests each  Wrongly better  Wrongly not  Mean deals")
    for elo0, elo1, trials in ((0, 50, 2000), (0, 20, 2000), (0, 10, 1000)):
        better, not_better, length = duels.wrong_verdicts(*deals, elo0, elo1, trials)
        print(f"{elo0:4} {elo1:5} {trials:11} {better:15.1%} {not_better:12.1%} {length:11.0f}", flush=True)


if __name__ == "__main__":
    main()
