"""A `Connection` sends lines to a bot's process, and waits for each answer against the clock.

A quick answer is timed by the wall clock. For a slower one, a `Stopwatch` works out how much of the wait to charge to
the bot, and how much was the machine's. docs/faults.md gives the reasons.
"""

import contextlib
import select
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

import trio

from arena.dominoes.answers import AnswerReader, Message
from arena.dominoes.faults import FaultError
from arena.play.process import LogBuffer
from arena.play.supervisor import CHECK_SECONDS, RunningBot, Supervisor
from arena.system import host
from arena.system.usage import CoreUsage

_MAX_STRETCH = 10  # On a busy machine a bot may take this many times its limit.
_TIMER_SLACK = 0.005


class Reading(NamedTuple):
    """A reading holds running totals, in seconds."""

    time: float
    cpu: float = 0.0  # All of the bot's processes have used this much.
    queued: float = 0.0  # The bot's threads have waited this long for a core.
    runnable: bool = False
    core: CoreUsage | None = None


class Stopwatch:
    """A stopwatch expects a reading every `tick`. A longer gap means that the arena was late, or suspended."""

    def __init__(self, first: Reading, tick: float) -> None:
        self._first = self._last = first
        self._tick = tick
        self._wall = 0.0
        self._credit = 0.0
        self._unclaimed = 0.0  # Other programs held the core this long, and the bot may have been waiting.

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


class Gone(Exception):
    """The bot exited or closed its output."""


class OutOfTime(Exception):
    def __init__(self, charged: float, cpu: float) -> None:
        self.charged = charged
        self.cpu = cpu


class Connection:
    def __init__(self, supervisor: Supervisor, running: RunningBot, log: LogBuffer) -> None:
        self.supervisor = supervisor
        self.running = running
        self.tree = running.tree
        self.log = log
        self.reader = AnswerReader(log.stray)
        self.charged = 0.0  # The last answer was charged this many seconds.
        self._quick_ms = running.quick_ms
        self._quick = self._quick_ms / 1000
        self._tick = max(0.002, min(CHECK_SECONDS, running.conditions.limits.move_ms / 10_000))
        self._pipes = select.poll()
        self._pipes.register(self.tree.output, select.POLLIN)
        self._pipes.register(self.tree.log, select.POLLIN)
        self._oom_kills = host.out_of_memory_kills()

    async def ask(self, lines: bytes, allowed: float) -> Message:
        """Send the lines, and return the answer. Raise FaultError, Gone or OutOfTime if no good one comes in time.

        `allowed` is in seconds. A trip through trio's scheduler costs more than a fast bot's whole turn, so the first
        few milliseconds block. Nothing else in this process is waiting on a bot meanwhile.
        """
        tree, running, reader, supervisor = self.tree, self.running, self.reader, self.supervisor
        answers = reader.answers
        started = monotonic()
        unsent = tree.write(lines)
        if tree.paused:
            tree.resume()
        # While the alarm is running it cuts this read short, which saves a poll.
        if supervisor.alarm_ms and not answers and (data := tree.read_until_alarm()):
            reader.feed(data)
        now = monotonic()
        while not answers and not unsent and now - started < self._quick:
            for pipe, _ in self._pipes.poll(self._quick_ms):
                if pipe == tree.output:
                    self._read_output()
                else:
                    self._drain_log()
            now = monotonic()
        self.charged = elapsed = now - started
        if unsent or elapsed >= self._quick:
            await self._wait(unsent, elapsed, allowed)
        else:
            running.in_turn += elapsed
        if running.pause_between_turns:
            tree.pause()
        supervisor.turns += 1
        if now > supervisor.check_due:
            supervisor.enforce_limits()
            await trio.lowlevel.checkpoint()
        if running.breach:
            raise running.breach
        return reader.take()

    async def finish(self, lines: bytes, seconds: float) -> int | None:
        """Send the last lines and close the bot's input. Return its exit status, if it exits in time."""
        self.tree.resume()
        with trio.move_on_after(seconds):
            while lines := self.tree.write(lines):
                await self._listen()
        self.tree.close_input()
        return await self.await_exit(seconds)

    async def await_exit(self, seconds: float) -> int | None:
        with trio.move_on_after(seconds):
            while self.tree.exit_status() is None:
                await self._listen()
        await self._listen(0)
        return self.tree.exit_status()

    def machine_ran_out_of_memory(self) -> bool:
        return host.out_of_memory_kills() > self._oom_kills

    async def _wait(self, unsent: bytes, elapsed: float, allowed: float) -> None:
        tree, running = self.tree, self.running
        done = trio.Event()
        failure: list[Exception] = []
        # Nobody watched the first moments, and the delay may have been the arena's own.
        running.in_turn += elapsed
        head = min(elapsed, max(self._quick, elapsed + self.supervisor.inspect(running)))
        cpu_before = tree.cpu

        def read_clock() -> Reading:
            self.supervisor.enforce_limits(thinking=running)
            if running.breach or tree.exit_status() is not None:
                done.set()  # A child may be holding the pipe open.
            runnable = tree.usage.runnable and not tree.usage.hides_children
            return Reading(trio.current_time(), tree.cpu, tree.queued, runnable, host.core_usage())

        async def receive() -> None:
            try:
                while not self.reader.answers:
                    await trio.lowlevel.wait_readable(tree.output)
                    self._read_output()
                await sent.wait()
            except (FaultError, Gone) as error:
                failure.append(error)
            done.set()

        async def send(data: bytes) -> None:
            while data := tree.write(data):
                await trio.lowlevel.wait_writable(tree.input)
            sent.set()

        sent = trio.Event()
        self.charged = head
        if unsent or not self.reader.answers:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(receive)
                nursery.start_soon(send, unsent)
                nursery.start_soon(self._follow_log)
                self.charged += await time_answer(done, read_clock, allowed - head, self._tick)
                nursery.cancel_scope.cancel()
        if running.breach or failure:
            raise running.breach or failure[0]
        if self.charged > allowed:
            raise OutOfTime(self.charged, tree.cpu - cpu_before)
        if not self.reader.answers:
            self._read_output()  # It may have answered just before it exited.
        if not self.reader.answers:
            raise Gone

    def _read_output(self) -> None:
        data = self.tree.read()
        if data == b"":
            raise self.running.breach or Gone
        if data:
            self.reader.feed(data)

    async def _listen(self, seconds: float = 0.002) -> None:
        """Keep a departing bot's pipes empty and its memory watched."""
        await trio.sleep(seconds)
        if monotonic() > self.running.inspected + CHECK_SECONDS:
            self.supervisor.inspect(self.running)
        self.tree.drain_log()
        with contextlib.suppress(FaultError, Gone):
            self._read_output()

    def _drain_log(self) -> None:
        self.tree.drain_log()
        if not self.tree.log_open:
            self._pipes.unregister(self.tree.log)

    async def _follow_log(self) -> None:
        while self.tree.log_open:
            await trio.lowlevel.wait_readable(self.tree.log)
            self.tree.drain_log()
