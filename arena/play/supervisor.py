"""The `Supervisor` launches bots, keeps them within their limits, and sees that none is left behind."""

import signal
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from types import TracebackType

from arena.dominoes.faults import FaultError
from arena.dominoes.limits import MAX_TASKS, NO_LIMIT_MS
from arena.files import remove_folder
from arena.play.commands import Command
from arena.play.launch import Conditions, launch
from arena.play.process import LogBuffer, ProcessTree
from arena.play.sandbox import OWN_TASKS
from arena.programs.versions import Bot
from arena.system import host
from arena.system.cleanup import kill_orphans

CHECK_SECONDS = 0.05
_LONGEST_QUICK_MS = 10
# Pausing a bot between turns costs microseconds, so it is skipped only while turns are this quick
# and the bot has been keeping still by itself.
_QUICK_TURN = 0.0005
_OUT_OF_TURN_SHARE = 0.1
_DISTRUST_SECONDS = 1.0
_IDLE_CPU_SECONDS = 0.02  # Threads take a moment to stop.


@dataclass(eq=False, slots=True)
class RunningBot:
    tree: ProcessTree
    scratch: Path
    conditions: Conditions
    inspected: float
    may_pause: bool  # Signals would get in a debugger's way.
    pause_between_turns: bool
    quick_ms: int  # An answer may go unwatched for this long.
    in_turn: float = 0.0  # It has spent this many seconds on its own turns since it was last inspected.
    distrusted_until: float = 0.0  # It is distrusted for a while after it is seen running out of turn.
    memory: int = 0  # This is the most that it has been seen to hold.
    breach: FaultError | None = None


class Supervisor:
    """A supervisor goes in a worker's `with` block. It takes the process's alarm, and kills its other children."""

    def __init__(self, scratch_parent: str | None = None) -> None:
        self.scratch_parent = scratch_parent
        self.cores = host.usable_cores()  # These are read before the worker is pinned to one.
        self.check_due = 0.0
        self.alarm_ms = 0  # While turns are quick, an alarm rings this often.
        self.turns = 0  # This counts the turns since limits were last enforced.
        self._active: list[RunningBot] = []
        self._idle: dict[RunningBot, float] = {}  # Each idle bot is kept with the CPU time that it had used.

    def __enter__(self) -> "Supervisor":
        host.adopt_orphans()
        signal.signal(signal.SIGALRM, self._on_alarm)
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._active += self._idle
        self._idle.clear()
        self.release_active_bots()

    def launch(self, bot: Bot, conditions: Conditions, log: LogBuffer) -> RunningBot:
        command = Command.to_play(bot, conditions.limits.memory_mb)
        tree, scratch = launch(command, conditions.sandbox, self.scratch_parent, log.write)
        tree.measure()  # Otherwise its launch would count as running out of turn.
        move_ms = conditions.limits.move_ms
        may_pause, quick_ms = move_ms != NO_LIMIT_MS, max(1, min(_LONGEST_QUICK_MS, move_ms // 10))
        self._active.append(RunningBot(tree, scratch, conditions, monotonic(), may_pause, may_pause, quick_ms))
        return self._active[-1]

    def release(self, running: RunningBot) -> None:
        self._active.remove(running)
        running.tree.kill()
        running.tree.close()
        self.kill_orphans()
        remove_folder(running.scratch)
        if not self._active:
            self._set_alarm(0)

    def release_active_bots(self) -> None:
        for running in list(self._active):
            self.release(running)

    def set_idle(self, running: RunningBot, idle: bool) -> None:
        """Mark a bot as idle, or not. An idle bot is at no table, so it stays paused and is watched more cheaply."""
        if idle:
            self._set_alarm(0)
            if running.may_pause:
                running.tree.pause()
            self.inspect(running)
            if running.may_pause:
                running.tree.pause()  # It may have new process groups.
            self._active.remove(running)
            self._idle[running] = host.own_cpu(running.tree.usage.pids)
        else:
            del self._idle[running]
            self._active.append(running)
            running.inspected = monotonic()

    def kill_idle_bots_that_run(self) -> None:
        """Kill each idle bot that has used the CPU, since a bot can arrange to be woken from its pause."""
        for running, cpu in self._idle.items():
            if running.may_pause and host.own_cpu(running.tree.usage.pids) > cpu + _IDLE_CPU_SECONDS:
                running.tree.kill()
                self.kill_orphans()

    def kill_orphans(self) -> None:
        kill_orphans({running.tree.pid for running in (*self._active, *self._idle)})

    def enforce_limits(self, thinking: RunningBot | None = None) -> None:
        """Inspect every active bot, and settle which to pause. `thinking` is one that is taking its time."""
        now = monotonic()
        quick = thinking is None and self.turns * _QUICK_TURN > now - (self.check_due - CHECK_SECONDS)
        for running in self._active:
            if running is thinking:
                running.in_turn = now - running.inspected
            self.inspect(running)
            running.tree.drain_log()
            running.pause_between_turns = running.may_pause and (not quick or now < running.distrusted_until)
            if running.pause_between_turns and running is not thinking:
                running.tree.pause()
        self._set_alarm(min((running.quick_ms for running in self._active), default=0) if quick else 0)
        self.turns = 0
        self.check_due = now + CHECK_SECONDS

    def inspect(self, running: RunningBot) -> float:
        """Kill the bot if it is over a limit. Return the CPU time that it used outside its counted turns."""
        now = monotonic()
        limits, sandbox, cpu_before = running.conditions.limits, running.conditions.sandbox, running.tree.cpu
        usage = running.tree.measure()
        unexplained = running.tree.cpu - cpu_before - running.in_turn
        if unexplained > _OUT_OF_TURN_SHARE * (now - running.inspected):
            running.distrusted_until = now + _DISTRUST_SECONDS
        running.inspected, running.in_turn = now, 0.0
        limit = limits.memory_mb * 2**20
        scratch = host.private_scratch(usage) if sandbox else 0  # It lives in memory.
        held = host.memory_without_sharing(usage) if usage.resident + scratch > limit else usage.resident
        memory = running.memory = max(running.memory, usage.peak, held + scratch)
        if usage.tasks > MAX_TASKS + (OWN_TASKS if sandbox else 0):
            running.breach = FaultError("memory", f"It ran more than {MAX_TASKS} processes and threads at once")
        elif memory > limit:
            used = f"It used {memory / 2**20:,.0f} MiB of memory"
            running.breach = FaultError("memory", f"{used}, and the limit is {limits.memory_mb:,} MiB")
        if running.breach:
            running.tree.kill()
            self.kill_orphans()
        return unexplained

    def _set_alarm(self, ms: int) -> None:
        if ms != self.alarm_ms:
            self.alarm_ms = ms
            signal.setitimer(signal.ITIMER_REAL, ms / 1000, ms / 1000)
            self._on_alarm()

    def _on_alarm(self, *signal_details: object) -> None:
        for running in self._active:
            running.tree.stop_blocking()
