"""`arena league similar`, with real bots."""

import json
import shutil
from pathlib import Path

import pytest
import trio

from arena.league import similar
from arena.league.acts import withdraw
from arena.league.choices import identical_choices, read_choices
from arena.league.drafts import NoSuchBase
from arena.league.folder import open_league
from arena.league.side_by_side import side_by_side
from arena.league.states import LeagueState
from arena.programs.house import STARTERS_FOLDER, copy_starter
from arena.programs.versions import SOURCE
from tests.league.classroom import enter, marks, new_league, on_pool
from tests.league.similar_bots import IN_JAVASCRIPT, NUDGED, ORIGINAL, REFORMATTED, RENAMED, TRACKER, playing
from tests.support import arena, needs, write

HEAVIEST = ["max(turn.moves, key=sum)", "sorted(turn.moves, key=sum, reverse=True)[0]"]


@pytest.fixture
def league(monkeypatch):
    """It has no house bot that needs a compiler."""
    monkeypatch.setattr(similar, "house_names", lambda: ["heavy", "tracker"])
    with new_league() as league:
        yield league


def asked(league, jobs=1):
    on_pool(lambda pool, report: similar.ask_everyone(league, pool, report), jobs)
    return similar.read_findings(league)


def names(pairs):
    return {(pair.one.name, pair.other.name) for pair in pairs}


def after_its_check(code, statement):
    """The bot does this in each turn, but only once the file `begun` exists."""
    lines = f"def choose(turn):\n    if os.path.exists({str(Path('begun').resolve())!r}):\n        {statement}\n"
    return "import os, time\n" + code.replace("def choose(turn):\n", lines)


@needs("bwrap")
def test_the_command_finds_disguised_copies_and_groups_the_rest():
    copies = {"nudged": NUDGED, "original": ORIGINAL, "reformatted": REFORMATTED, "renamed": RENAMED}
    students = {f"student{number}": playing(HEAVIEST[number % 2], number) for number in range(4)}
    others = {
        "commented": f"{TRACKER}# All my own work.\n",
        "lightest": playing("min(turn.moves, key=sum)"),
        "doubles": playing("max(turn.moves, key=lambda move: (move[0] == move[1], sum(move)))"),
    }
    for name, code in (copies | students | others).items():
        write(f"class/{name}.py", code)
    copy_starter("python", Path("class/unedited"))
    arena("league", "init", "contest")
    arena("league", "import", "contest", "class")

    pairs = json.loads(arena("league", "similar", "contest", "--format", "json").stdout)["pairs"]
    found = {tuple(pair["bots"]): pair["agreement"] for pair in pairs}
    assert found.keys() == {
        *((one, other) for one in copies for other in copies if one < other),
        *((name, "house:heavy") for name in students),
        ("commented", "house:tracker"),
        ("unedited", "starter:python"),
    }
    assert found["original", "renamed"] == found["original", "reformatted"] == found["commented", "house:tracker"] == 1
    assert 0.9 < found["nudged", "original"] < 1
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert {pair["positions"] for pair in pairs} == {400}

    table = arena("league", "similar", "contest").stdout
    assert "a lead, and not proof" in table
    assert "original and renamed" in table
    assert table.partition("Play like house:heavy")[2].count("student") == table.count("student") == 4
    sheet = {row["name"]: row for row in json.loads(arena("league", "list", "contest", "--format", "json").stdout)}
    assert sheet["original"]["identical_to"] == ["reformatted", "renamed"]
    assert "Identical" not in arena("league", "list", "contest").stdout


@needs("node", "npm")
def test_a_translation_is_found_and_its_starter_takes_part(league):
    enter(league, "original", ORIGINAL)
    assert "starter:javascript" not in similar.read_findings(league).not_asked
    copy_starter("javascript", Path("translated")).write_text(IN_JAVASCRIPT)
    arena("submit", "translated", "--league", "league")
    assert "starter:javascript" in similar.read_findings(league).not_asked
    findings = asked(league)
    assert [(pair.one.name, pair.other.name, pair.agreement) for pair in findings.pairs] == [
        ("original", "translated", 1)
    ]
    assert findings.not_asked == findings.not_compared == []


def test_a_bot_that_faults_is_compared_on_what_it_answered(league):
    enter(league, "original", ORIGINAL)
    enter(league, "sometimes", after_its_check(ORIGINAL, "assert (6, 6) not in turn.hand or (5, 5) not in turn.hand"))
    enter(league, "always", after_its_check(ORIGINAL, "raise SystemExit('no strategy yet')"))
    write("begun", "")
    findings = asked(league)
    (pair,) = findings.pairs
    assert (pair.one.name, pair.other.name, pair.agreement) == ("original", "sometimes", 1)
    assert 50 <= pair.positions < 400
    ((name, reason),) = findings.not_compared
    assert name == "always"
    assert "It answered 0 positions" in reason
    assert "no strategy yet" in reason
    assert identical_choices(league.store) == []
    Path("begun").unlink()
    assert ("always", "original") in names(asked(league).pairs)


def test_a_slow_bot_is_stopped(league, monkeypatch):
    enter(league, "slow", after_its_check(ORIGINAL, "time.sleep(0.1)"))
    write("begun", "")
    monkeypatch.setattr(similar, "SECONDS_FOR_A_BOT", 2)
    assert "It was stopped after 2 seconds." in dict(asked(league).not_compared)["slow"]


def test_what_cant_be_built_or_read_is_named_and_is_no_error(league, monkeypatch, tmp_path):
    kits = tmp_path / "kits"
    write(kits / "rare" / "bot.toml", 'build = ["no-such-compiler"]\nrun = ["./bot"]\n')
    write(kits / "rare" / "strategy.py", "")
    monkeypatch.setattr(similar, "STARTERS_FOLDER", kits)
    monkeypatch.setattr(similar, "languages", lambda: ["rare"])
    enter(league, "ann", ORIGINAL)
    enter(league, "bob", TRACKER)
    shutil.rmtree(league.folder / league.store.entries()[0].source)
    reasons = dict(asked(league).not_compared)
    assert reasons.keys() == {"ann", "starter:rare"}
    assert "no-such-compiler" in reasons["starter:rare"]


def test_only_what_is_new_is_asked(league, monkeypatch):
    ran, ask = [], similar._Asker._ask

    async def noting(self, bot, pool):
        ran.append(bot.name)
        return await ask(self, bot, pool)

    monkeypatch.setattr(similar._Asker, "_ask", noting)
    enter(league, "ann", ORIGINAL)
    enter(league, "bob", TRACKER)
    shipped = sorted(STARTERS_FOLDER.rglob("*"))
    assert names(asked(league).pairs) == {("bob", "house:tracker")}
    assert sorted(STARTERS_FOLDER.rglob("*")) == shipped
    ran.clear()
    enter(league, "bob", RENAMED)
    assert similar.read_findings(league).not_asked == ["bob"]
    assert names(asked(league).pairs) == {("ann", "bob")}
    assert ran == ["bob"]
    withdraw(league, "bob")
    assert similar.read_findings(league).pairs == []

    config = Path("league/league.toml")
    config.write_text(f'move_time = "3s"\n{config.read_text()}')
    with open_league(Path("league")) as changed:
        assert read_choices(changed.store) == {}


def test_the_marks_go_by_files_until_the_bots_are_asked(league):
    for name, code in {"ann": ORIGINAL, "bob": RENAMED, "cy": ORIGINAL, "di": NUDGED}.items():
        enter(league, name, code)
    assert identical_choices(league.store) == [["ann", "cy"]]
    asked(league)
    assert identical_choices(league.store) == [["ann", "bob", "cy"]]
    arena("submit", write("eve.py", RENAMED), "--league", "league")
    assert marks(league)["eve"].identical_to == ["ann", "bob", "cy"]


def test_it_takes_one_worker_while_a_competition_is_under_way(league, monkeypatch):
    enter(league, "ann", ORIGINAL)
    busy = []

    async def watch(pool, report):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(similar.ask_everyone, league, pool, report)
            while nursery.child_tasks:
                busy.append(pool.busy)
                await trio.sleep(0.001)

    monkeypatch.setattr(LeagueState, "under_way", True)
    on_pool(watch, jobs=2)
    assert max(busy) == 1


def test_two_sources_have_their_strategies_first_and_their_matching_lines_marked(league):
    enter(league, "ann", ORIGINAL)
    enter(league, "bob", NUDGED.replace("    ", "\t"))
    left, right = side_by_side(league, "0", "1")
    assert (left.title, right.title) == ("ann, version 1", "bob, version 1")
    assert [line.text for line in right.files["bot.py"] if line.text and not line.matches] == [
        "SUIT, DOUBLE, PIPS = 8, 6, -1"
    ]
    assert next(iter(side_by_side(league, "0", "starter:c")[1].files)) == "strategy.c"
    for key in ("2", "-1", "house:../kits/c", "starter:"):
        with pytest.raises(NoSuchBase):
            side_by_side(league, "0", key)


@pytest.mark.parametrize("large", ["x = 1\n" * 5000, "x" * 900_000], ids=["lines", "bytes"])
def test_a_source_is_shown_within_limits_and_without_links(league, large):
    enter(league, "ann", ORIGINAL)
    folder = league.folder / league.store.entries()[0].source / SOURCE
    (folder / "a_link.py").symlink_to(Path("league/league.toml").resolve())
    (folder / "binary.py").write_bytes(b"\0\1")
    write(folder / "large.py", large)
    listing, _ = side_by_side(league, "0", "0")
    assert list(listing.files) == ["bot.py", "large.py"]
    assert listing.is_cut_short
    assert len(listing.lines) <= 2000
    assert sum(len(line.text) for line in listing.lines) <= 200_000
