"""The dispatcher, with workers that exist only on paper."""

import heapq
import random

from hypothesis import given
from hypothesis import strategies as st

from arena.limits import Limits
from arena.schedule.round import Round
from arena.schedule.tables import all_tables
from arena.tournament.benching import Bench
from arena.tournament.dispatch import Dispatcher, whole_lanes


def simulate(plan, workers, pace, faulty=(), losses=0.0, seed=0):
    """Returns which bots were benched in each match, the time taken, and how often workers changed their bots."""
    dice, played, bench = random.Random(seed), {}, Bench(plan)
    dispatcher = Dispatcher(plan, whole_lanes(plan), played, bench)
    now, busy, idle, last_deal, restarts = 0.0, [], list(range(workers)), {}, 0
    while True:
        for worker in list(idle):
            if block := dispatcher.take(worker):
                idle.remove(worker)
                restarts += block.pairings[0].match // plan.sides <= last_deal.get(worker, float("inf"))
                last_deal[worker] = block.pairings[-1].match // plan.sides
                heapq.heappush(busy, (now + pace * len(block.pairings), worker, block))
        if not busy:
            return played, now, restarts
        now, worker, block = heapq.heappop(busy)
        idle.append(worker)
        lost = dice.random() < losses
        for pairing in block.pairings[: dice.randrange(len(block.pairings)) if lost else None]:
            assert pairing.match not in played
            played[pairing.match] = set(block.benched)
            bench.observe(pairing.match, set(pairing.bots) & set(faulty))
        if lost:
            dispatcher.lost(worker, block)
        else:
            dispatcher.finished(worker, block, pace * len(block.pairings), 0.25)


def round_of(bots, sides, deals):
    return Round("seed", tuple(range(bots)), tuple(all_tables(bots, sides)), deals, Limits(), "", first_deal=7)


@given(st.integers(2, 4), st.integers(1, 40), st.integers(1, 9), st.sampled_from([0.001, 0.1, 5]), st.integers())
def test_every_match_is_played_once_and_benching_is_exact_whatever_is_lost(sides, deals, workers, pace, seed):
    plan = round_of(sides + 1, sides, deals)
    played, _, _ = simulate(plan, workers, pace, faulty=[0], losses=0.2, seed=seed)
    assert sorted(played) == list(plan.matches)
    for match, benched in played.items():
        table, index, rotation = plan.locate(match)
        assert benched == ({0} if 0 in plan.tables[table] and index * sides + rotation >= 10 else set())


def test_a_short_run_of_slow_bots_keeps_every_worker_busy():
    _, seconds, _ = simulate(round_of(2, 2, 12), workers=8, pace=10)
    assert seconds == 24 / 8 * 10


def test_a_long_run_of_fast_bots_seldom_restarts_them():
    assert [simulate(round_of(2, 2, 5000), workers, 0.005)[2] for workers in (1, 2)] == [2, 2]
