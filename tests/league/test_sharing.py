"""Workers' time and disk are shared among the entrants."""

import io
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import trio

from arena.errors import ArenaError
from arena.files import disk_used
from arena.league.acts import restore, withdraw
from arena.league.disk import OverShare
from arena.league.entrants import broken_bots, get_entrant
from arena.league.everyday import EverydayPlay
from arena.league.folder import open_league
from arena.league.judging import submit_as_organiser
from arena.league.sharing import TimeShares
from arena.league.uploads import enqueue
from arena.play.pool import open_local_pool
from arena.progress import ignore
from arena.results.verify import verify
from tests.league.classroom import (
    acts,
    bot,
    by_the_organiser,
    configure,
    enter,
    marks,
    new_league,
    on_pool,
    play_round,
    upload_of,
    zipped,
)
from tests.support import FIRST_MOVE_BOT, needs, wait_until, write

NAMES = dict(enumerate(["ann", "bob", "cy", "slow"]))


def timed_shares(workers=2):
    shares = TimeShares()
    shares.update(NAMES, workers, now=0)
    for quick in range(3):
        shares.charge(quick, 1.0, 100)
    return shares


def test_a_slow_bots_excess_is_paid_off_at_an_equal_share_and_a_new_version_doesnt_clear_it():
    shares = timed_shares()
    shares.charge(0, 500.0, 50_000)  # However much a usual bot plays, it owes nothing.
    shares.charge(3, 35.0, 2)
    assert shares.choices(NAMES, 2) == [{0, 1, 2}, {0, 1, 2, 3}]
    renewed = {4 if bot == 3 else bot: name for bot, name in NAMES.items()}
    shares.update(renewed, 2, now=55)
    assert shares.choices(renewed, 2) == [{0, 1, 2}, {0, 1, 2, 4}]
    shares.update(renewed, 2, now=65)  # Its share of two workers among four is half a second a second.
    assert shares.choices(renewed, 2) == [{0, 1, 2, 4}]


@pytest.mark.parametrize(("workers", "most"), [(1, 1), (2, 1), (8, 4)])
def test_a_slow_or_untimed_bot_has_half_of_the_workers_at_most(workers, most):
    shares = timed_shares(workers)
    for _ in range(most):
        assert shares.choices(NAMES, 2) == [{0, 1, 2, 3}]
        shares.begin([0, 3])
    assert shares.choices(NAMES, 2) == [{0, 1, 2}]
    assert shares.fitting([(0, 1), (1, 2), (0, 3), (0, 1)], 4.0) == 3


def test_a_newcomer_first_meets_quick_bots():
    shares = timed_shares()
    shares.expect(3, 16.0)
    shares.update(NAMES | {4: "new", 5: "newer"}, 2, now=0)
    assert shares.choices(range(6), 2) == [{0, 1, 2, 4}, set(range(6))]


async def play_until(league, pool, condition):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(EverydayPlay(pool, ignore).play, league)
        with trio.fail_after(120):
            while not condition():
                await trio.sleep(0.2)
        nursery.cancel_scope.cancel()


def in_trio(work, jobs):
    async def main():
        async with open_local_pool(jobs) as pool:
            await work(pool)

    trio.run(main)


def test_no_round_waits_for_a_slow_table(tmp_path):
    gate, is_stuck = tmp_path / "gate", tmp_path / "is stuck"
    sticks = f"os.path.exists({str(gate)!r}) and (os.mkdir({str(is_stuck)!r}) or time.sleep(900))"

    async def enter_a_newcomer_while_one_is_stuck(pool):
        async def enter_it():
            await trio.to_thread.run_sync(wait_until, is_stuck.exists)
            await trio.to_thread.run_sync(enter, league, "cy", bot("cy"))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(enter_it)
            # The ranking may settle at any time after each bot has eight matches, and never before.
            await play_until(league, pool, lambda: "cy" in marks(league) and marks(league)["cy"].matches >= 8)

    with new_league("move_time = '20m'") as league:
        enter(league, "ann", bot("ann"))
        enter(league, "bob", bot("bob").replace("[0]", "[-1]"))
        play_round(league)
        enter(league, "stuck", "import os, time\n" + FIRST_MOVE_BOT.replace("turn: ", f"turn: {sticks} or "))
        gate.touch()
        in_trio(enter_a_newcomer_while_one_is_stuck, jobs=2)
        assert marks(league)["stuck"].faults == 0
    assert verify("league")


def test_a_bot_that_stops_starting_sits_out_and_forfeits_nothing(tmp_path):
    needed = write(tmp_path / "needed", "")
    once = f"import os, time\nfrom arena.sdk import run\nos.stat({str(needed)!r})\n"
    once += f"if os.path.exists({str(tmp_path / 'now')!r}): os.remove({str(needed)!r})\nrun(lambda turn: turn.moves[0])"
    with new_league() as league:
        for name, code in (("once", once), ("ann", bot("ann")), ("bob", bot("bob").replace("[0]", "[-1]"))):
            enter(league, name, code)
        write(tmp_path / "now", "")  # It starts when it is first tried, and never again.
        in_trio(
            lambda pool: play_until(
                league, pool, lambda: marks(league)["once"].broken and marks(league)["ann"].matches
            ),
            1,
        )
        assert "FileNotFoundError" in broken_bots(league.store)[0]
        assert (marks(league)["once"].matches, marks(league)["once"].faults) == (0, 0)


def test_forfeits_under_limits_that_were_put_back_dont_count():
    dawdler = "import time\nfrom arena.sdk import run\nrun(lambda turn: time.sleep(0.03) or turn.moves[0])"
    usual, deals = "move_time = '10s'", "bank = 0"
    with new_league(usual, deals) as league:
        enter(league, "ann", bot("ann"))
        enter(league, "slow", dawdler)
        configure("move_time = '1ms'", deals)
        play_round(league.reloaded())
        assert marks(league)["slow"].faults + marks(league)["ann"].faults
        configure(usual, deals)
        league = league.reloaded()
        assert marks(league)["slow"].matches == 0
        play_round(league)
        assert (marks(league)["slow"].matches, marks(league)["slow"].faults) == (2, 0)
    assert "limits have changed" in " ".join(verify("league"))


def submit_with_build(league, build, name="greedy"):
    files = {"bot.py": FIRST_MOVE_BOT, "bot.toml": f"run = '{{python}} bot.py'\nbuild = ['sh', '-c', '{build}']"}
    source = str(zipped("bot.zip", files).resolve())
    return on_pool(lambda pool, report: submit_as_organiser(league, by_the_organiser(name), source, pool, report))


@needs("bwrap")
@pytest.mark.parametrize(
    "build",
    ["fallocate -l 64M big", "head -c 64M /dev/urandom > big", "head -c 64M /dev/urandom > /tmp/big; sleep 600"],
)
def test_a_build_that_takes_more_than_its_entrants_share_is_refused_and_leaves_nothing(build):
    write("league/league.toml", "disk_per_entrant = '8M'\n[rules]\ntarget = 5")
    with open_league(Path("league")) as league:
        judged = submit_with_build(league, build)
    assert judged.state == "refused"
    assert "not supported" in judged.report if "fallocate" in build else "MiB of disk that it may have" in judged.report
    assert disk_used(Path("league/versions")) == 0


def test_a_short_disk_isnt_blamed_on_the_bot_and_a_withdrawal_makes_room(monkeypatch):
    def disk_usage(folder):
        return SimpleNamespace(total=1 << 40, free=(920 << 20) - disk_used(Path("league/versions")))

    with new_league() as league:
        monkeypatch.setattr(shutil, "disk_usage", disk_usage)
        assert submit_with_build(league, "head -c 40M /dev/zero > big").state == "accepted"
        with pytest.raises(ArenaError, match="too full to keep"):  # Uploads need 856 MiB.
            submit_with_build(league, "head -c 40M /dev/zero > large", "second")
        assert enter(league, "small", bot("small")).state == "accepted"
        withdraw(league, "greedy")
        assert submit_with_build(league, "head -c 40M /dev/zero > large", "second").state == "accepted"
        assert not list(Path("league/versions").glob("*greedy*/built"))


def test_no_share_is_over_a_quarter_of_the_disk(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(total=8 << 20, free=1 << 40))
    with new_league() as league:
        assert "disk that it may have" in submit_with_build(league, "head -c 3M /dev/zero > big").report


def test_earlier_builds_are_dropped_to_fit_and_their_sources_never():
    with new_league("disk_per_entrant = '5M'") as league:
        for version in range(3):
            assert submit_with_build(league, f"head -c 2M /dev/urandom > big{version}").state == "accepted"
        folders = sorted(Path("league/versions").iterdir())
        assert [(folder / "built").exists() for folder in folders] == [False, True, True]
        assert all((folder / "source/bot.py").exists() for folder in folders)
        with pytest.raises(OverShare, match="disk_per_entrant"):
            enqueue(league, upload_of(get_entrant(league, "greedy")), io.BytesIO(b"#" * (6 << 20)))
        assert not list(Path("league/uploads").iterdir())

        enter(league, "ann", bot("ann"))
        restore(league, "greedy", 1)
        play_round(league)
        assert marks(league)["greedy"].matches == 2
        assert acts(league) == ["restore", "build"]
        assert sum(map(disk_used, folders)) <= 5 << 20
    assert verify("league")
