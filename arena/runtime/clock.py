"""How much of a wait to charge to a bot. docs/faults.md gives the reasons."""

from collections.abc import Callable
from typing import NamedTuple

import trio

from arena.system.usage import CoreUsage

_MAX_STRETCH = 10  # On a busy machine a bot may take this many times its limit.
_TIMER_SLACK = 0.005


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
        self._credit = 0.0
        self._unclaimed = 0.0  # Time that other programs held the core, which the bot may have been waiting out.

    def charge(self, now: Reading, answered: bool) -> float:
        last, self._last = self._last, now
        cpu, queued, idle = now.cpu - last.cpu, now.queued - last.queued, 0.0
        if now.core and last.core:
            # Under a container's quota the core stands idle while the bot waits for it.
            idle = max(0.0, now.core.idle - last.core.idle - (now.core.throttled - last.core.throttled))
            queued += now.core.stolen - last.core.stolen
            queued += now.core.arena_queued - last.core.arena_queued if answered else 0.0
        wall = min(now.time - last.time, max(self._tick + _TIMER_SLACK, cpu))
        self._wall += wall
        # Threads also queue behind each other, so credit no more than other programs really took.
        self._unclaimed += max(0.0, wall - idle - cpu)
        credit = min(queued, self._unclaimed)
        self._credit += credit
        # The kernel reports a wait only when it ends, so one that is under way has the benefit of the doubt.
        self._unclaimed = self._unclaimed - credit if now.runnable and not answered else 0.0
        waited = self._credit + self._unclaimed
        return max(now.cpu - self._first.cpu, self._wall - waited, self._wall / _MAX_STRETCH)


async def time_answer(done: trio.Event, read: Callable[[], Reading], allowed: float, tick: float) -> float:
    """Wait until `done` is set or more than `allowed` is used, and return the seconds charged."""
    stopwatch = Stopwatch(read(), tick)
    charged = 0.0
    while not done.is_set() and charged <= allowed:
        with trio.move_on_after(tick):
            await done.wait()
        charged = stopwatch.charge(read(), done.is_set())
    return charged
