"""A pool keeps its workers, and they keep their bots."""

import os
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import trio

from arena.competitions.tournament import Tournament
from arena.play.pool import Loan, open_local_pool
from arena.progress import FolderOpened, MatchesPlayed, PlayEnded, RoundStarted
from arena.settings import Settings
from tests.support import FIRST_MOVE_BOT, arena, exported, faults_of, play, without_times, write


async def play_on(pool, settings, events):
    await Tournament(settings, pool, events.append).start()


async def test_two_events_share_a_pool_that_then_takes_new_bots_with_the_same_workers(capfd):
    first = Settings(bots=("heavy", "random"), deals=30, seed="s", out=Path("first"))
    second = replace(first, bots=("random", "tracker"), rules=replace(first.rules, game="draw"), out=Path("second"))
    events, elders = [], set(psutil.Process().children())
    async with open_local_pool(1) as pool:
        async with trio.open_nursery() as nursery:
            for settings in (first, second):
                nursery.start_soon(play_on, pool, settings, events)
        workers = set(psutil.Process().children()) - elders
        await play_on(pool, replace(first, bots=("new=tracker", "heavy"), deals=1, out=Path("third")), [])
        assert set(psutil.Process().children()) - elders == workers
        assert len(workers) == 1
    assert set(psutil.Process().children()) <= elders
    assert capfd.readouterr() == ("", "")
    kinds = [type(event) for event in events]
    assert set(kinds) == {FolderOpened, RoundStarted, MatchesPlayed, PlayEnded}
    assert kinds[: kinds.index(PlayEnded)].count(RoundStarted) == 2
    alone = play("random", "tracker", "--deals", 30, "--seed", "s", "--rule", "game=draw")
    assert without_times(exported("second")) == without_times(alone)
    assert len(exported("third")) == 2


async def test_a_loan_that_is_keeping_its_worker_gives_it_back_only_at_the_end():
    async with open_local_pool(1) as pool:
        loan = Loan(pool)
        with loan.keeping():
            loan.release(worker := await loan.acquire())
            with trio.move_on_after(0.05) as waiting:
                await pool.acquire()
            assert waiting.cancelled_caught
            assert await loan.acquire() is worker
            loan.release(worker)
            assert loan.seconds == 0
        assert loan.seconds >= 0.05
        assert await pool.acquire() is worker
        pool.release(worker)


def test_the_process_that_shows_a_bot_to_start_goes_on_to_play(tmp_path):
    write("counted.py", f"open({str(tmp_path / 'launches')!r}, 'a').write('x')\n{FIRST_MOVE_BOT}")
    assert not faults_of(play("counted.py", "heavy", "--deals", 1, "--jobs", 1))
    assert (tmp_path / "launches").read_text() == "xx"  # No process meets a deal twice.


@pytest.mark.parametrize(
    ("words", "status"),
    [("compare saver.py tracker --jobs 1", 3), ("compare saver.py tracker --jobs 2", 3), ("run saver.py broken.py", 2)],
)
def test_every_process_gets_its_moment_to_exit_after_a_verdict_or_a_refusal(words, status):
    marks = f"def mark(name): open({os.getcwd()!r} + '/' + name, 'a').write('x')\n"
    write("saver.py", f"import atexit\n{marks}mark('started')\natexit.register(mark, 'ended')\n{FIRST_MOVE_BOT}")
    write("broken.py", "import nosuch")
    arena(*words.split(), "--seed", "exit", status=status)
    assert Path("ended").read_text() == Path("started").read_text()
