"""Finals, knockouts and markings, from the command line."""

import json
import re
import shutil
import signal
import tarfile
from pathlib import Path

import pytest

from arena import api
from arena.dominoes.exported import Mismatch
from arena.league.acts import join
from arena.league.folder import open_league
from arena.league.uploads import enqueue
from arena.results.store import Store
from arena.results.verify import verify
from tests.league.classroom import bot, configure, enter, new_league, upload_of
from tests.support import arena, exported, running_arena, shown, stored_matches, wait_until, write

SLOW = "import time\nfrom arena.sdk import run\nrun(lambda turn: time.sleep(0.01) or turn.moves[0])"


@pytest.fixture(scope="module")
def entered(tmp_path_factory):
    with new_league(folder=tmp_path_factory.mktemp("entered") / "league") as league:
        for name, code in (("ann", bot("ann")), ("bob", bot("bob").replace("[0]", "[-1]")), ("cy", SLOW)):
            enter(league, name, code)
    return league.folder


@pytest.fixture(autouse=True)
def league(entered, in_an_empty_folder):
    shutil.copytree(entered, "league", symlinks=True)


def command(name, *words, **options):
    return arena("league", name, "league", *words, **options)


def marks(*words):
    return {mark["name"]: mark for mark in json.loads(command("list", "--format", "json", *words).stdout)}


def standing(mark):
    return [mark[key] for key in ("rank", "rating", "low", "high", "matches", "rated_version", "source")]


def states():
    return [one["state"] for one in json.loads(command("competitions", "--format", "json").stdout)["competitions"]]


def upload(name, code):
    with open_league(Path("league")) as league, write("bot.py", code).open("rb") as file:
        return enqueue(league, upload_of(join(league, name)), file)


def interrupted_final(deals=30):
    command("close")
    with running_arena("league", "run", "league", "--all", "--deals", deals, "--jobs", 1) as process:
        wait_until(lambda: stored_matches("league/competitions/1"))
        process.send_signal(signal.SIGINT)
        assert "arena league run league --all" in process.communicate()[1]
    assert states() == ["playing"]


def built_script(name):
    (script,) = Path("league/versions").glob(f"*-{name}-v1/built/bot.py")
    return script


def test_a_final_stands_for_good_while_the_ladder_goes_on():
    command("run", "--all")
    assert states() == []  # In an open league that only starts the ladder over.
    assert {mark["source"] for mark in marks().values()} == {"ladder"}

    command("close")
    assert "These are the standings of final 1." in command("run", "--all", "--deals", 4).stdout
    final, before = shown("league"), marks()
    assert (final["competition"], final["matches"], final["complete"]) == (1, 24, True)
    assert json.loads(Path("league/leaderboard.json").read_text()) == final
    assert {(mark["source"], mark["matches"], mark["faults"]) for mark in before.values()} == {("final 1", 16, 0)}
    assert "league/competitions/1" in arena("export", "league").stderr

    command("run", "--pairing", "adaptive", "--matches", 10)
    assert shown("league") == final
    command("open")
    with open_league(Path("league")) as league:
        enter(league, "ann", bot("ann, second"))
        enter(league, "dee", bot("dee"), benchmark=True)
    command("withdraw", "bob")
    command("run")
    assert shown("league")["competition"] is None
    assert json.loads(arena("show", "league", "--format", "json", "--competition", 1).stdout) == final
    now = marks()
    assert [standing(now[name]) for name in before] == list(map(standing, before.values()))
    assert (now["ann"]["version"], now["dee"]["rank"], now["dee"]["left_out"]) == (2, None, "didn't enter")
    assert now["ann"]["rated_sha256"] == before["ann"]["sha256"] != now["ann"]["sha256"]
    assert marks("--competition", "ladder")["ann"]["rated_version"] == 2

    command("rename", "ann", "Anne")
    assert standing(marks()["Anne"]) == standing(before["ann"])
    assert {name for match in exported("league/competitions/1") for name in match["bots"]} == {"Anne", "bob", "cy"}
    assert "Final 1: The standings follow" in " ".join(verify("league"))

    command("backup", "backup.tar.gz")
    with tarfile.open("backup.tar.gz") as archive:
        archive.extractall("elsewhere", filter="tar")
    assert "Final 1: Replayed 24 matches" in " ".join(verify("elsewhere/league"))


def test_a_published_site_has_each_competition_and_verifies_whole():
    configure("deadline = 2001-05-31T17:00:00Z")
    command("run", "--all")
    command("run", "--pairing", "knockout")
    first = api.load("league").champion
    command("run", "--pairing", "knockout", "--top", 2)
    assert not stored_matches("league")  # The final seeded both.
    assert [len(api.load(f"league/competitions/{number}").bracket) for number in (2, 3)] == [2, 1]
    assert [marks("--competition", 2)[first][key] for key in ("knockout", "knockout_source")] == [
        "champion",
        "knockout 2",
    ]
    assert marks("--competition", 1)[first]["knockout"] is None
    assert sorted(str(mark["knockout"]) for mark in marks().values()) == ["None", "champion", "final"]

    arena("publish", "league", "--to", "site", "--replays", 4)
    assert len(list(Path("site").rglob("replays/[0-9]*.html"))) == 4
    assert "Final standings" in Path("site/index.html").read_text()
    assert "This is practice" in Path("site/ladder.html").read_text()
    assert "of 3" in Path("site/badges/ann.svg").read_text()
    assert shown("site") == shown("league")
    assert json.loads(arena("show", "site", "--competition", 2, "--format", "json").stdout)["champion"] == first
    assert not broken_links(Path("site"))
    said = " ".join(verify("site"))
    assert all(f"{title}: The standings follow" in said for title in ("Final 1", "Knockout 2", "Knockout 3"))
    assert verify("site/competitions/1")

    for name in ("leaderboard.json", "competitions/1/leaderboard.json"):
        honest = Path("site", name).read_text()
        write(f"site/{name}", honest.replace('"matches": 4', '"matches": 5', 1))
        with pytest.raises(Mismatch, match="matches should be 4"):
            verify("site")
        write(f"site/{name}", honest)
    shutil.rmtree("site/competitions/1")
    assert "Not checked: final 1" in " ".join(verify("site"))

    configure("deadline = 2099-05-31T17:00:00Z")  # That opens the league again.
    command("run")
    assert shown("league")["competition"] is None


def broken_links(site):
    pages = list(site.rglob("*.html"))
    links = {
        (page.parent / link).resolve()
        for page in pages
        for link in re.findall(r"""(?:href|src)=["']?([^"'#> ]+)""", page.read_text())
    }
    assert len(links) > len(pages) / 2
    return [link for link in links if not link.is_file()]


def test_a_final_that_cant_start_fails_for_good_with_its_reason():
    built_script("bob").rename("away.py")
    command("close")
    for flags in (["--dry-run"], []):
        said = command("run", "--all", *flags, status=2).stderr
        assert "bob no longer starts" in said
        assert "league withdraw" in said
    assert "failed" in (table := command("competitions").stdout)
    assert "bob no longer starts" in table
    assert "state is failed" in command("list", "--competition", 1, status=2).stderr
    command("withdraw", "bob")
    command("run", "--all")
    assert states() == ["failed", "finished"]
    assert marks()["ann"]["source"] == "final 2"


def test_no_part_of_a_final_is_a_mark_and_one_who_is_withdrawn_and_restored_plays_every_table():
    interrupted_final()
    assert {(mark["source"], mark["rank"]) for mark in marks().values()} == {("ladder", None)}
    assert "state is playing" in command("list", "--competition", 1, status=2).stderr
    assert "Final 1 is under way" in command("mark", status=2).stderr
    assert "arena league run league" in arena("resume", "league/competitions/1", status=2).stderr
    command("withdraw", "bob")
    before = stored_matches("league/competitions/1")
    with running_arena("resume", "league", "--jobs", 1) as process:
        wait_until(lambda: stored_matches("league/competitions/1") > before)
        process.send_signal(signal.SIGINT)
        process.wait(60)
    command("restore", "bob")
    command("run")
    assert [mark["matches"] for mark in marks().values()] == [120] * 3


def test_one_who_comes_back_with_a_new_version_keeps_its_place_in_the_final():
    interrupted_final(deals=20)
    command("withdraw", "bob")
    with open_league(Path("league")) as league:
        enter(league, "bob", bot("bob, second"), late=True)
    command("run")
    assert [marks()["bob"][key] for key in ("version", "rated_version", "matches")] == [2, 1, 80]


def test_a_bot_that_stops_starting_holds_a_final_up_until_it_is_withdrawn():
    interrupted_final()
    (script := built_script("cy")).rename("away.py")
    assert "withdraw it to go on without it" in command("run", status=2).stderr
    assert "cy no longer starts" in command("competitions").stdout
    command("withdraw", "cy")
    command("run")
    command("restore", "cy")
    assert {name: (mark["matches"], mark["faults"]) for name, mark in marks().items()} == {
        "ann": (60, 0),
        "bob": (60, 0),
        "cy": (0, 0),
    }
    assert marks()["cy"]["left_out"] == "withdrawn"
    Path("away.py").rename(script)
    assert verify("league")


def test_cancelling_one_leaves_the_others():
    interrupted_final()
    assert "Final 1 is cancelled" in command("run", "--cancel").stdout
    command("run", "--pairing", "knockout")
    champion = api.load("league").champion
    with running_arena("league", "run", "league", "--pairing", "knockout", "--deals", 10**6) as process:
        wait_until(lambda: stored_matches("league/competitions/3"))
        process.kill()
    command("run", "--cancel")
    assert states() == ["cancelled", "finished", "cancelled"]
    assert champion
    assert api.load("league").champion == champion
    assert verify("league")


def test_waiting_uploads_are_judged_first_and_nobody_enters_unadmitted():
    for name in ("dee", "dee's twin"):
        upload(name, bot(name))
    command("close")
    said = command("run", "--all", status=2).stderr
    assert "dee and dee's twin" in said
    assert "--admit" in said
    assert "Did you mean dee?" in command("run", "--all", "--admit", "de", status=2).stderr
    assert states() == []
    said = command("run", "--pairing", "knockout", "--admit", "dee").stderr
    assert "Left out, as not admitted: dee's twin." in said
    after = marks()
    assert [name for name, mark in after.items() if mark["knockout"]] == ["ann", "bob", "cy", "dee"]
    assert after["dee"]["matches"] >= 2  # It was rated before the seeding, and not by its twin.
    assert after["dee's twin"]["matches"] == 0
    assert "20 matches" in command("run", "--all", "--admit-all", "--dry-run").stdout
    assert not marks()["dee's twin"]["admitted"]


def test_a_disqualification_is_recorded_and_the_rest_are_ranked_without_its_matches():
    command("close")
    command("run", "--all", "--deals", 3)
    command("run", "--pairing", "knockout")
    winner = next(name for name, mark in marks().items() if mark["rank"] == 1)
    board = api.load("league")
    for _ in range(2):
        command("disqualify", winner, "--competition", 1)
    after = marks()
    assert (after[winner]["rank"], after[winner]["left_out"]) == (None, "disqualified")
    assert sorted(mark["matches"] for mark in after.values()) == [0, 6, 6]
    assert shown("league")["disqualified"] == [winner]
    assert " ".join(verify("league")).count(f"{winner} was disqualified from final 1") == 1
    command("disqualify", board.champion, "--competition", 2)
    assert [api.load("league").champion] == [name for name in board.bracket[-1].bots if name != board.champion]
    assert "no competition 3" in command("disqualify", winner, "--competition", 3, status=2).stderr


def test_a_kill_between_an_act_and_its_effects_is_made_good():
    command("close")
    command("run", "--all")
    with open_league(Path("league")) as league:
        league.change(lambda state: state.disqualify(1, "ann", [0]))
    assert (marks()["ann"]["rank"], shown("league")["disqualified"]) == (None, ["ann"])
    with open_league(Path("league")), Store.open(Path("league/competitions/1")) as final:
        assert final.snapshot().leaderboard().disqualified == ["ann"]
    assert verify("league")


def test_a_time_budget_plays_every_table_equally():
    command("close")
    assert "Raise it" in command("run", "--all", "--matches", 5, status=2).stderr
    assert states() == []
    assert "for about 1 second" in command("run", "--all", "--deals", 10**6, "--for", "1s", "--dry-run").stdout
    command("run", "--all", "--deals", 10**6, "--for", "1s")
    (matches,) = {mark["matches"] for mark in marks().values()}
    assert 4 <= matches < 10**6


@pytest.mark.parametrize("preset", ["duel", "three"])
def test_a_marking_gives_everyone_the_same_deals_against_each_benchmark(preset):
    configure(f"preset = '{preset}'")
    assert "needs a benchmark" in command("mark", status=2).stderr
    with open_league(Path("league")) as league:
        enter(league, "first", bot("first"), benchmark=True)
    command("mark", "--deals", 6)
    matches = exported("league/competitions/1")

    def met_by(name):
        own = (match for match in matches if name in match["bots"])
        return [(match["bots"].index(name), match["hands"][0]["dealt"]) for match in own]

    assert met_by("ann") == met_by("bob") == met_by("cy")
    assert len(matches) == 3 * len(met_by("ann")) == 3 * 6 * len(matches[0]["bots"])
    ann, bob, _, first = marks().values()
    assert (ann["score_first"], ann["result_first"], ann["source"]) == (
        0.5,
        "level",
        "ladder",
    )  # It plays as first does.
    own = [
        (match["ranks"].pop(match["bots"].index("bob")), match["ranks"]) for match in matches if "bob" in match["bots"]
    ]
    above = [(rank < other) + (rank == other) / 2 for rank, others in own for other in others]
    assert bob["low_first"] < bob["score_first"] == round(sum(above) / len(above), 4) < bob["high_first"]
    assert first["score_first"] is None
    assert "marked against" in command("disqualify", "first", "--competition", 1, status=2).stderr
    arena("publish", "league", "--to", "site", "--replays", 0)
    assert f"{bob['score_first']:.1%}" in Path("site/competitions/1/index.html").read_text()
    assert "Level with first" in Path("site/bots/ann.html").read_text()
    assert "result_first" in command("list", "--format", "csv").stdout
    assert verify("league")
