"""What the pages say, for every kind of event and entrant."""

import html
import re
import subprocess
import sys
import tarfile
import tomllib
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import pytest

from arena.competitions.comparison import Question, put_result
from arena.competitions.sequential_test import ComparisonResult
from arena.results.formatting import WIDTH
from arena.results.short_names import short_names
from arena.results.store import Store
from arena.web.site.charts import MOST_POINTS
from arena.web.site.public_results import PublicResults
from arena.web.site.site import Site
from arena.web.site.templating import environment
from tests.simulation import Character, field_of, league, make_store, plan_round, play_matches, publish, tournament
from tests.support import ROOT, arena
from tests.web.site.contests import QUICK, knockout, long_names, review, short_rounds


def served(folder, *addresses):
    with Store.open(Path(folder)) as store:
        site = Site(PublicResults(store), environment())
        return [(site.render(address) or b"404").decode() for address in addresses]


def words(folder, *addresses):
    """As a reader sees each page."""
    pages = (re.sub(r"</?(b|bdi|a|span)\b[^>]*>", "", page) for page in served(folder, *addresses))
    return [" ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split()) for page in pages]


def change_entry(folder, number, **changes):
    with Store.open(folder, writing=True) as store:
        store.put_entry(number, replace(store.entries()[number], **changes))


def broken(name, **details):
    return Character(name, fails="start", failure_rate=1, **details)


def test_one_sentence_says_who_won_and_whether_that_is_settled():
    clear = tournament("clear", [Character("sound"), broken("unsound")], QUICK, deals=20)
    front, loser = words(clear, "index.html", "bots/unsound.html")
    assert "Finished Tournament" in front
    assert "sound won, and its lead is settled" in front
    assert "+0.0" not in front + loser
    assert "is “benched”: it isn't started there again" in front
    close = tournament("close", [Character("sound"), broken("unsound")], QUICK, deals=2, unplayed={3})
    assert "sound leads, but its lead isn't settled: unsound could be as strong." in words(close, "index.html")[0]


def test_benchmarks_and_unrated_entrants_get_no_rank_or_medal():
    folder = tournament("out", [Character("house"), broken("b"), Character("idle")], QUICK, 1, unplayed=range(2, 6))
    change_entry(folder, 0, benchmark=True)
    assert re.findall(r'class="medal m(\d)', served(folder, "index.html")[0]) == ["1"]
    front, page, *badges = words(
        folder, "index.html", "bots/idle.html", *(f"badges/{n}.svg" for n in ("idle", "house", "b"))
    )
    assert "B house Benchmark" in front
    assert "– idle Not yet rated" in front
    assert "Not yet rated" in page
    assert "1500" not in page + badges[0]
    assert [re.search(r"Cup: (Not yet rated|Benchmark|\w+ of \d)", badge)[1] for badge in badges] == [
        "Not yet rated",
        "Benchmark",
        "1st of 1",
    ]


def test_a_comparison_has_its_verdict():
    folder = tournament("out", [Character("new"), Character("old")], QUICK, kind="comparison")
    result = ComparisonResult("better", "bound", 1, 3.0, 40.0, 5.0, 75.0, 0.99, 0, 10, {"new": 2, "old": 0}, {})
    with Store.open(folder, writing=True) as store:
        store.database.put("comparison", Question(0, 10), id=1)
        before = PublicResults(store)
        assert before.has_match(3)
        put_result(store, result)
        assert Site(PublicResults(store, before), environment()).render("replays/3.html") is None
    front = words(folder, "index.html")[0]
    assert "Finished Comparison" in front
    assert "Better: new is stronger than old." in front
    assert "+40.0 Elo" in front


def test_a_leagues_labels_are_true():
    field = [broken("ann", version=1), Character("bob", version=1), Character("ann", version=2)]
    first = plan_round((0, 1), QUICK, 1)
    rounds = [first, replace(first, number=2, first_deal=1, field=(2, 1), afresh=False, seed="two")]
    front, ann = words(make_store("open", field, QUICK, rounds, "league"), "index.html", "bots/ann.html")
    assert "After round 2" in front
    assert "2 more, which don't count because they were played by other versions." in front
    assert "None in the matches that count. It or an earlier version forfeited 2 matches" in ann
    assert "Round 2" in ann
    rounds.append(replace(rounds[1], number=3, first_deal=2, afresh=True, seed="three"))
    front = words(make_store("final", field, QUICK, rounds, "league"), "index.html")[0]
    assert "After round 3" in front  # Starting over isn't a final.
    assert " won" not in front.partition("Standings The dot")[0]
    assert "played before the standings started over." in front
    rounds[2] = replace(rounds[2], cancelled=True)
    front, replay = words(make_store("dropped", field, QUICK, rounds, "league"), "index.html", "replays/4.html")
    assert "After round 2" in front
    assert "Round 3 was cancelled." in front
    assert "in a cancelled round" in front
    assert "Round 3, cancelled" in replay
    assert "doesn't count" in replay


def test_addresses_outlast_another_order_a_rename_and_a_withdrawal():
    names = ["多米诺", "домино"]
    links = []
    for folder, order in [("one", names), ("two", names[::-1])]:
        front = served(tournament(folder, list(map(Character, order)), QUICK, 1), "index.html")[0]
        links.append({name: link for link, name in re.findall(r'href="(bots/[^"#]+)">([^<]+)', front)})
        assert all(name in served(folder, links[-1][name])[0] for name in names)
    assert links[0] == links[1]
    assert len(set(links[0].values())) == 2

    folder = league("league", deals=1)
    with Store.open(folder, writing=True) as store:
        bob = store.entries()[1]
        store.put_entry(1, replace(bob, name="robert", former_names=("bob",)))
        store.put_entry(5, replace(Character("shy", version=1).entry(), withdrawn=True))
    change_entry(folder, 2, withdrawn=True)
    old, new, gone, shy, front = words(
        folder, "badges/bob.svg", "badges/robert.svg", "badges/cy.svg", "bots/shy.html", "index.html"
    )
    assert old == "404"
    assert "robert" in new
    assert "Withdrawn" in gone
    assert shy == "404"
    assert "Withdrawn: cy." in front
    assert "shy" not in front


def test_long_names_can_be_told_apart():
    names = [bot.name for bot in long_names(40)] + ["x" * 30 + middle + "y" * 30 for middle in ("a", "b", "ab", "")]
    short = short_names(names)
    assert len(set(short.values())) == len(names)
    assert all(len(short[name]) <= WIDTH for name in names[:40])
    assert short["University of Somewhere Robotics Club 8"] == "University…Club 8"


def test_every_pair_has_a_replay_before_any_has_two_and_the_organiser_can_add_one():
    folder = tournament("out", field_of(6), QUICK, deals=3)

    def replayed_tables():
        return sorted(int(path.stem) // 6 for path in Path("site").glob("replays/[0-9]*.html"))

    publish(folder, "site", 15)
    assert replayed_tables() == list(range(15))
    assert all(
        'a class="match' in Path(f"site/pairs/{a}-{b}.html").read_text() for a, b in combinations(range(1, 7), 2)
    )
    warning = arena("publish", folder, "--to", "site", "--replays", 12).stderr
    assert len(set(replayed_tables())) == 12
    assert "3 pairs of bots have no replay. --replays 15" in warning
    arena("publish", folder, "--to", "site", "--replays", 0, "--match", 7, "--match", 89)
    assert replayed_tables() == [1, 14]
    assert Path("site/replays/7.html").exists()


def test_a_chosen_match_must_be_public():
    folder = tournament("out", field_of(2), QUICK, unplayed={3})
    assert "stays secret" in arena("publish", folder, "--to", "site", "--match", 2, status=2).stderr


def test_a_pairs_matches_are_paged_and_other_addresses_have_nothing():
    folder = tournament("out", field_of(2), QUICK, deals=30, unplayed={59})
    pages = served(folder, "pairs/1-2.html", "pairs/1-2_2.html")
    assert [int(n) for page in pages for n in re.findall(r"replays/(\d+)\.html", page)] == list(range(58))
    wrong = ["pairs/1-2_3", "pairs/2-1", "pairs/1-1", "pairs/1", "replays/58", "replays/07", "replays/" + "9" * 5000]
    assert set(served(folder, *(f"{stem}.html" for stem in [*wrong, "bracket", "ties/1-1", "../index", "base"]))) == {
        "404"
    }


def test_a_live_site_equals_one_read_afresh_whenever_it_is_refreshed():
    field = [replace(bot, version=1) for bot in field_of(4)]
    folder = make_store("out", field, QUICK, [], "league")
    with Store.open(folder, writing=True) as store:
        live, templates = PublicResults(store), environment()
        for round in short_rounds(range(4), 70):
            round = store.begin_round(replace(round, afresh=round.number in (1, 51)))
            for match in reversed(round.matches):
                store.matches.add(play_matches(field, QUICK, round, [match]))
                if round.number % 17 < 2:
                    assert store.snapshot(whole_deals=True) is not live.snapshot
                    live = PublicResults(store, live)
                    assert store.snapshot(whole_deals=True) is live.snapshot
                    addresses = ("index.html", "leaderboard.json", "schedule.json", "bots/bot-1.html")
                    assert [Site(live, templates).render(at).decode() for at in addresses] == served(folder, *addresses)


def test_a_thousand_rounds_make_pages_as_small_as_three_do():
    field = [replace(bot, version=1) for bot in field_of(3)]
    rules, addresses = replace(QUICK, hand_size=2, target=1), ("index.html", "bots/bot-1.html")
    few = served(make_store("few", field, rules, short_rounds(range(3), 3, rules), "league"), *addresses)
    folder = make_store("many", field, rules, [], "league")
    with Store.open(folder, writing=True) as store, store.database.transaction():
        for round in short_rounds(range(3), 1000, rules):
            store.database.put("rounds", round)
            store.matches.add(play_matches(field, rules, round, round.matches))
    many = served(folder, *addresses)
    assert len(many[0]) < len(few[0]) + 2000
    assert len(many[1]) < len(few[1]) + 12_000
    points = re.findall(r"<title>Round (\d+): (\d+)", many[1])
    assert MOST_POINTS / 2 < len(points) <= MOST_POINTS + 1
    assert points[-1][0] == "1000"
    assert "Rounds 1 to 1000" in many[1]
    assert "Adaptive rounds" in many[0]
    with Store.open(folder) as store:
        then = PublicResults(store).snapshot.after(int(points[5][0])).leaderboard()
    assert next(row.rating for row in then.standings if row.bot == "bot-1") == pytest.approx(int(points[5][1]), abs=0.6)


def test_an_unfinished_knockout_has_no_winner_and_a_tie_is_decided_when_it_is_out_of_reach():
    folder = knockout("out", [Character("a"), Character("b"), broken("c")], deals=3, stages=1)
    bracket, tie = words(folder, "bracket.html", "ties/1-2.html")
    assert "no winner yet" in bracket
    assert "Bye" in bracket
    assert re.search(r"Final Seed 1 a Seed 2 b$", bracket.split(" Played")[0])
    assert "b wins 6–0." in tie
    assert "The deciding match Match 3 " in tie


def test_a_coach_without_values_gives_disagreements_and_no_graph():
    folder = tournament("out", field_of(2), deals=1)
    review(folder, 1, seat=1, values=False)
    page = words(folder, "replays/1.html")[0]
    assert "1 disagreement" in page
    assert "<b>coach would play" in page
    assert "Chance of winning" not in page


def test_a_site_can_be_verified_with_the_source_that_it_carries():
    publish(tournament("out", field_of(2), QUICK), "site", 0)
    with tarfile.open("site/domino-arena.tar.gz") as archive:
        for member in archive:
            Path(member.name).parent.mkdir(parents=True, exist_ok=True)
            Path(member.name).write_bytes(archive.extractfile(member).read())
    carried, own = (
        tomllib.loads((top / "pyproject.toml").read_text())["project"] for top in (Path("domino-arena"), ROOT)
    )
    assert carried["scripts"] == own["scripts"]
    assert any(need.startswith("numpy") for need in carried["dependencies"])
    script = "import arena.cli; print(arena.cli.__file__); arena.cli.main()"
    command = [sys.executable, "-c", script, "verify", "../site"]
    said = subprocess.run(command, cwd="domino-arena", capture_output=True, text=True, check=True).stdout
    assert str(Path("domino-arena").resolve()) in said
    assert "4 matches" in said
