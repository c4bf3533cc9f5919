"""The order in which a class's trials get the workers, which here are simulated."""

import io
from pathlib import Path
from types import SimpleNamespace

import trio

from arena.league import checks
from arena.league.acts import join
from arena.league.uploads import enqueue
from arena.web.server.check_queue import CheckQueue
from tests.league.classroom import bot, enter, new_league, upload_of
from tests.web.server.simulated_workers import Machine


def test_thirty_trials_each_play_a_first_deal_before_any_plays_a_second_round(monkeypatch):
    scored, store_score = [], checks.add_worker_time

    def note_score(store, number, seconds, score):
        scored.extend([number] if score else [])
        store_score(store, number, seconds, score)

    async def serve(league):
        async with Machine().open_pool(2, None, None) as pool, trio.open_nursery() as nursery:
            queue = CheckQueue(
                lambda: league, pool, SimpleNamespace(pool=pool, playing=False, under_way=None, wake=list)
            )
            await queue.read_again()
            nursery.start_soon(queue.run)
            while queue.pending:
                assert not queue.troubles
                await trio.sleep(0.1)
            nursery.cancel_scope.cancel()

    monkeypatch.setattr(checks, "add_worker_time", note_score)
    with new_league() as league:
        enter(league, "benchmark", bot("benchmark"), benchmark=True)
        for number in range(30):
            trial = upload_of(join(league, f"student {number}"), check_only=True, against=0, deals=4)
            enqueue(league, trial, io.BytesIO(bot(number).encode()))
        trio.run(serve, league)
    assert sorted(scored[:30]) == sorted(scored[30:60]) == list(range(1, 31))
    assert not list(Path("league/uploads").iterdir())
