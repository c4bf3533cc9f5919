"""Folders and exports as each format's release wrote them. Add one for each new format, and never change one."""

import contextlib
import csv
import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from arena import api
from arena.dominoes.exported import Mismatch
from arena.results.database import VERSION
from arena.results.verify import verify
from tests.support import ROOT, arena, exported, needs, play, shown, stored_matches, without_times
from tests.web.server.serving import eventually, serving

FORMATS = ROOT / "tests/formats"


@pytest.fixture(autouse=True)
def unpacked(in_an_empty_folder):
    for path in FORMATS.glob("*.tar.gz"):
        with tarfile.open(path) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall()


def lines_of(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*") if path.is_file()}


def version_of(folder):
    with contextlib.closing(sqlite3.connect(f"{folder}/results.db")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key == "format" or holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(
    "folder",
    [
        *("tournament", "comparison", "league"),
        *("2/adaptive", "2/league", "2-more/served", "2-more/comparison"),
        *("3/served", "3/comparison", "4/served"),
    ],
)
def test_it_opens_whole(folder):
    then = lines_of(f"{folder}.jsonl")
    assert then
    assert holds(exported(folder), then)
    assert holds(shown(folder), json.loads(Path(folder, "leaderboard.json").read_text()))
    arena("verify", folder)
    arena("verify", f"{folder}.jsonl")


def test_format_2_keeps_its_site_knockout_history_and_logs():
    assert version_of("2/league") == 2
    said = arena("verify", "2/site").stdout
    assert "standings follow" in said
    assert "talker" in said
    assert api.load("2/site").champion
    match = next(match for match in lines_of("2/league.jsonl") if match["bots"][0] == "talker")
    assert "a full hand" in arena("log", "2/league", match["match"], "--seat", 0).stdout


@needs("bwrap")
def test_a_format_2_league_plays_on():
    arena("league", "run", "2/league", "--all")
    assert holds(exported("2/league"), lines_of("2/league.jsonl"))
    assert len(exported(f"2/league/competitions/{shown('2/league')['competition']}")) == 24
    arena("verify", "2/league")


@needs("bwrap")
@pytest.mark.parametrize("release", ["2-more", "3"])
def test_a_served_league_keeps_its_keys_its_final_its_knockout_and_its_marks(release):
    keys = json.loads(Path(release, "served-keys.json").read_text())
    board = json.loads(Path(release, "served/leaderboard.json").read_text())
    matches = lines_of(f"{release}/served.jsonl")
    assert board["champion"]
    assert "standings follow" in verify(f"{release}/served-site")[-1]
    with serving(f"{release}/served") as server:
        organiser = server.visitor(keys["organiser"])
        listed = server.stranger.json("api/competitions")["competitions"]
        assert [(one["kind"], one["state"]) for one in listed] == [("final", "finished"), ("knockout", "finished")]
        eventually(lambda: stored_matches(server.folder) > len(matches))  # The ladder goes on as practice.
        assert server.code == keys["code"]
        assert [server.visitor(keys[name]).json("api/me")["name"] for name in ("ann", "bob")] == ["ann", "Team B"]
        assert server.visitor(keys["bob"]).json("api/submissions/4")["state"] == "refused"
        assert holds(server.stranger.json("leaderboard.json"), board)
        then, now = Path(release, "served-marks.csv").read_text(), organiser.get("organiser/marks.csv").text
        assert holds(list(csv.DictReader(now.splitlines())), list(csv.DictReader(then.splitlines())))
        organiser.act("organiser/open")
        assert server.stranger.json("leaderboard.json")["competition"] is None
        assert holds(server.stranger.json("api/competitions/1/leaderboard")["standings"], board["standings"])
        assert [mark["source"] for mark in organiser.json("api/marks")] == ["final 1"] * len(then.splitlines()[1:])
        assert "Final 1: The standings follow" in " ".join(verify(server.url))
    assert holds(exported(f"{release}/served")[: len(matches)], matches)
    assert version_of(f"{release}/served") == VERSION
    arena("verify", f"{release}/served")


def test_format_4_keeps_each_competition_with_its_state_and_its_marks():
    listed = json.loads(arena("league", "competitions", "4/served", "--format", "json").stdout)["competitions"]
    assert [(one["kind"], one["revealed"]) for one in listed] == [
        ("final", True),
        ("marking", True),
        ("knockout", False),
    ]
    marks = json.loads(arena("league", "list", "4/served", "--format", "json").stdout)
    assert holds(marks, json.loads(Path("4/served-marks.json").read_text()))
    assert holds(exported("4/served/competitions/1"), lines_of("4/final.jsonl"))
    said = " ".join(verify("4/served-site"))
    assert "Final 1: The standings follow" in said
    assert "Not checked: knockout 3, which isn't revealed" in said
    assert holds(exported("4/cuban"), lines_of("4/cuban.jsonl"))
    arena("verify", "4/cuban")


@needs("bwrap")
def test_format_4_keeps_its_keys_and_a_visitors_game():
    keys = json.loads(Path("4/served-keys.json").read_text())
    Path("4/served", keys["game"]).touch()  # Otherwise its week would be over.
    with serving("4/served") as server:
        assert server.visitor(keys["ann"]).json("api/me")["name"] == "ann"
        assert holds(server.stranger.json(f"{keys['game']}/screen"), keys["screen"])


@pytest.mark.parametrize(("acts", "is_out"), [(["withdraw", "open"], True), (["open", "withdraw"], False)])
def test_an_earlier_final_is_without_those_who_were_withdrawn_before_the_league_was_opened_again(acts, is_out):
    with contextlib.closing(sqlite3.connect("2-more/served/results.db")) as db, db:
        db.execute("UPDATE bots SET withdrawn = 1 WHERE name = 'ann'")
        for day, act in enumerate(acts, 1):
            values = [f"2099-01-0{day}T00:00:00+00:00", act, "ann" if act == "withdraw" else None]
            db.execute("INSERT INTO history (time, kind, entrant, text) VALUES (?, ?, ?, '')", values)
    marks = json.loads(arena("league", "list", "2-more/served", "--format", "json").stdout)
    assert [(mark["source"], mark["rank"] is None) for mark in marks if mark["name"] == "ann"] == [("final 1", is_out)]


@pytest.mark.parametrize("release", ["2-more", "3"])
def test_a_stopped_series_plays_the_rest_of_its_budget(release):
    with contextlib.closing(sqlite3.connect(f"{release}/stopped/results.db")) as db, db:
        column = "folder" if release == "2-more" else "source"
        db.execute(f"UPDATE bots SET {column} = replace({column}, '/tmp/fixtures', ?)", [str(Path.cwd())])
        db.execute(f"UPDATE bots SET {column} = replace({column}, '/2\"', '/2-more\"')")
    assert 0 < stored_matches(f"{release}/stopped") < 120
    arena("resume", f"{release}/stopped", "--allow-changed")
    assert stored_matches(f"{release}/stopped") == 120
    arena("verify", f"{release}/stopped")


def test_an_unfinished_tournament_resumes():
    assert shown("unfinished")["matches"] == 15
    arena("resume", "unfinished", "--allow-changed")
    assert shown("unfinished")["matches"] == 24
    arena("verify", "unfinished")


@needs("bwrap")
def test_a_league_plays_on():
    arena("league", "run", "league", "--all")
    assert {(match["round"], *sorted(match["bots"])) for match in exported("league")[-6:]} == {
        (3, "flaky", "heavy", "tracker")
    }


def test_a_newer_format_and_a_damaged_file_get_clear_refusals():
    with sqlite3.connect("tournament/results.db") as db:
        db.execute(f"PRAGMA user_version = {VERSION + 1}")
    for command in ("show", "export", "resume", "verify"):
        assert "Upgrade" in arena(command, "tournament", status=2).stderr
    Path("league/results.db").write_text("not a database, " * 100)
    assert "damaged" in arena("show", "league", status=2).stderr


def test_reading_changes_nothing_and_the_first_write_migrates():
    before = contents("league")
    for words in (["show"], ["export"], ["verify"], ["replay", 0], ["publish", "--to", "new-site"]):
        arena(words[0], "league", *words[1:])
    arena("league", "list", "league")
    assert contents("league") == before
    assert version_of("league") == 1
    arena("league", "withdraw", "league", "tracker")
    assert version_of("league") == VERSION
    assert holds(exported("league"), lines_of("league.jsonl"))
    assert not list(Path("league").glob("results.db-*"))


@needs("bwrap")
def test_a_read_only_copy_opens():
    folder = Path("tournament").resolve()
    read_only = ("bwrap", "--dev-bind", "/", "/", "--ro-bind", folder, folder)
    assert "standings follow" in arena("verify", folder, prefix=read_only).stdout


def test_a_kill_at_any_statement_of_a_migration_spoils_nothing():
    dying = """
import itertools, os, sqlite3, sys
from arena.results.database import migrate
db, count = sqlite3.connect("league/results.db", isolation_level=None), itertools.count()
db.execute("PRAGMA cache_size = 1")
db.set_trace_callback(lambda statement: next(count) == int(sys.argv[1]) and os._exit(9))
migrate(db)
"""
    kills = 0
    while subprocess.run([sys.executable, "-c", dying, str(3 * kills)]).returncode == 9:
        kills += 1
        assert holds(list(api.load("league").matches()), lines_of("league.jsonl"))
    assert kills > 5
    assert version_of("league") == VERSION
    arena("verify", "league")


def test_an_interrupted_comparison_reaches_the_same_result():
    assert 0 < shown("interrupted-comparison")["matches"] < 148
    result = json.loads(arena("resume", "interrupted-comparison", "--allow-changed").stdout)
    then = json.loads(Path("finding.json").read_text())
    estimate = {key: then.pop(key) for key in ("elo", "low", "high", "los")}  # It didn't allow for stopping early.
    assert holds(result, then)
    assert estimate["low"] < result["elo"] < estimate["elo"]


@needs("bwrap")
def test_an_interrupted_league_finishes_its_round():
    before = exported("interrupted-league")
    arena("resume", "interrupted-league")
    after = exported("interrupted-league")
    assert 0 < len(before) < len(after) == 40
    assert all(match in after for match in before)
    arena("verify", "interrupted-league")


def test_sites_verify_and_read_like_their_folders():
    for site in ("site", "interrupted-site"):
        assert "standings follow" in arena("verify", site).stdout
    assert holds(shown("site"), json.loads(Path("site/leaderboard.json").read_text()))
    for words in (["replay", 45], ["transcript", 45, "--seat", 1]):
        assert arena(words[0], "site", *words[1:]).stdout == arena(words[0], "benched", *words[1:]).stdout


def test_honest_results_of_the_release_verify_by_their_own_method():
    for place in ("site", "benched"):
        assert "rating method 1" in " ".join(verify(place))
    assert "standings follow" in verify("benched")[-1]
    assert "stored versions fit" in " ".join(verify("benched"))


def test_an_edited_or_missing_version_fails_verification():
    edited, *_ = (path for path in sorted(Path("league/versions").glob("*/source/*.py")))
    edited.write_text(edited.read_text() + "# Mended after the deadline.\n")
    with pytest.raises(Mismatch, match="aren't those that were accepted"):
        verify("league")
    shutil.rmtree(edited.parents[1])
    with pytest.raises(Mismatch, match="is missing from"):
        verify("league")
    shutil.rmtree("league/versions")
    assert "Not checked: the entrants' files" in " ".join(verify("league"))


def test_a_seed_gives_the_matches_that_it_gave():
    words = (
        "heavy",
        "random",
        "tracker",
        "--seed",
        "fixture",
        "--deals",
        2,
        "--preset",
        "three",
        "--rule",
        "game=draw",
    )
    assert holds(without_times(play(*words)), without_times(lines_of("seeded.jsonl")))
