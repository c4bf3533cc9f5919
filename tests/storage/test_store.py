import contextlib
import os
import random
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.errors import InputError
from arena.storage.leaderboard import LiveLeaderboard
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store
from tests.simulation import Character, field_of, league, play_matches, tournament
from tests.support import exported


@pytest.mark.parametrize("players", [2, 3])
def test_a_leaderboard_kept_up_to_date_equals_one_made_afresh(players, monkeypatch):
    field, rules = [*field_of(3), Character("flaky", fails="move", failure_rate=0.05)], Rules(players, target=30)
    with Store.open(tournament("out", field, rules, deals=4, unplayed=range(999)), writing=True) as store:
        (plan,) = store.rounds()
        records = play_matches(field, rules, plan, random.Random(0).sample(plan.matches, len(plan.matches)))
        live = LiveLeaderboard(store)
        assert live.update().matches == 0
        monkeypatch.setattr(store.matches, "outcomes_up_to_row", None)  # It mustn't start over.
        for at in range(0, len(records), 7):
            store.matches.add(records[at : at + 7])
            assert live.update() == Snapshot.take(store).leaderboard()
        assert live.update().complete


def test_it_starts_over_when_a_round_is_changed():
    with Store.open(league("out"), writing=True) as store:
        live = LiveLeaderboard(store)
        assert live.update().matches == 36
        store.change_round(replace(store.rounds()[-1], afresh=True))
        assert live.update().matches == 18 and live.update() == Snapshot.take(store).leaderboard()


def test_a_bots_and_a_pairs_matches_come_from_an_index():
    field = [*field_of(3), Character("flaky", fails="move", failure_rate=0.05)]
    matches = exported(tournament("out", field, Rules(3, target=30)))
    flaky = [match for match in matches if "flaky" in match["bots"]]
    due = {
        ((3,), None, None): flaky,
        ((3,), (0,), None): [match for match in flaky if "bot-0" in match["bots"]],
        ((3,), None, "fault"): [match for match in flaky if match["faults"]],
        ((3,), None, "won"): [match for match in flaky if match["ranks"][match["bots"].index("flaky")] == 1],
    }
    with Store.open(Path("out")) as store, contextlib.closing(sqlite3.connect("out/results.db")) as db:
        query, plans = store.database.query, []
        store.database.query = lambda sql, values: (
            plans.extend(db.execute(f"EXPLAIN QUERY PLAN {sql}", values)) or query(sql, values)
        )
        for arguments, found in due.items():
            assert found and store.matches.numbers(*arguments) == [match["match"] for match in found]
    assert plans and not any(step[-1].startswith("SCAN") for step in plans)


def test_a_database_that_is_cut_short_is_called_damaged():
    path = tournament("out", field_of(3)) / "results.db"
    os.truncate(path, path.stat().st_size - 5000)
    for writing in (False, True):
        with pytest.raises(InputError, match="is damaged"):
            Store.open(Path("out"), writing)
