"""Time and memory of `arena show` for 100 bots and a million matches: python -m tests.benchmark.rating_speed"""

import multiprocessing
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena.dominoes import Rules
from arena.record import Record
from arena.results.outcomes import SIDE_DTYPE
from arena.results.store import Store
from arena.schedule.sampling import sample_tables
from tests.ratings.fields import simulate
from tests.simulation import field_of, plan_round, play_matches
from tests.support import ARENA

BOTS, TABLES, MATCHES = 100, 4950, 1_000_000


def fill(folder, rules):
    """Results are simulated. Every match holds the same real hands, so that the file has its true size."""
    dice, characters = np.random.default_rng(0), field_of(BOTS)
    tables = tuple(sample_tables(BOTS, rules.sides, TABLES))
    plan = plan_round(range(rules.sides), rules, -(-MATCHES // TABLES // rules.sides))
    (sample,) = play_matches(characters, rules, plan, [0])
    plan = replace(plan, field=tuple(range(BOTS)), tables=tables)
    places, ranks, _ = simulate(dice, dice.normal(0, 200, BOTS), tables, plan.deals)
    sides = np.tile(np.frombuffer(sample.sides, SIDE_DTYPE), (len(places), 1))
    sides["bot"], sides["rank"] = places, ranks
    Store.create(folder, {"kind": "tournament", "name": "Big", "rules": rules}, [c.entry() for c in characters], [plan])
    with Store.open(folder, writing=True) as store:
        for numbers in np.array_split(np.arange(len(sides)), 20):
            store.add_matches([Record(match, sides[match].tobytes(), sample.hands, ()) for match in numbers.tolist()])


def measure(rules):
    with tempfile.TemporaryDirectory() as folder:
        # In another process, because a child's peak memory starts from its parent's.
        filler = multiprocessing.Process(target=fill, args=(Path(folder), rules))
        filler.start()
        filler.join()
        started = time.monotonic()
        process = subprocess.Popen([*ARENA, "show", folder, "--format", "json"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    assert status == 0
    print(f"{rules.sides} sides: {cpu:.1f} s of CPU, {wall:.1f} s in all, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    for players in (2, 4):
        measure(Rules(players))
