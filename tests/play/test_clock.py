"""The clock's arithmetic, on trio's MockClock."""

import pytest
import trio

from arena.play.connection import Reading, time_answer
from arena.system.usage import CoreUsage

TICK = 0.05


async def charged(answer_at, cpu=0.0, queued=0.0, idle=0.0, runnable=False, throttled=0.0):
    """Time a bot that has one second. The accounts grow at those rates."""

    def read():
        now = trio.current_time()
        return Reading(now, cpu * now, queued * now, runnable, CoreUsage(idle * now, 0.0, 0.0, throttled * now))

    async def answer():
        await trio.sleep(answer_at)
        done.set()

    done = trio.Event()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(answer)
        seconds = await time_answer(done, read, 1.0, TICK)
        nursery.cancel_scope.cancel()
    return seconds


async def test_on_a_quiet_machine_it_is_wall_time(autojump_clock):
    assert await charged(0.73, idle=1) == pytest.approx(0.73)


async def test_the_wait_ends_within_a_tick_of_the_limit(autojump_clock):
    assert await charged(600, idle=1) > 1
    assert trio.current_time() < 1 + 2 * TICK


async def test_waiting_for_a_core_that_others_hold_is_free(autojump_clock):
    assert await charged(2.0, cpu=0.25, queued=0.75) == pytest.approx(0.5)


async def test_being_held_back_by_a_containers_quota_is_free_but_sleeping_there_is_not(autojump_clock):
    assert await charged(2.0, cpu=0.125, queued=0.875, idle=0.875, throttled=14) == pytest.approx(0.25)
    assert await charged(0.8, idle=1, throttled=14) == pytest.approx(0.8)


async def test_a_wait_that_is_not_yet_reported_is_not_ruled_on(autojump_clock):
    await charged(3.0, cpu=0.1, runnable=True)
    assert trio.current_time() == pytest.approx(3.0)


async def test_the_allowance_stops_at_ten_times_the_limit(autojump_clock):
    assert await charged(600, cpu=0.01, queued=0.99) > 1
    assert trio.current_time() == pytest.approx(10, abs=2 * TICK)


async def test_waiting_behind_its_own_threads_earns_nothing(autojump_clock):
    assert await charged(0.9, cpu=0.5, queued=7, idle=0.5) == pytest.approx(
        0.9,
    )


async def test_a_second_core_is_paid_for(autojump_clock):
    assert await charged(0.4, cpu=2) == pytest.approx(0.8)


async def test_a_suspended_machine_costs_one_tick_at_most(autojump_clock):
    async def close_the_lid():
        await trio.sleep(0.22)
        autojump_clock.jump(3600)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(close_the_lid)
        assert await charged(3600.5, idle=1) == pytest.approx(0.53, abs=TICK)
