"""The standings of 200 bots and a million matches, afresh and after 1,000 more.

Run: python -m tests.benchmark.rating_speed
"""

import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np

from arena.dominoes import Rules
from arena.dominoes.records import Record
from arena.results.outcomes import SIDE_DTYPE, MatchFilter
from arena.results.sampling import sample_tables
from arena.results.store import CompetitionInfo, Store
from tests.results.fields import simulate
from tests.simulation import field_of, plan_round, play_matches
from tests.support import ARENA

BOTS, TABLES, MATCHES = 200, 19_900, 1_000_000
NEW, UPDATES = 1000, 5


def fill(folder, rules):
    """Results are simulated. Every match holds the same real hands, so that the file has its true size."""
    dice, characters = np.random.default_rng(0), field_of(BOTS)
    tables = tuple(sample_tables(BOTS, rules.sides, TABLES))
    round = plan_round(range(rules.sides), rules, -(-MATCHES // TABLES // rules.sides))
    (sample,) = play_matches(characters, rules, round, [0])
    round = replace(round, field=tuple(range(BOTS)), tables=tables)
    places, ranks, _ = simulate(dice, dice.normal(0, 200, BOTS), tables, round.deals)
    sides = np.tile(np.frombuffer(sample.sides, SIDE_DTYPE), (len(places), 1))
    sides["bot"], sides["rank"] = places, ranks
    records = [Record(match, sides[match].tobytes(), sample.hands, ()) for match in range(len(sides))]
    with Store.creating(folder, CompetitionInfo("tournament", "Big", rules)) as store:
        for number, character in enumerate(characters):
            store.put_entry(number, character.entry())
        store.database.put("rounds", round)
        store.matches.add(records[: -NEW * UPDATES])
    with Store.open(folder, writing=True) as running, Store.open(folder) as store:
        seconds = []
        store.snapshot().leaderboard()
        for start in range(len(records) - NEW * UPDATES, len(records), NEW):
            running.matches.add(records[start : start + NEW])
            started = time.perf_counter()
            board = store.snapshot().leaderboard()
            seconds.append(time.perf_counter() - started)
        assert board.matches == len(records)
        wanted, names = MatchFilter("bot-7", "bot-11"), [character.name for character in characters]
        pair = timeit.timeit(lambda: wanted.find(store.snapshot().outcomes, names), number=1)
    print(f"{rules.sides} sides, {len(records):,} matches: {NEW:,} more take {statistics.median(seconds):.3f} s")
    print(f"Finding one pair's matches: {pair * 1000:.0f} ms", flush=True)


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
    print(f"arena show: {cpu:.1f} s of CPU, {wall:.1f} s in all, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    for players in (2, 4):
        measure(Rules(players))
