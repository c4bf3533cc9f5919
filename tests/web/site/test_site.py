import gzip
import hashlib
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from arena.dominoes import Rules
from arena.dominoes.exported import Mismatch
from arena.errors import InputError
from arena.results.store import Store
from arena.results.verify import verify
from arena.web.site import downloads as download
from tests.simulation import (
    PRIVATE,
    Character,
    field_of,
    league,
    make_store,
    plan_round,
    play_matches,
    publish,
    tournament,
)
from tests.support import FIRST_MOVE_BOT, arena, exported, shown, write

SITE = Path("site")


def downloaded():
    return [json.loads(line) for line in gzip.decompress((SITE / "matches.jsonl.gz").read_bytes()).splitlines()]


def everything():
    files = [path for path in SITE.rglob("*") if path.is_file() and path.suffix != ".gz"]
    return "".join(path.read_text() for path in files) + json.dumps(downloaded())


def replays():
    return {int(path.stem) for path in SITE.glob("replays/[0-9]*.html")}


def assert_links_stay_in_the_site():
    for page in SITE.rglob("*.html"):
        for link in re.findall(r'(?:href|src)="([^"#]+)', page.read_text()):
            target = (page.parent / link).resolve()
            assert target.is_file(), (page, link)
            assert target.is_relative_to(SITE.resolve()), (page, link)


def test_a_real_league_publishes_and_verifies():
    arena("league", "init", "out", "--deals", 1)
    write("out/league.toml", "deals = 1\nsandbox = false\n")
    arena("publish", "out", "--to", SITE)
    assert "No round has been played" in (SITE / "index.html").read_text()
    assert "Replayed 0 matches" in verify(SITE)[0]
    for name in ("ann", "bob"):
        arena("submit", write(f"{name}.py", FIRST_MOVE_BOT), "--league", "out")
    arena("league", "run", "out")
    arena("publish", "out", "--to", SITE)
    assert "Round 1 is whole" in arena("verify", SITE).stdout
    assert "standings follow" in verify(Path("out"))[-1]
    assert downloaded() == exported("out")
    assert json.loads((SITE / "leaderboard.json").read_text()) == shown("out")
    assert "Played without the sandbox" in (SITE / "index.html").read_text()
    assert str(Path.cwd()) not in everything()


def test_faults_are_told_without_logs_commands_or_paths():
    failing = [Character(moment, fails=moment, failure_rate=0.5) for moment in ("start", "move", "end")]
    publish(tournament("out", [*failing, Character("sound")]), SITE, 500)
    assert PRIVATE in json.dumps(exported("out"))
    assert PRIVATE not in everything()
    assert "It failed on purpose." in (SITE / "bots/move.html").read_text()
    assert_links_stay_in_the_site()
    verify(SITE)


def test_an_unfinished_round_keeps_its_seed_and_its_open_deals_secret():
    publish(league("out", unplayed={33, 46}), SITE, 500)
    text = everything()
    assert "seed-2" in text
    assert "seed-3" not in text
    assert hashlib.sha256(b"seed-3").hexdigest() in (SITE / "index.html").read_text()
    assert {match["match"] for match in downloaded()} == set(range(48)) - {32, 33, 46, 47}
    assert not {32, 47} & replays()
    assert not re.search(r"[Mm]atch (32|47)\b", text)
    assert "Round 3 is unfinished" in verify(SITE)[3]
    ann = (SITE / "bots/ann.html").read_text()
    assert re.findall(r"<title>Round (\d)", ann) == ["1", "2", "3"]
    assert re.findall(r">v(\d)</th>", ann) == ["2", "1"]
    assert_links_stay_in_the_site()


def test_matches_that_arrive_while_publishing_are_left_for_next_time(monkeypatch):
    field, rules = field_of(3), Rules()
    folder = tournament("out", field, unplayed={4, 5, 11})

    def finish_the_run_first(*arguments):
        with Store.open(folder, writing=True) as running:
            running.matches.add(play_matches(field, rules, running.rounds()[0], [4, 5, 11]))
        return download.compressed_records(*arguments)

    monkeypatch.setattr("arena.web.site.publish.compressed_records", finish_the_run_first)
    publish(folder, SITE, 500)
    assert len(exported("out")) == 12
    assert "8 of 12" in verify(SITE)[1]
    assert "seed-one" not in everything()


def test_a_download_made_in_pieces_is_whole_and_in_order(monkeypatch):
    monkeypatch.setattr(download, "_PIECE", 2)
    publish(tournament("out", field_of(3)), SITE, 0)
    assert downloaded() == exported("out")
    assert not replays()


def test_replays_are_capped_and_every_bot_gets_its_closest():
    folder = tournament("out", field_of(4), deals=5)
    publish(folder, SITE, 9)
    assert len(replays()) == 9
    assert re.search(r"9 of the 60 matches.*How they were chosen", (SITE / "replays/index.html").read_text(), re.S)
    for bot in field_of(4):
        own = [match for match in downloaded() if bot.name in match["bots"]]
        assert min(own, key=lambda match: abs(match["scores"][0] - match["scores"][1]))["match"] in replays()
    assert_links_stay_in_the_site()
    assert "--replays" in arena("publish", folder, "--to", SITE, "--replays", "-1", status=2).stderr


def test_names_stay_text_in_badges_and_file_names():
    names = ["../../<x> & y", "x-y", "_X y", "多米诺"]
    publish(tournament("out", [Character(name) for name in names], deals=1, name="</title>\x01"), SITE, 0)
    badges = {path.stem: "".join(ElementTree.parse(path).getroot().itertext()) for path in SITE.glob("badges/*")}
    assert all(re.fullmatch(r"(x-y|bot)(_[0-9a-f]{8})?", stem) for stem in badges)
    assert [sum(name in text for text in badges.values()) for name in names] == [1] * 4


def test_the_front_page_of_100_bots_is_under_300_kb():
    field = [Character(f"{n:03}".ljust(64, "x"), n / 100, author="a" * 64) for n in range(100)]
    rules = Rules(hand_size=2, target=1)
    publish(make_store("out", field, rules, [plan_round(range(100), rules, 1)]), SITE, 4)
    page = (SITE / "index.html").read_bytes()
    assert page.count(b"<td class=h") == 9900
    assert len(page) < 300_000


def test_a_site_may_not_hold_its_tournament():
    folder = tournament("out", field_of(2))
    for site in (folder, Path()):
        with pytest.raises(InputError, match="would give away the seed"):
            publish(folder, site, 1)


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("schedule.json", '"seed-one"', '"seed-two"', "doesn't fit its published SHA-256"),
        ("schedule.json", '"seed-one"', "null", "its seed is withheld"),
        ("schedule.json", '"deals":2', '"deals":3', "Match 4: the schedule seats"),
        ("schedule.json", "[1,2]]", "[1,7]]", "repeated or impossible"),
        ("leaderboard.json", '"faults": 0', '"faults": 1', "faults should be 0, not 1"),
        ("leaderboard.json", '"complete": true', '"complete": false', "complete should be True"),
    ],
)
def test_an_altered_site_is_caught(name, old, new, complaint):
    publish(tournament("out", field_of(3)), SITE, 0)
    write(SITE / name, (SITE / name).read_text().replace(old, new, 1))
    with pytest.raises(Mismatch, match=complaint):
        verify(SITE)


def test_an_altered_download_is_caught():
    publish(tournament("out", field_of(3)), SITE, 0)
    matches = downloaded()
    benching = {"seat": 0, "kind": "benched", "detail": "", "hand": 0, "event": 0}
    benched = matches[0] | {"hands": [], "scores": [0, 0], "ranks": [2, 1], "faults": [benching]}
    for altered, complaint in [
        (matches[:-2], "Match 10 is missing"),
        ([*matches[:4], *matches[3:]], "Match 3 appears twice"),
        ([matches[2] | {"match": 0, "deal": 0}, *matches[1:]], "Match 0, hand 1: these aren't the tiles"),
        ([benched, *matches[1:]], "Match 0: bot-0 is benched, but"),
    ]:
        (SITE / "matches.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, altered)).encode()))
        with pytest.raises(Mismatch, match=complaint):
            verify(SITE)


def test_a_comparison_of_three_sides_publishes():
    arena("compare", "heavy", "random", "--preset", "three", "--max-deals", 5, "--out", "three", status=None)
    arena("publish", "three", "--to", "three-site", "--replays", 1)
    assert "Undecided between heavy and random" in Path("three-site/index.html").read_text()
