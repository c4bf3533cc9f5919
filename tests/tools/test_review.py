import json
import shutil
import sys
from pathlib import Path

import pytest

from arena.dominoes import Rules
from arena.dominoes.transcript import decisions
from arena.results.export import exported_matches
from arena.results.readers import open_results
from arena.results.reviews import ReviewedMove, SeatReview, read_review, reviewed_matches, save_review
from arena.results.store import Store
from arena.tools.review import read_values, sample_matches
from tests import simulation
from tests.simulation import Character
from tests.support import arena, faulty_bot, write

PLAYERS = [Character("ann", 0.5), Character("bob", 1.0)]
# Its values are the pips that a move sheds, and it writes down all that each of its processes is shown.
PIPS_COACH = """import json, os
from arena.sdk import run
def choose(turn):
    with open(f"seen-{os.getpid()}.jsonl", "a") as file:
        print(json.dumps([turn.seat, turn.hand, turn.events]), file=file)
    return turn.moves[0], "", [sum(move) / 12 for move in turn.moves]
run(choose)
"""


def matches_in(folder):
    with Store.open(Path(folder)) as store:
        return list(exported_matches(store))


def test_losses_are_exact_and_the_coach_sees_only_that_seats_turns():
    folder = simulation.tournament("out", PLAYERS, Rules(4, True, hand_size=5, game="draw", target=40))
    before, matches = (folder / "results.db").read_bytes(), matches_in(folder)
    coach = write("coach/pips.py", PIPS_COACH)
    report = json.loads(arena("review", folder, "ann", "--coach", coach, "--format", "json").stdout)

    asked = [(m.match, d) for m in matches for d in decisions(m) if m.bots[d.turn.seat] == "ann"]
    losses = {(n, d.hand + 1, d.event + 1): (max(map(sum, d.turn.moves)) - sum(d.move)) / 12 for n, d in asked}
    assert (report["decisions"], report["noise"]) == (len(asked), 0)
    assert report["mean_loss"] == pytest.approx(sum(losses.values()) / len(asked), abs=1e-5)
    assert sum(report["situations"][name]["decisions"] for name in ("lead", "early", "late")) == len(asked)
    costliest = pytest.approx(sorted(losses.values(), reverse=True)[:10], abs=1e-5)
    assert [losses[bad["match"], bad["hand"], bad["move"]] for bad in report["worst"]] == costliest
    assert [bad["loss"] for bad in report["worst"]] == costliest

    match_of = {json.dumps([d.turn.seat, d.turn.hand, d.turn.events]): number for number, d in asked}
    processes = [path.read_text().splitlines() for path in Path("coach").glob("seen-*")]
    assert {line for lines in processes for line in lines} == set(match_of)
    for lines in processes:  # None sat in two seats of one deal.
        seats = {(match_of[line] // 2, json.loads(line)[0]) for line in lines}
        assert len(seats) == len(dict(seats))

    assert (folder / "results.db").read_bytes() == before
    assert reviewed_matches(folder) == {0, 1, 2, 3}
    assert sum(len(seat.moves) for match in matches for seat in read_review(folder, match)) == len(asked)


def test_with_no_cargo_tracker_gives_disagreements_even_from_an_export(monkeypatch):
    write("games.jsonl", arena("export", simulation.tournament("out", PLAYERS, Rules(target=30))).stdout)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    done = arena("review", "games.jsonl", "bob", "--matches", 3)
    assert "solver needs cargo" in done.stderr
    assert "decisions in 3 matches" in done.stdout
    assert "tracker disagrees with" in done.stdout
    assert "tracker would play" in done.stdout
    assert "┌─┬─┐" in done.stdout
    assert "to win" not in done.stdout


def test_a_coach_that_faults_is_named_and_nothing_is_saved():
    folder = simulation.tournament("out", PLAYERS, deals=1)
    said = arena("review", folder, "ann", "--coach", faulty_bot("illegal"), "--jobs", 1, status=2).stderr
    assert "The coach, illegal, faulted in match 0, hand 1, move " in said
    assert "(illegal). It played" in said
    assert not reviewed_matches(folder)


@pytest.mark.parametrize(
    "values", [None, 0.5, b"ab", (0.5,), (0.5, 1.1), (-0.1, 0), (True, 0), (float("nan"), 0), (b"1", 0), (0, 0, 0)]
)
def test_bad_values_are_passed_over(values):
    moves = ((6, 1), (3, 2))
    assert read_values({b"values": values}, moves) is None
    assert read_values({b"values": (1, 0.25)}, moves) == {(6, 1): 1.0, (3, 2): 0.25}


def test_the_sample_is_spread_over_the_latest_version():
    folder = simulation.league("league")
    simulation.publish(folder, "site", 0)
    for place in (folder, Path("site")):
        with open_results(place) as results:
            sample = sample_matches(results, "ann", 3)
        assert {match.versions[match.bots.index("ann")] for match in sample} == {2}
        assert {name for match in sample for name in match.bots} == {"ann", "bob", "cy", "dee"}


def test_a_review_of_another_match_or_a_damaged_one_counts_as_none():
    folder = simulation.tournament("out", PLAYERS)
    first, second, third, _ = matches_in(folder)
    review = SeatReview(1, "coach", [ReviewedMove(0, 1, (6, 1), (3, 2), 0.4, 0.1)])
    save_review(folder, first, review)
    shutil.copy(folder / "reviews/0-1.json", folder / "reviews/2-1.json")
    write(folder / "reviews/1-0.json", '{"format": 1, "rev')
    assert [read_review(folder, match) for match in (first, second, third)] == [[review], [], []]


def test_the_matches_to_review_can_be_named():
    folder = simulation.tournament("out", [*PLAYERS, Character("cy")], Rules(target=20), deals=1)
    own, other = ([m.match for m in matches_in(folder) if ("ann" in m.bots) == wanted] for wanted in (True, False))
    words = "review", folder, "ann", "--coach", "heavy", "--match"
    assert f"ann didn't play in match {other[0]}" in arena(*words, other[0], status=2).stderr
    assert "not both" in arena(*words, own[0], "--matches", 2, status=2).stderr
    arena(*words, own[-1], "--match", own[1], "--match", own[1])
    assert reviewed_matches(folder) == {own[1], own[-1]}
