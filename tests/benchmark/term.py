"""A server that has been left on for a term: 40 entrants, 400 versions and 100,000 everyday rounds of two deals.

python -m tests.benchmark.term [ROUNDS]

The past matches are of one hand, between simulated players, and really come from their rounds' seeds.
"""

import random
import re
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import trio

from arena.league.acts import join
from arena.league.folder import open_league
from arena.play.referee import Referee
from arena.results.rounds import Round, commitment_of, timestamp
from tests.simulation import Character, SimulatedPlayer
from tests.support import arena, wait_until, write
from tests.web.server.serving import bot_source, make_league, serving

ENTRANTS, VERSIONS, DEALS = 40, 400, 2


async def fill(league, count):
    store, rules, dice = league.store, league.settings.rules, random.Random(1)
    first, current, hashes, before = store.entries()[0], {0: 0}, [], None
    hashes.append(first.sha256)

    def add_version(entrant):
        bot = current[entrant] = len(hashes)
        place = f"versions/{bot:04}-entrant"
        shutil.copytree(league.folder / first.source, league.folder / place, symlinks=True)
        store.put_entry(bot, replace(first, name=f"entrant {entrant}", source=place, version=1 + bot // ENTRANTS))
        hashes.append(first.sha256)

    for entrant in range(1, ENTRANTS):
        join(league, f"entrant {entrant}")
        add_version(entrant)
    for number in range(count):
        if number % max(1, count * 9 // 10 // VERSIONS) == 0 and len(hashes) < VERSIONS:
            add_version(len(hashes) % ENTRANTS)
        tables = tuple(tuple(sorted(dice.sample(range(ENTRANTS), 2))) for _ in range(DEALS))
        facts = {"number": number + 1, "first_deal": number * DEALS, "afresh": not number, "pairing": "everyday"}
        field, seed = tuple(sorted(current.values())), dice.randbytes(16).hex()
        round = Round(seed, field, tables, 1, league.settings.limits, timestamp(), sandbox=True, **facts)
        round = replace(round, commitment=commitment_of(round, round.seed_hash, rules, hashes, before))
        store.database.put("rounds", round)
        before = round.commitment, round
        for match in round.matches:
            table, index, rotation = round.locate(match)
            bots = round.seating(table, index, rotation)
            players = [SimulatedPlayer(Character(str(bot), bot % ENTRANTS / ENTRANTS / 2)) for bot in bots]
            await (referee := Referee(rules, round.deal(table, index), players)).play()
            store.matches.add([referee.record(match, bots)])


def timed(visitor, address):
    began = time.perf_counter()
    visitor.get(address).raise_for_status()
    return (time.perf_counter() - began) * 1000


def main(folder, rounds):
    key = make_league(folder, 'join = "open"', rules=["target=1"], deals="20")
    arena(
        "submit", write(folder.parent / "bot.py", bot_source("log", pause=0)), "--league", folder, "--name", "entrant 0"
    )
    with open_league(folder) as league, league.store.database.transaction():
        trio.run(fill, league, rounds)
    matches, began = rounds * DEALS * 2, time.perf_counter()
    with serving(folder, "--jobs", "2") as server:
        print(f"{rounds:,} rounds, {matches:,} matches. Serving after {time.perf_counter() - began:.1f} s", flush=True)
        organiser, entrant = server.visitor(key), server.join("newcomer")
        entrant.submit(bot_source("newcomer", pause=0))
        wait_until(lambda: "newcomer" in server.standings() or time.sleep(0.5), 300)
        public = [
            "",
            "bots/entrant-1.html",
            "badges/entrant-1.svg",
            "pairs/1-2.html",
            "replays/index.html",
            "start",
            "play",
        ]
        public += [f"replays/{matches // 2}.html", "api/matches?bot=entrant+1&result=lost", "api/competitions"]
        public += ["leaderboard.csv", "leaderboard.json", "schedule.json"]
        visits = [(server.stranger, address) for address in public] + [(entrant, "me"), (entrant, "me/matches")]
        visits += [(organiser, address) for address in ("organiser", "organiser/entrants/1", "organiser/marks.csv")]
        passes = [[timed(visitor, address) for visitor, address in visits] for _ in range(9) if not time.sleep(1)]
        for (_, address), times in zip(visits, map(sorted, zip(*passes, strict=True)), strict=True):
            print(f"  /{address:45} median {times[4]:5.0f} ms, worst {times[-1]:5.0f} ms", flush=True)
        print(f"Meanwhile {server.stranger.json('leaderboard.json')['rounds'] - rounds:,} rounds were played")

        began = time.perf_counter()
        said = arena("verify", server.url, timeout=3600).stdout
        print(f"{said.splitlines()[0]} Verifying the server took {time.perf_counter() - began:.0f} s")
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
        print(f"The server's process peaked at {int(peak) * 1024 / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "contest"), int(sys.argv[1]) if sys.argv[1:] else 100_000)
