import contextlib
import os
import random
import sqlite3
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.errors import InputError
from arena.results.outcomes import MatchFilter
from arena.results.store import Store
from tests.simulation import Character, field_of, league, play_matches, tournament
from tests.support import exported


def read_afresh():
    with Store.open(Path("out")) as store:
        return store.snapshot().leaderboard()


@pytest.mark.parametrize("players", [2, 3])
def test_a_leaderboard_kept_up_to_date_equals_one_made_afresh(players, monkeypatch):
    field, rules = [*field_of(3), Character("flaky", fails="move", failure_rate=0.05)], Rules(players, target=30)
    with Store.open(tournament("out", field, rules, deals=4, unplayed=range(999)), writing=True) as store:
        (round,) = store.rounds()
        records = play_matches(field, rules, round, random.Random(0).sample(round.matches, len(round.matches)))
        store.matches.add([records.pop()])
        assert store.snapshot().leaderboard().matches == 1
        monkeypatch.setattr(store.matches, "outcomes", None)  # It mustn't start over.
        for at in range(0, len(records), 7):
            store.matches.add(records[at : at + 7])
            assert store.snapshot().leaderboard() == read_afresh()
        assert store.snapshot().leaderboard().complete


def test_it_starts_over_when_a_round_is_changed():
    with Store.open(league("out"), writing=True) as store:
        assert store.snapshot().leaderboard().matches == 36
        store.change_round(replace(store.rounds()[-1], afresh=True))
        assert store.snapshot().leaderboard().matches == 18
        assert store.snapshot().leaderboard() == read_afresh()


def test_a_bots_and_a_pairs_matches_are_found_without_reading_their_hands():
    field = [*field_of(3), Character("flaky", fails="move", failure_rate=0.05)]
    matches = exported(tournament("out", field, Rules(3, target=30)))
    flaky = [match for match in matches if "flaky" in match["bots"]]
    due = {
        MatchFilter("flaky"): flaky,
        MatchFilter("flaky", "bot-0"): [match for match in flaky if "bot-0" in match["bots"]],
        MatchFilter("flaky", None, "fault"): [match for match in flaky if match["faults"]],
        MatchFilter("flaky", None, "won"): [m for m in flaky if m["ranks"][m["bots"].index("flaky")] == 1],
    }
    with Store.open(Path("out")) as store, contextlib.closing(sqlite3.connect("out/results.db")) as db:
        query, plans = store.database.query, []

        def explained(sql, values=()):
            if "sides FROM matches" in sql:
                plans.extend(db.execute(f"EXPLAIN QUERY PLAN {sql}", values))
            return query(sql, values)

        store.database.query = explained
        for wanted, found in due.items():
            assert found
            numbers = wanted.find(store.snapshot().outcomes, [bot.name for bot in field])
            assert numbers.tolist() == [match["match"] for match in found]
    assert plans
    assert all("COVERING INDEX" in step[-1] for step in plans)


def test_a_database_that_is_cut_short_is_called_damaged():
    path = tournament("out", field_of(3)) / "results.db"
    os.truncate(path, path.stat().st_size - 5000)
    for writing in (False, True):
        with pytest.raises(InputError, match="is damaged"):
            Store.open(Path("out"), writing)


READS_IN_THREADS = """
import sqlite3, sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass
from pathlib import Path
from threading import Barrier
from arena.results.database import Database

connection = sqlite3.connect(":memory:", check_same_thread=False)
connection.executescript("CREATE TABLE pairs (left INTEGER, right TEXT); INSERT INTO pairs VALUES (7, NULL)")
database, together = Database(Path("memory"), connection), Barrier(4)
sys.setswitchinterval(1e-6)

def read(shape):
    together.wait()
    return database.read(shape, "pairs")[0].left

with ThreadPoolExecutor(4) as threads:
    for _ in range(500):
        inner = make_dataclass("Inner", [(f"field{number}", "list[str]") for number in range(10)])
        shape = make_dataclass("Pair", [("left", int), ("right", inner | None)])
        assert list(threads.map(read, [shape] * 4)) == [7] * 4
"""


def test_threads_may_be_the_first_to_read_a_type_all_at_once():
    """It has a process of its own, because the failure is a segmentation fault."""
    subprocess.run([sys.executable, "-c", READS_IN_THREADS], check=True)
