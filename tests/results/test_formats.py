"""Folders and exports as each format's release wrote them. Add one for each new format, and never change one."""

import json
import sqlite3
import tarfile
from pathlib import Path

import pytest

from arena.record import FORMAT
from tests.support import arena, exported, needs, shown

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(params=range(1, FORMAT + 1), autouse=True)
def unpacked(request, in_an_empty_folder):
    with tarfile.open(FORMATS / f"{request.param}.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall()


def holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key == "format" or holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("folder", ["tournament", "comparison", "league"])
def test_it_opens_whole(folder):
    then = [json.loads(line) for line in Path(f"{folder}.jsonl").read_text().splitlines()]
    assert then and holds(exported(folder), then)
    assert holds(shown(folder), json.loads(Path(folder, "leaderboard.json").read_text()))
    arena("verify", folder)
    arena("verify", f"{folder}.jsonl")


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
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    for command in ("show", "export", "resume", "verify"):
        assert "Upgrade" in arena(command, "tournament", status=2).stderr
    Path("league/results.db").write_text("not a database, " * 100)
    assert "damaged" in arena("show", "league", status=2).stderr
