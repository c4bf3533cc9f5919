"""A league's budgets, knockouts, cancelled rounds and withdrawals."""

import shutil
import signal
from pathlib import Path

import pytest

from arena import api
from arena.errors import InputError
from arena.league.everyday import EverydayPlay
from arena.league.folder import open_league
from arena.league.ladder import require_few_tables
from arena.play.pool import open_local_pool
from arena.progress import ignore
from arena.results.verify import verify
from tests.support import arena, exported, faults_of, running_arena, stored_matches, wait_until, write

SLOW = "import time\nfrom arena.sdk import run\nrun(lambda turn: time.sleep(0.03) or turn.moves[0])"


@pytest.fixture(scope="module")
def entered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entered")
    write(folder / "league/league.toml", "deals = 3\nsandbox = false\n[rules]\ntarget = 5")
    for source in (write(folder / "slow.py", SLOW), "heavy", "random"):
        arena("submit", source, "--league", folder / "league")
    return folder / "league"


@pytest.fixture(autouse=True)
def league(entered, in_an_empty_folder):
    shutil.copytree(entered, "league", symlinks=True)


def matches_by_bot():
    return {row.bot: row.matches for row in api.load("league").standings}


def run(*flags, **options):
    return arena("league", "run", "league", *flags, **options)


def test_a_budget_then_a_knockout_that_leaves_the_ratings_alone():
    assert "3 tables of 3 deals, 18 matches" in (estimate := run("--dry-run").stdout)
    assert "all its time" in estimate
    run("--matches", 13)
    before = api.load("league")
    assert matches_by_bot() == dict.fromkeys(["slow", "heavy", "random"], 8)
    assert before.complete
    assert "all its time" not in run("--dry-run", "--pairing", "knockout").stdout
    run("--pairing", "knockout", "--top", 2, "--deals", 2)
    after = api.load("league")
    assert after.standings == before.standings
    assert (after.match_count, api.load("league/competitions/1").match_count) == (12, 4)
    assert after.bracket[0].bots == [row.bot for row in before.standings[:2]]
    assert after.champion
    assert verify(Path("league"))


def test_an_unfinished_round_can_be_cancelled_and_a_withdrawal_skips_its_tables():
    with running_arena("league", "run", "league", "--deals", 100_000, "--jobs", 1) as process:
        wait_until(lambda: stored_matches("league"))
        process.send_signal(signal.SIGINT)
        process.wait(60)
    run("--cancel")
    assert matches_by_bot() == {}
    assert "cancelled" in " ".join(verify(Path("league")))
    assert "no unfinished round" in run("--cancel", status=2).stderr
    before = stored_matches("league")
    with running_arena("league", "run", "league", "--deals", 300, "--jobs", 1) as process:
        wait_until(lambda: stored_matches("league") > before)
        arena("league", "withdraw", "league", "slow")
        assert process.wait(120) == 0
    assert matches_by_bot() == {"heavy": 600, "random": 600}
    assert stored_matches("league") < before + 1800
    assert api.load("league").complete
    assert verify(Path("league"))


def test_withdrawing_the_anchor_is_reported():
    run("--anchor", "random=500", "--matches", 6)
    assert "anchored on random at 500" in " ".join(verify(Path("league")))
    assert "It was the anchor" in arena("league", "withdraw", "league", "random").stdout
    assert "random, isn't in the standings" in " ".join(verify(Path("league")))


def test_a_walkover_is_not_called_a_tie_break():
    arena("league", "withdraw", "league", "random")
    with running_arena("league", "run", "league", "--pairing", "knockout", "--deals", 100_000) as process:
        wait_until(lambda: stored_matches("league/competitions/1"))
        process.send_signal(signal.SIGINT)
        process.wait(60)
    arena("league", "withdraw", "league", "heavy")
    said = run("--pairing", "adaptive")
    assert "by withdrawal" in said.stdout
    assert "needs another run" in said.stderr
    assert api.load("league").champion == "slow"


def test_starting_over_stops_before_play_if_an_entrant_no_longer_starts():
    for script in Path("league/versions").glob("*/*/slow.py"):
        script.unlink()
    said = run("--all", status=2).stderr
    assert "slow" in said
    assert "league withdraw" in said
    assert not stored_matches("league")


async def test_everyday_rounds_rate_everyone_and_verify():
    async with open_local_pool(2) as pool:
        with open_league(Path("league")) as league:
            assert await EverydayPlay(pool, ignore).play(league, dict.fromkeys(league.current(), 6))
    assert len(matches_by_bot()) == 3
    assert min(matches_by_bot().values()) >= 6
    assert verify(Path("league"))


def test_a_bot_that_stops_starting_in_mid_round_sits_the_rest_out():
    with running_arena("league", "run", "league", "--deals", 100, "--jobs", 1) as process:
        wait_until(lambda: stored_matches("league"))
        process.send_signal(signal.SIGINT)
        process.wait(60)
    (script,) = Path("league/versions").glob("*/built/slow.py")
    script.rename("away.py")
    assert "slow is broken" in run().stderr
    assert not faults_of(exported("league"))
    assert matches_by_bot()["random"] == 200
    assert "doesn't start" in arena("league", "list", "league").stdout
    Path("away.py").rename(script)
    assert verify(Path("league"))


def test_a_round_robin_of_too_many_tables_is_refused():
    with pytest.raises(InputError, match=r"64,684,950 tables.*--pairing adaptive"):
        require_few_tables(200, 4)


def test_a_dry_run_is_the_real_plan_and_stores_nothing():
    run()
    assert "Every table has been played" in run("--dry-run").stdout
    flags, before = ("--deals", 5, "--matches", 100), Path("league/results.db").read_bytes()
    planned = run(*flags, "--dry-run").stdout
    assert Path("league/results.db").read_bytes() == before
    run(*flags)
    assert f"{stored_matches('league') - 18} matches" in planned

    write("league/league.toml", "sandbox = false\n[rules]\ntarget = 6")
    assert run("--dry-run", status=2).stderr == run(status=2).stderr
    assert "target was 5" in run("--dry-run", status=2).stderr


def test_an_anchor_follows_its_bot_through_a_rename():
    write("league/league.toml", "anchor = 'heavy=1000'  # why\n" + Path("league/league.toml").read_text())
    arena("league", "rename", "league", "heavy", "Heavy II")
    run()
    assert {row.bot: row.rating for row in api.load("league").standings}["Heavy II"] == 1000
    assert "# why" in Path("league/league.toml").read_text()


def test_a_stored_version_can_be_submitted():
    (stored,) = Path("league/versions").glob("*-heavy-v1")
    arena("submit", stored, "--league", "league", "--name", "again")
    with open_league(Path("league")) as league:
        hashes = {entry.name: entry.sha256 for entry in league.store.entries()}
    assert hashes["again"] == hashes["heavy"]
