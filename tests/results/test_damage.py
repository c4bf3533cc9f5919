"""However results.db is damaged, reading it ends in a message."""

import contextlib
import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.errors import ArenaError
from arena.results.outcomes import MatchFilter
from arena.results.readers import open_results
from arena.results.verify import verify
from tests.simulation import Character, field_of, tournament
from tests.support import arena


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    field = [*field_of(2), Character("flaky", fails="move", failure_rate=0.5)]
    return tournament(tmp_path_factory.mktemp("sound") / "out", field, Rules(target=10), deals=1)


@pytest.fixture
def database(sound):
    return Path(shutil.copytree(sound, "out"), "results.db")


def read_everything():
    with open_results("out") as results:
        results.leaderboard()
        list(results.matches())
        list(results.summaries(MatchFilter("flaky")))


@pytest.mark.parametrize(
    "change",
    [
        "event SET rules = '[]'",
        "event SET anchor = json_object('bot', 'flaky')",
        "bots SET name = x'ff'",
        "bots SET run = '{'",
        "bots SET author = CAST(x'ff' AS TEXT)",
        "rounds SET deals = 0",
        "rounds SET limits = json_object('move_ms', 'long')",
        "rounds SET started = 'then'",
        "rounds SET field = '[0, 1, 99]'",
        "rounds SET tables = '[]'",
        "rounds SET tables = '[[0, 7]]'",
        "rounds SET first_deal = 50",
        "matches SET faults = '[[9, 9, 9, 9, 9, 9]]'",
        "matches SET sides = CAST(sides || sides AS BLOB)",
        "matches SET sides = CAST(x'ffffff7f' || substr(sides, 5) AS BLOB)",
        "matches SET sides = CAST(substr(sides, 1, 14) || x'ffffffff' || substr(sides, 19) AS BLOB)",
        "matches SET hands = x'93'",
    ],
)
def test_a_value_that_no_arena_wrote(database, change):
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        db.execute(f"UPDATE {change}")
    with pytest.raises(ArenaError, match="damaged"):
        read_everything()


def test_flipped_bits_never_give_a_traceback(database):
    whole, dice, noticed = database.read_bytes(), random.Random(7), 0
    for at in dice.sample([at for at, byte in enumerate(whole) if byte], 60):
        database.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << dice.randrange(8)]) + whole[at + 1 :])
        for read in (read_everything, lambda: verify("out")):
            try:
                read()
            except ArenaError:
                noticed += 1
    assert noticed


@pytest.mark.parametrize(("cut", "commands"), [(5000, ["show", "publish --to site"]), (16384, ["export", "resume"])])
def test_a_file_cut_short(database, cut, commands):
    database.write_bytes(database.read_bytes()[:-cut])
    for name, *rest in map(str.split, commands):
        assert "is damaged" in arena(name, "out", *rest, status=2).stderr
