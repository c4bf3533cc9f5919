"""How a served league of 200 entrants and a million matches stands up to readers while it plays. Needs wrk.

python tests/benchmark/server_load.py [ENTRANTS [MATCHES]]
python tests/benchmark/server_load.py newcomer [ENTRANTS]     the time from an upload to a first rating
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from arena.dominoes import Rules
from arena.dominoes.records import SIDE, Record
from arena.league.acts import join
from arena.league.entrants import read_entrants
from arena.league.folder import open_league
from tests.simulation import Character, plan_round, play_matches
from tests.support import arena, wait_until, write
from tests.web.server.serving import bot_source, make_league, serving

ROUND = 1000  # Matches.
LOAD_SECONDS = 8


def fill(folder, entrants, matches):
    """One real bot under many names. The past matches repeat a few real ones, with winners drawn from set strengths."""
    key = make_league(folder, 'join = "open"', rules=[], move_time="100ms", bank="0")
    arena(
        "submit", write(folder.parent / "bot.py", bot_source("log", pause=0)), "--league", folder, "--name", "entrant 0"
    )
    dice, rules = random.Random(1), Rules()
    model = plan_round((0, 1), rules, 20)
    samples = play_matches([Character("a"), Character("b")], rules, model, model.matches)
    sides = [list(SIDE.iter_unpack(sample.sides)) for sample in samples]
    strengths = [10 ** (dice.gauss(0, 120) / 400) for _ in range(entrants)]
    with open_league(folder) as league, league.store.database.transaction():
        store, first = league.store, league.store.entries()[0]
        for number in range(1, entrants):
            name, place = join(league, f"entrant {number}").name, f"versions/{number:04}-entrant-v1"
            shutil.copytree(folder / first.source, folder / place, symlinks=True)
            store.put_entry(number, replace(first, name=name, source=place))
        assert len(read_entrants(store)) == entrants
        for number in range(matches // ROUND):
            tables = tuple(sorted(tuple(sorted(dice.sample(range(entrants), 2))) for _ in range(ROUND // 10)))
            facts = {"number": number + 1, "first_deal": number * ROUND // 2, "afresh": not number, "sandbox": True}
            round = replace(model, field=tuple(range(entrants)), tables=tables, deals=5, pairing="adaptive", **facts)
            store.database.put("rounds", round)
            records = []
            for match in round.matches:
                a, b = tables[match % ROUND // 10][:: 1 - match % 2 * 2]
                rank = 1 if dice.random() * (strengths[a] + strengths[b]) < strengths[a] else 2
                while sides[at := dice.randrange(len(samples))][0][2] != rank:
                    pass
                packed = SIDE.pack(a, *sides[at][0][1:]) + SIDE.pack(b, *sides[at][1][1:])
                records.append(Record(match, packed, samples[at].hands, ()))
            store.matches.add(records)
    return key


def timed(visitor, address):
    began = time.perf_counter()
    response = visitor.get(address)
    assert response.status_code == 200, (address, response.text)
    return (time.perf_counter() - began) * 1000


def load(folder, entrants=200, matches=1_000_000):
    key, began = fill(folder, entrants, matches), time.perf_counter()
    with serving(folder, "--jobs", str(psutil.cpu_count())) as server:
        server.stranger.get("healthz").raise_for_status()
        print(f"{entrants} entrants, {matches:,} matches. Serving after {time.perf_counter() - began:.1f} s")
        organiser, entrant = server.visitor(key), server.join("newcomer")
        entrant.submit(bot_source("newcomer", pause=0))
        wait_until(lambda: server.stranger.json("api/matches", after=matches)["matches"], 300)

        for encoding in ("gzip", "identity"):
            wrk = ["wrk", "-t1", "-c50", f"-d{LOAD_SECONDS}", "-H", f"Accept-Encoding: {encoding}", server.url]
            output = subprocess.run(wrk, capture_output=True, text=True, check=True).stdout
            size = server.stranger.get("", headers={"Accept-Encoding": encoding}).headers["Content-Length"]
            errors = re.findall(r"(?:Socket errors|Non-2xx).*", output) or "no errors"
            rate = re.search(r"Requests/sec: +(.*)", output)[1]
            print(f"Standings, {encoding}, {int(size):,} bytes: {rate} requests a second, {errors}")

        public = ["bots/entrant-1.html", "badges/entrant-1.svg", "pairs/1-2.html", "replays/index.html", "start"]
        public += [f"replays/{matches // 2}.html", "api/matches", "api/matches?bot=entrant+1&result=lost"]
        public += ["api/matches?result=fault", "api/matches/7", "leaderboard.csv", "leaderboard.json", "schedule.json"]
        visits = [(server.stranger, address) for address in public] + [(entrant, "me"), (entrant, "me/matches")]
        for visitor, address in [*visits, (organiser, "organiser"), (organiser, "organiser/entrants/1")]:
            times = sorted(timed(visitor, address) for _ in range(5))
            print(f"  {address:45} median {times[2]:5.0f} ms, worst {times[-1]:5.0f} ms")

        began, received, first = time.perf_counter(), 0, None
        with server.stranger.stream("GET", "matches.jsonl.gz") as response:
            for piece in response.iter_raw():
                received, first = received + len(piece), first or time.perf_counter() - began
                if time.perf_counter() - began > 4:
                    break
        print(f"Download: first bytes after {first:.2f} s, {received / (time.perf_counter() - began) / 1e6:.1f} MB/s")

        played = server.stranger.json("leaderboard.json")["matches"] - matches
        faults = len(server.stranger.json("api/matches", result="fault", limit=1000)["matches"])
        print(f"Meanwhile {played:,} matches were played at 100 ms a move with no bank, and {faults} had a fault")
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
        print(f"The server's process peaked at {int(peak) * 1024 / 1e6:.0f} MB")
        began = time.perf_counter()
        server.process.terminate()
        server.process.wait()
        print(f"SIGTERM stopped it in {time.perf_counter() - began:.1f} s")


def newcomer(folder, entrants=40):
    fill(folder, entrants, 20_000)
    with serving(folder, "--jobs", str(psutil.cpu_count())) as server:
        entrant, began = server.join("newcomer"), time.perf_counter()
        entrant.submit(bot_source("newcomer", pause=0))
        accepted = time.perf_counter() - began
        while "newcomer" not in server.standings():
            time.sleep(0.25)
        print(f"Among {entrants}: accepted after {accepted:.1f} s, rated after {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    words = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        measure = newcomer if "newcomer" in words else load
        measure(Path(scratch, "contest"), *(int(word) for word in words if word != "newcomer"))
