"""How quickly does a live site start, refresh and render?

Run it with one thread for arithmetic, as `arena` does: OPENBLAS_NUM_THREADS=1 python -m tests.benchmark.pages [MATCHES]

The league has 200 entrants: a round robin, then 1,000 adaptive rounds that favour the leaders. To be quick to make,
its store repeats 200 refereed matches under other bots' names.
"""

import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

from arena.dominoes import Rules
from arena.dominoes.records import SIDE
from arena.results.store import Store
from arena.web.site.public_results import PublicResults
from arena.web.site.site import Site
from arena.web.site.templating import environment
from tests.simulation import field_of, make_store, plan_round, play_matches

BOTS, ROUNDS, DEALS, DISTINCT = 200, 1000, 10, 200
MOST_MS = 200
RULES = Rules(target=10)


def rounds_of(matches):
    dice, round = random.Random(1), plan_round(range(BOTS), RULES, 1)
    count = max(1, (matches - len(round.matches)) // (ROUNDS * DEALS * 2))
    yield round
    for number in range(2, ROUNDS + 2):
        tables = sorted(tuple(sorted(dice.sample(range(dice.choice([10, BOTS])), 2))) for _ in range(count))
        later = {"number": number, "first_deal": round.next_deal, "afresh": False, "pairing": "adaptive"}
        yield (round := replace(round, tables=tuple(tables), deals=DEALS, **later))


def add_round(store, round, samples):
    def relabelled(number):
        (sample, sides), bots = samples[number % DISTINCT], round.seating(*round.locate(number))
        return sample._replace(match=number, sides=b"".join(map(SIDE.pack, bots, *sides)))

    store.database.put("rounds", round)
    store.matches.add(list(map(relabelled, round.matches)))


def timed(label, work):
    started, used = time.monotonic(), time.process_time()
    result = work()
    ms = 1000 * (time.monotonic() - started)
    size = f", {len(result) / 1e3:,.0f} KB" if isinstance(result, bytes) else ""
    print(f"{label}: {ms:,.0f} ms, {1000 * (time.process_time() - used):,.0f} ms of CPU{size}")
    return result, ms


def main(matches=1_000_000):
    field = [replace(bot, version=1) for bot in field_of(BOTS)]
    *rounds, last = rounds_of(int(matches))
    records = play_matches(field, RULES, rounds[0], range(DISTINCT))
    samples = [(record, list(zip(*SIDE.iter_unpack(record.sides), strict=True))[1:]) for record in records]
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_store(Path(scratch, "league"), field, RULES, [], "league")
        with Store.open(folder, writing=True) as store:
            with store.database.transaction():
                for round in rounds:
                    add_round(store, round, samples)
            before = psutil.Process().memory_info().rss
            first, _ = timed(f"start with {store.matches.count():,} matches", lambda: PublicResults(store))
            add_round(store, last, samples)
            results, _ = timed("refresh after a round", lambda: PublicResults(store, first))
            site = Site(results, environment())
            addresses = ["index.html", "bots/bot-1.html", "pairs/1-2.html", "replays/index.html", "replays/7.html"]
            addresses += ["badges/bot-1.svg"]
            slowest = max(timed(at, lambda at=at: site.render(at))[1] for at in addresses)
            for at in ("leaderboard.json", "schedule.json"):
                timed(at, lambda at=at: site.render(at))
            print(f"memory: {(psutil.Process().memory_info().rss - before) / 1e6:.0f} MB more than before it started")
    return slowest > MOST_MS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
