"""Budgets, adaptive rounds, knockouts and extensions, with real bots."""

import json
import signal
from collections import Counter
from pathlib import Path

import pytest

from arena import api
from arena.results.store import Store
from arena.results.verify import verify
from tests.support import arena, running_arena, stored_matches, wait_until, without_times, write

TINY = {"rules": {"target": 10}, "seed": "s"}
BOTS = ["heavy", "random", "tracker"]


def depths(folder):
    return Counter(frozenset(match["bots"]) for match in api.load(folder).matches())


def rounds(folder):
    with Store.open(Path(folder)) as store:
        return store.rounds()


def verifies(folder):
    return any("standings follow" in sentence for sentence in verify(Path(folder)))


@pytest.mark.parametrize(
    ("budget", "depth"), [({"matches": 170}, 56), ({"matches": 170, "deals": 12}, 24), ({"duration": "1s"}, None)]
)
def test_a_round_robin_with_a_budget_ends_with_every_table_equally_deep(budget, depth):
    assert api.run(BOTS, **TINY, **budget, out="out").complete
    (reached,) = set(depths("out").values())
    assert len(depths("out")) == 3
    assert reached == (depth or reached)
    assert verifies("out")
    assert len({round.seed for round in rounds("out")} - {"s"}) == len(rounds("out"))


def test_adaptive_play_repeats_for_any_jobs_and_after_a_kill():
    slow = write("slow.py", "import time\nfrom arena.sdk import run\nrun(lambda t: time.sleep(0.004) or t.moves[0])")
    whole = api.run([*BOTS, slow], **TINY, pairing="adaptive", matches=300, top=2, jobs=1)
    words = (
        "--seed",
        "s",
        "--rule",
        "target=10",
        "--pairing",
        "adaptive",
        "--matches",
        300,
        "--top",
        2,
        "--out",
        "out",
    )
    with running_arena("run", *BOTS, slow, *words, "--jobs", 3) as process:
        wait_until(lambda: stored_matches("out") > 40)
        process.send_signal(signal.SIGKILL)
    assert not api.load("out").complete
    assert "Commitment: " in arena("resume", "out").stderr
    assert without_times(list(api.load("out").matches())) == without_times(list(whole.matches()))
    assert whole.match_count == 300
    assert api.load("out").complete
    assert verifies("out")


def test_a_knockout_is_seeded_by_the_list_and_drawn():
    words = ("a=tracker", "b=heavy", "c=heavy", "unused=random", "--pairing", "knockout", "--top", 3, "--deals", 20)
    said = arena("run", *words, "--seed", "s", "--rule", "target=50", "--out", "out", "--anchor", "a=2000").stdout
    board = json.loads(Path("out/leaderboard.json").read_text())
    assert board["bracket"][0] == {"stage": 1, "bots": ["b", "c"], "wins": [20, 20], "winner": "b", "walkover": False}
    assert (board["champion"], board["standings"][0]["rating"], board["complete"]) == ("a", 2000, True)
    assert "Champion: a\n\na beat b " in said
    assert "└─ b beat c 20-20 on the tie-break" in said
    assert verifies("out")
    assert "can't be extended" in arena("extend", "out", "--deals", 1, status=2).stderr


def test_a_knockout_with_a_time_budget_ends_with_a_champion():
    assert api.run(BOTS, **TINY, pairing="knockout", duration="2s", out="out").champion in BOTS
    assert verifies("out")


def test_extending_adds_tables_at_the_same_depth_and_then_new_deals():
    api.run(BOTS[:2], **TINY, deals=3, out="out")
    assert "already in the tournament" in arena("extend", "out", "heavy", status=2).stderr
    arena("extend", "out", "tracker", "--deals", 2)
    assert list(depths("out").values()) == [10, 10, 10]
    assert verifies("out")
    assert len({repr(match["hands"][0]["dealt"]) for match in api.load("out").matches()}) == 15


@pytest.mark.parametrize("preset", ["three", "four"])
def test_a_comparison_seats_the_new_bot_among_copies_of_the_old(preset):
    result = api.compare("tracker", "random", preset=preset, elo1=50, **TINY)
    assert result.verdict == "better"
    assert result.wins["new"] > result.wins["old"]
    assert result.old == "random"
    assert [row.bot for row in result.standings if not row.bot.startswith("random")] == ["tracker"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"matches": 5}, "takes 6 matches"),
        ({"matches": 3, "pairing": "knockout"}, "needs --matches 4"),
        ({"top": 2}, "--top needs"),
        ({"pairing": "knockout", "preset": "three"}, "two sides"),
        ({"pairing": "adaptive", "gauntlet": "heavy"}, "choose a round robin's tables"),
        ({"anchor": "hevy=1500"}, "Did you mean heavy"),
        ({"anchor": "heavy"}, "as in heavy=1500"),
        ({"duration": "soon"}, "write a time"),
    ],
)
def test_what_cannot_be_played_is_refused(settings, complaint):
    with pytest.raises(api.ArenaError, match=complaint):
        api.run(BOTS, **settings, out="out")
    assert not Path("out").exists()


def test_an_empty_config_and_a_second_gauntlet_are_refused():
    assert "no settings" in arena("run", "--config", write("cup.toml", "# to do\n"), status=2).stderr
    assert "given 2 times" in arena("run", "--gauntlet", "heavy", "--gauntlet", "random", status=2).stderr
