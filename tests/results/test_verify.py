import contextlib
import gzip
import json
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from arena.dominoes.exported import Mismatch
from arena.errors import InputError
from arena.results.store import Store
from arena.results.verify import verify
from tests.simulation import field_of, league, tournament, write_leaderboard
from tests.support import ROOT, arena, faulty_bot, play, write


def alter(folder, statement):
    with contextlib.closing(sqlite3.connect(Path(folder, "results.db"))) as database, database:
        database.execute(statement)


def save(matches, name="matches.jsonl"):
    return write(name, "".join(json.dumps(match) + "\n" for match in matches))


def test_a_real_run_verifies_as_a_folder_and_as_a_file():
    matches = play("heavy", "random", faulty_bot("illegal"), "--deals", 6, "--jobs", 1)
    assert "benched" in {fault["kind"] for match in matches for fault in match["faults"]}
    said = arena("verify", "out").stdout
    assert "Replayed 36 matches" in said
    assert "is whole" in said
    assert "standings follow" in said
    Path("all.jsonl.gz").write_bytes(gzip.compress(save(matches).read_bytes()))
    assert "Not checked: the deals" in arena("verify", "all.jsonl.gz").stdout
    matches[3]["hands"][1]["events"][2]["seat"] ^= 1
    assert "Match 3, hand 2, move 3:" in arena("verify", save(matches), status=1).stderr


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("DELETE FROM matches WHERE match = 5", "Match 5 is missing"),
        ("DELETE FROM matches WHERE match = 11", "Match 11 is missing"),
        ("INSERT INTO matches SELECT 12, sides, faults, hands FROM matches WHERE match = 0", "Match 12 isn't in"),
        ("UPDATE matches SET hands = x'c1' WHERE match = 4", "Match 4 is damaged"),
        ("UPDATE matches SET sides = (SELECT sides FROM matches WHERE match = 3) WHERE match = 2", "Match 2: the sch"),
        ("UPDATE rounds SET seed = 'seed-two'", "Match 0, hand 1: these aren't the tiles"),
        (
            "UPDATE matches SET sides = CAST(substr(sides, 1, 9) || x'02' || substr(sides, 11) AS BLOB)",
            "Match 0: its stored summary",
        ),
    ],
)
def test_an_altered_database_is_caught(statement, complaint):
    alter(tournament("out", field_of(3)), statement)
    with pytest.raises(Mismatch, match=complaint):
        verify(Path("out"))


@pytest.mark.parametrize("name", ["leaderboard.json", "leaderboard.csv"])
def test_standings_that_do_not_follow_are_caught(name):
    folder = tournament("out", field_of(3))
    rating = json.loads((folder / "leaderboard.json").read_text())["standings"][0]["rating"]
    write(folder / name, (folder / name).read_text().replace(str(rating), str(rating + 1), 1))
    with pytest.raises(Mismatch, match=f"{name} doesn't follow from the matches: bot-.'s rating should be {rating}"):
        verify(folder)


def test_an_unfinished_tournament_is_no_error():
    said = " ".join(verify(tournament("out", field_of(3), unplayed={3, 8})))
    assert "unfinished, so not checked for missing matches: 10 of 12" in said
    assert "standings follow" in said


def test_a_league_verifies_while_its_leaderboard_is_a_round_behind():
    folder = league("out", unplayed={40})
    behind = league("behind")
    alter(behind, "DELETE FROM rounds WHERE number = 3")
    alter(behind, "DELETE FROM matches WHERE match >= 30")
    write_leaderboard(behind)
    assert "standings follow" in verify(folder)[-1]
    (behind / "leaderboard.json").replace(folder / "leaderboard.json")
    assert "Not checked: the standings" in verify(folder)[-1]


def test_a_file_is_checked_for_repeats_seatings_and_shared_deals():
    tournament("out", field_of(2))
    first, second, third, fourth = map(json.loads, arena("export", "out").stdout.splitlines())
    for matches, complaint in [
        ([first, second, second], "Match 1 appears twice"),
        ([first, third, second], "Match 1 is repeated or out of order"),
        ([first, second | {"bots": first["bots"]}], "Match 1: its seating"),
        ([first, fourth | {"match": 1, "deal": 0}], "Match 1, hand 1: it is dealt or led otherwise"),
        ([first, second | {"scores": "many"}], "Match 1 is malformed"),
    ]:
        with pytest.raises(Mismatch, match=complaint):
            verify(save(matches))
    assert "skips 2 matches" in verify(save([first, fourth]))[1]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "holds no matches"),
        (b"\xff\xfe", "Line 1 of bad isn't a JSON object"),
        (b"\n[1]", "Line 2 of bad isn't a JSON object"),
        (b'{"a": ' + b"[" * 100_000, "isn't a JSON object"),
        (b'{"format": 1}', "isn't a match from"),
        (b'{"format": 3, "match": 0}', "has format 3.*Upgrade"),
        (gzip.compress(b" " * 1000)[:-9], "cut short"),
    ],
    ids=range(7),
)
def test_a_malformed_file_gets_a_clear_error(content, complaint):
    Path("bad").write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        verify(Path("bad"))


def test_a_path_with_nothing_to_verify():
    assert "doesn't exist" in arena("verify", "nowhere", status=2).stderr
    assert "neither" in arena("verify", ".", status=2).stderr


def test_the_house_tournament_verifies():
    said = " ".join(verify(ROOT / "leaderboards" / "house"))
    assert "is whole: 300 matches" in said
    assert "standings follow" in said


@pytest.mark.parametrize(
    ("old", "new"), [("bot-2", "bot-9"), ("12 matches", "13 matches"), ("Head to head", "Won: me")]
)
def test_an_edited_leaderboard_md_is_pointed_out(old, new):
    path = tournament("out", field_of(3)) / "leaderboard.md"
    path.write_bytes(path.read_bytes().replace(b"  ", b" ").replace(b"\n", b"\r\n"))
    assert "Not checked: leaderboard.md" not in " ".join(verify(Path("out")))
    write(path, path.read_text().replace(old, new, 1))
    assert "Not checked: leaderboard.md, which isn't what" in " ".join(verify(Path("out")))


def test_a_league_may_be_renamed_or_start_a_round_before_its_leaderboard_is_written_again():
    folder = league("out", deals=1)
    alter(folder, "UPDATE event SET name = 'Autumn Cup'")
    assert "standings follow" in verify(folder)[-1]
    with Store.open(folder, writing=True) as store:
        last = store.rounds()[-1]
        store.begin_round(replace(last, number=4, first_deal=last.next_deal))
    assert "Not checked: the standings in leaderboard.json, leaderboard.csv" in verify(folder)[-1]
