"""How much of a wait to charge to a bot. docs/faults.md gives the reasons."""

from collections.abc import Callable
from typing import NamedTuple

import trio

from arena.system.usage import CoreUsage

_MAX_STRETCH = 10  # On a busy machine a bot may take this many times its limit.
_TIMER_SLACK = 0.005
_IDLE_RESOLUTION = 0.01


class Reading(NamedTuple):
    """Running totals, in seconds."""

    time: float
    cpu: float = 0.0  # Used by all of the bot's processes.
    queued: float = 0.0  # Spent by the bot's threads waiting for a core.
    runnable: bool = False
    core: CoreUsage | None = None


class Stopwatch:
    """Expects a reading every `tick`. A longer gap means that the arena was late, or suspended."""

    def __init__(self, first: Reading, tick: float) -> None:
        self._first = self._last = first
        self._tick = tick
        self._wall = 0.0

    def charge(self, now: Reading, answered: bool) -> float:
        gap = now.time - self._last.time
        self._wall += min(gap, max(self._tick + _TIMER_SLACK, now.cpu - self._last.cpu))
        self._last = now
        cpu = now.cpu - self._first.cpu
        return max(cpu, self._wall - self._held_by_others(now, cpu, answered), self._wall / _MAX_STRETCH)

    def _held_by_others(self, now: Reading, cpu: float, answered: bool) -> float:
        first = self._first
        queued = now.queued - first.queued
        if first.core is None or now.core is None:
            return queued
        # Threads also queue behind each other, so credit no more than other programs really took.
        others = max(0.0, now.time - first.time - (now.core.idle - first.core.idle) - cpu + _IDLE_RESOLUTION)
        if now.runnable and not answered:
            return others  # The kernel reports a wait only when it ends, so don't rule on one under way.
        return min(queued + now.core.delayed - first.core.delayed, others)


async def time_answer(done: trio.Event, read: Callable[[], Reading], allowed: float, tick: float) -> float:
    """Wait until `done` is set or more than `allowed` is used, and return the seconds charged."""
    stopwatch = Stopwatch(read(), tick)
    charged = 0.0
    while not done.is_set() and charged <= allowed:
        with trio.move_on_after(tick):
            await done.wait()
        charged = stopwatch.charge(read(), done.is_set())
    return charged
