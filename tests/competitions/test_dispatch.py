"""The dispatcher, with workers that exist only on paper."""

import heapq
import random

from hypothesis import given
from hypothesis import strategies as st

from arena.competitions.dispatch import Dispatcher
from arena.dominoes.limits import Limits
from arena.dominoes.records import Side
from arena.results.rounds import Round, all_tables


def simulate(round, workers, pace, faulty=(), losses=0.0, seed=0):
    """Returns which bots were benched in each match, the time taken, and how often workers changed their bots."""
    dice, played = random.Random(seed), {}
    dispatcher = Dispatcher(round)
    now, busy, idle, last_deal, restarts = 0.0, [], list(range(workers)), {}, 0
    while True:
        for worker in list(idle):
            if batch := dispatcher.take(worker):
                idle.remove(worker)
                restarts += batch.matches[0].number // round.sides <= last_deal.get(worker, float("inf"))
                last_deal[worker] = batch.matches[-1].number // round.sides
                heapq.heappush(busy, (now + pace * len(batch.matches), worker, batch))
        if not busy:
            return played, now, restarts
        now, worker, batch = heapq.heappop(busy)
        idle.append(worker)
        lost = dice.random() < losses
        for match in batch.matches[: dice.randrange(len(batch.matches)) if lost else None]:
            assert match.number not in played
            played[match.number] = set(batch.benched)
            dispatcher.add_result(match.number, [Side(bot, 0, 1, bot in faulty, 0, 0, 0) for bot in match.bots])
        if lost:
            dispatcher.lost(worker, batch)
        else:
            dispatcher.finished(worker, batch, pace * len(batch.matches), 0.25)


def round_of(bots, sides, deals):
    return Round("seed", tuple(range(bots)), tuple(all_tables(bots, sides)), deals, Limits(), "", first_deal=7)


@given(st.integers(2, 4), st.integers(1, 40), st.integers(1, 9), st.sampled_from([0.001, 0.1, 5]), st.integers())
def test_every_match_is_played_once_and_benching_is_exact_whatever_is_lost(sides, deals, workers, pace, seed):
    round = round_of(sides + 1, sides, deals)
    played, _, _ = simulate(round, workers, pace, faulty=[0], losses=0.2, seed=seed)
    assert sorted(played) == list(round.matches)
    for match, benched in played.items():
        table, index, rotation = round.locate(match)
        assert benched == ({0} if 0 in round.tables[table] and index * sides + rotation >= 10 else set())


def test_a_short_run_of_slow_bots_keeps_every_worker_busy():
    _, seconds, _ = simulate(round_of(2, 2, 12), workers=8, pace=10)
    assert seconds == 24 / 8 * 10


def test_a_long_run_of_fast_bots_seldom_restarts_them():
    assert [simulate(round_of(2, 2, 5000), workers, 0.005)[2] for workers in (1, 2)] == [2, 2]


def test_no_small_batch_is_left_at_the_end_of_a_range():
    dispatcher, sizes = Dispatcher(round_of(2, 2, 10)), []
    while batch := dispatcher.take("worker"):
        sizes.append(len(batch.matches))
        for match in batch.matches:
            dispatcher.add_result(match.number, [Side(bot, 0, 1, 0, 0, 0, 0) for bot in match.bots])
        dispatcher.finished("worker", batch, 0.001 * len(batch.matches), 0.25)
    assert sizes == [1, 9, 1, 9]


def test_a_deals_other_rotation_is_left_to_a_busy_worker_but_not_for_long():
    dispatcher, taken = Dispatcher(round_of(6, 2, 1)), []
    assert dispatcher.take("slow")
    for _ in range(7):
        taken.append((batch := dispatcher.take("quick")).matches[0].number - dispatcher.round.matches.start)
        dispatcher.finished("quick", batch, 0.001, 0.25)
    assert taken == [1, 2, 4, 6, 8, 10, 3]
