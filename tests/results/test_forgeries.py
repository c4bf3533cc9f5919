"""Sites that were changed with care: in each, the counts and the leaderboard agree with the change."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.dominoes.exported import Mismatch
from arena.errors import InputError
from arena.results.rounds import all_tables
from arena.results.sampling import sample_tables
from arena.results.store import Store
from arena.results.verify import verify
from tests.results.sites import as_first_release, forge, renumber, write_site
from tests.simulation import Character, field_of, league, make_store, plan_round, play_matches, tournament

SHORT = Rules(target=10)


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    place = tmp_path_factory.mktemp("honest")
    return write_site(league(place / "league", deals=2), place / "site")


@pytest.fixture
def site(honest):
    return Path(shutil.copytree(honest, "site"))


def said(place):
    return "\n".join(verify(Path(place)))


def delete_wins(schedule, matches):
    won = {
        m["deal"] for m in matches if m["round"] == 1 and "cy" in m["bots"] and m["ranks"][m["bots"].index("cy")] == 1
    }
    matches[:] = [match for match in matches if match["deal"] not in won]
    schedule["rounds"][0]["seed"] = None


def drop_table(schedule, matches):
    del schedule["rounds"][2]["tables"][1], matches[24:28]
    renumber(schedule, matches)


def drop_last_table(schedule, matches):
    del schedule["rounds"][0]["tables"][2], matches[8:12]
    renumber(schedule, matches)


def drop_round(schedule, matches):
    del schedule["rounds"][1], matches[12:20]


def drop_round_and_renumber(schedule, matches):
    drop_round(schedule, matches)
    renumber(schedule, matches)


def start_over(schedule, matches):
    schedule["rounds"][2]["afresh"] = True


def unrate(schedule, matches):
    schedule["rounds"][1]["rated"] = False


def slow_a_move(schedule, matches):
    next(event for event in matches[5]["hands"][0]["events"] if "ms" in event)["ms"] = 3100.0


def change_limits_of_a_deal(schedule, matches):
    for match in matches[:2]:
        match["limits"]["bank_ms"] += 1


def change_seeds_of_a_deal(schedule, matches):
    for match in matches[:2]:
        match["seeds"][0] += 1


def hide_one_seating(schedule, matches):
    schedule["rounds"][2]["seed"] = None
    matches.pop()


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (delete_wins, r"Match \d+ is missing"),
        (drop_table, "Round 3 doesn't (fit its commitment|have the tables)"),
        (drop_last_table, "Round 1 doesn't (fit its commitment|have the tables)"),
        (drop_round, "Round 2 is missing"),
        (drop_round_and_renumber, "Round 2 doesn't (fit its commitment|have the tables)"),
        (start_over, "Round 3 doesn't (fit its commitment|have the tables)"),
        (unrate, "Round 2 (doesn't fit its|lacks a) commitment"),
        (slow_a_move, "Match 5, hand 1: seat . ran out of time"),
        (change_limits_of_a_deal, "Match 0 has other limits"),
        (change_seeds_of_a_deal, "Match 0: its bots' seeds"),
        (hide_one_seating, "Another match of match 30's deal is missing"),
    ],
)
def test_it_is_caught_with_or_without_commitments(site, change, complaint, released):
    if released:
        forge(site, as_first_release, method=1)
        assert "for want of a commitment" in said(site)
        assert "rating method 1" in said(site)
    forge(site, change, method=1 if released else 2)
    with pytest.raises(Mismatch, match=complaint):
        verify(site)


def shorten_first_round(schedule, matches):
    schedule["rounds"][0] |= {"deals": 1, "planned_deals": 2}
    matches[:12] = [match for match in matches[:12] if match["deal"] % 2 == 0]
    renumber(schedule, matches)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (shorten_first_round, "Round 2 doesn't fit"),
        (lambda schedule, _: schedule["rounds"][0].update(cancelled=True), "Round 2 doesn't fit"),
        (lambda schedule, _: schedule["rounds"][1].update(withdrawn=[2]), "Round 3 doesn't fit"),
        (lambda schedule, _: schedule["rounds"][0].update(sandbox=True), "Round 1 doesn't fit"),
        (lambda schedule, _: schedule["bots"][4].update(sha256="0" * 64), "Round 3 doesn't fit"),
        (lambda schedule, _: schedule["bots"][4].update(id=1), "ids that are repeated"),
        (lambda schedule, _: schedule["rounds"][2].update(commitment=""), "Round 3 lacks a commitment"),
    ],
)
def test_commitments_bind_every_round_as_it_ended(site, change, complaint):
    forge(site, change)
    with pytest.raises(Mismatch, match=complaint):
        verify(site)


def test_the_commitment_is_as_the_docs_give_it(honest):
    schedule, before = json.loads((honest / "schedule.json").read_text()), None
    copied = "number seed_sha256 tables first_deal pairing stage afresh rated sandbox shared_deals"
    for listed in schedule["rounds"]:
        facts = {key: listed[key] for key in copied.split()} | {"before": before}
        defaults = {"tiles": "double-six", "score": "others", "block": "side", "capicua": 0}
        facts["rules"] = dict(schedule["rules"].items() - defaults.items())
        facts["limits"] = [listed["limits"][key] for key in ("move_ms", "bank_ms", "start_ms", "memory_mb")]
        facts["field"] = [[schedule["bots"][at]["id"], schedule["bots"][at]["sha256"]] for at in listed["field"]]
        facts["deals"] = listed["planned_deals"] or listed["deals"]
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        assert digest == listed["commitment"]
        before = [digest, listed["deals"], listed["cancelled"], []]
    assert digest in said(honest)


def test_new_rounds_bind_those_of_the_first_release(site):
    forge(site, lambda schedule, _: [listed.update(commitment="") for listed in schedule["rounds"][:2]])
    assert "The commitments hold" in said(site)
    forge(site, lambda schedule, _: schedule["rounds"][0].update(sandbox=True))
    with pytest.raises(Mismatch, match="Round 3 doesn't fit"):
        verify(site)


@pytest.mark.parametrize(
    ("change", "word"),
    [
        (lambda schedule, _: schedule["bots"][2].update(withdrawn=True), "Withdrawn, and so not in the standings: cy."),
        (lambda schedule, _: schedule["bots"][2].update(benchmark=True), "Benchmarks, which take no rank: cy."),
        (lambda schedule, _: schedule["bots"][0].update(restored=True), "an earlier version: ann to version 1."),
        (lambda schedule, _: schedule["rounds"][2].update(cancelled=True), "Round 3 was cancelled after 12 of its 12"),
        (
            lambda schedule, _: schedule["rounds"][2].update(withdrawn=[4]),
            "dee was withdrawn or sat out during round 3",
        ),
        (lambda schedule, _: schedule.update(more_to_come=True), "More rounds are to come."),
        (lambda schedule, _: schedule.update(anchor={"bot": "cy", "rating": 9}), "anchored on cy at 9."),
    ],
)
def test_what_an_organiser_may_do_is_listed(site, change, word):
    assert word not in said(site)
    forge(site, change)
    assert word in said(site)


@pytest.mark.parametrize(
    "tables",
    [all_tables(5, 2), all_tables(5, 2, gauntlet=3), sample_tables(5, 2, 7)],
    ids=["all", "gauntlet", "sample"],
)
def test_a_released_tournament_must_keep_its_tables(tables):
    site = write_site(make_store("out", field_of(5), SHORT, [plan_round(range(5), SHORT, 1, tables=tuple(tables))]))
    forge(site, as_first_release, method=1)
    assert f"{len(tables)} of 10 possible tables" in said(site)
    assert ("--max-tables" in said(site)) == (len(tables) < 10)

    def drop_first_table(schedule, matches):
        del schedule["rounds"][0]["tables"][0], matches[:2]
        renumber(schedule, matches)

    forge(site, drop_first_table, method=1)
    with pytest.raises(Mismatch, match="doesn't have the tables that were due"):
        verify(site)


def test_new_results_cannot_be_rated_by_the_old_method():
    crasher = Character("crasher", fails="start", failure_rate=1)
    site = write_site(tournament("out", [*field_of(2), crasher], SHORT, deals=7))

    def bench(schedule, matches):
        for match in matches:
            for fault in match["faults"] if match["deal"] % 7 >= 5 else ():
                fault["kind"] = "benched"

    forge(site, bench, method=1)
    with pytest.raises(Mismatch, match="rated by method 1"):
        verify(site)
    forge(site, as_first_release, method=1)
    assert "Today's method gives other ratings" in said(site)
    (site / "leaderboard.json").write_text('{"rating_method": 3}')
    with pytest.raises(InputError, match=r"rating method 3.*Upgrade"):
        verify(site)


def test_a_knockout_must_follow_from_its_results():
    def knockout(folder, *stages):
        rounds = [
            plan_round(range(3), SHORT, 2, tables=(table,), pairing="knockout", stage=n, number=n, first_deal=2 * n - 2)
            for n, table in enumerate(stages, 1)
        ]
        return write_site(make_store(folder, field_of(3), SHORT, rounds), f"{folder}-site")

    winner = json.loads((knockout("first", (1, 2)) / "leaderboard.json").read_text())["bracket"][0]["winner"]
    place = int(winner[-1])
    assert "has 2 of its 2 stages" in said(knockout("honest", (1, 2), (0, place)))
    with pytest.raises(Mismatch, match="Round 2 isn't the stage"):
        verify(knockout("loser", (1, 2), (0, 3 - place)))
    with pytest.raises(Mismatch, match="Round 1 isn't the stage"):
        verify(knockout("no-bye", (0, 1)))
    claim = json.loads(Path("honest-site/leaderboard.json").read_text())
    del claim["champion"]
    Path("honest-site/leaderboard.json").write_text(json.dumps(claim))
    with pytest.raises(Mismatch, match="champion should be"):
        verify(Path("honest-site"))


def test_an_entrant_withdrawn_before_any_round_is_not_published():
    characters = [Character(name, version=1) for name in ("ann", "rude name", "bob")]
    folder = make_store("out", characters, SHORT, [plan_round((0, 2), SHORT, 1)], kind="league")
    with Store.open(folder, writing=True) as store:
        store.put_entry(1, replace(store.entries()[1], withdrawn=True))
        store.add_act("withdraw", "rude name", "rude name was withdrawn.")
        store.add_act("close", None, "Submissions were closed.")
    site = write_site(folder)
    assert "rude" not in (site / "schedule.json").read_text()
    assert "Submissions were closed." in said(site)
    assert "The commitments hold" in said(site)
    assert "rude name was withdrawn." in said(folder)


def test_a_thousand_rounds_get_a_short_report():
    rules = Rules(target=1)
    round = plan_round(range(2), rules, 1, pairing="adaptive", afresh=False)
    with Store.open(make_store("out", field_of(2), rules, [], kind="league"), writing=True) as store:
        rounds = [replace(round, number=n + 1, first_deal=n, cancelled=n == 500) for n in range(1000)]
        for each in rounds:
            store.begin_round(each)
            store.matches.add(play_matches(field_of(2), rules, each, each.matches))
    report = verify(write_site("out"))
    assert len(report) < 15
    assert "Rounds 1 to 999 have all that was due" in report[1]
    assert any("Round 501 was cancelled" in sentence for sentence in report)
