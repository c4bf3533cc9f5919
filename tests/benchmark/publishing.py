"""How long does `arena publish` take for 100,000 matches among 100 bots? Run: python -m tests.benchmark.publishing

To be quick to make, the store repeats 1,000 refereed matches under other bots' names. That is
10 MB of JSON between repeats, far beyond what gzip remembers, so it is no easier to compress.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from arena.dominoes import Rules
from arena.dominoes.records import SIDE
from arena.results.store import Store
from tests.simulation import field_of, make_store, plan_round, play_matches
from tests.support import arena

BOTS, DEALS, DISTINCT = 100, 11, 1000
MOST_SECONDS, MOST_BYTES = 30, 300_000


def fill(folder):
    field, rules = field_of(BOTS), Rules()
    round = plan_round(range(BOTS), rules, DEALS)
    make_store(folder, field, rules, [round], unplayed=round.matches)
    samples = play_matches(field, rules, round, round.matches[:: len(round.matches) // DISTINCT])

    def relabelled(number):
        sample, bots = samples[number % DISTINCT], round.seating(*round.locate(number))
        sides = (SIDE.pack(bot, *side[1:]) for bot, side in zip(bots, SIDE.iter_unpack(sample.sides), strict=True))
        return sample._replace(match=number, sides=b"".join(sides))

    with Store.open(folder, writing=True) as store:
        store.matches.add(list(map(relabelled, round.matches)))
    return len(round.matches)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, site = Path(scratch, "results"), Path(scratch, "site")
        matches = fill(folder)
        started = time.monotonic()
        arena("publish", folder, "--to", site)
        seconds, used = time.monotonic() - started, os.times()
        page, download = ((site / name).stat().st_size for name in ("index.html", "matches.jsonl.gz"))
    cpu = used.children_user + used.children_system
    print(f"{matches:,} matches: {seconds:.1f} s on {os.cpu_count()} cores, {cpu:.1f} s of CPU")
    print(f"front page for {BOTS} bots: {page / 1e3:.0f} KB; download: {download / 1e6:.0f} MB")
    return seconds > MOST_SECONDS or page > MOST_BYTES


if __name__ == "__main__":
    sys.exit(main())
