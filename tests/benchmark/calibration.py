"""How often the ratings' intervals hold the truth: python -m tests.benchmark.calibration"""

from arena.results.rounds import all_tables
from arena.results.sampling import sample_tables
from tests.results.fields import coverage


def main():
    print("Sides  Bots  Schedule   Deals  Intervals  Ratings  Ranks")
    for sides in (2, 3, 4):
        schedules = [(sides, "one table", all_tables(sides, sides)), (20, "40 tables", sample_tables(20, sides, 40))]
        schedules.append((20, "gauntlet", sample_tables(20, sides, 19, gauntlet=0)))
        for bots, name, tables in schedules:
            for deals in (30, 1000):
                trials = 4000 if bots == sides else 200
                ratings, ranks = coverage(tables, deals, trials)
                print(
                    f"{sides:5} {bots:5}  {name:9} {deals:6} {trials * bots:10} {ratings:8.1%} {ranks:6.1%}", flush=True
                )


if __name__ == "__main__":
    main()
