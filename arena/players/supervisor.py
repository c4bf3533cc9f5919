"""Launches bots, keeps them within their limits, and sees that none is left behind."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from types import TracebackType

from arena.bot import Bot
from arena.faults import Foul
from arena.limits import MAX_TASKS, NO_LIMIT_MS, Limits
from arena.players.launch import launch
from arena.players.log import LogBuffer
from arena.players.process import ProcessTree
from arena.sandbox.bubblewrap import OWN_TASKS, Sandbox
from arena.system import host
from arena.system.cleanup import kill_strays, remove_folder

PATROL_SECONDS = 0.05
_LONGEST_QUICK_MS = 10
# Pausing a bot between turns costs microseconds, so it is skipped only while turns are this quick
# and the bot has been keeping still by itself.
_QUICK_TURN = 0.0005
_RESTLESS_SHARE = 0.1
_RESTLESS_SECONDS = 1.0


@dataclass(eq=False, slots=True)
class Ward:
    """A running bot, and what the supervisor knows of it."""

    tree: ProcessTree
    scratch: Path
    inspected: float
    must_rest: bool  # Whether to pause it between its turns.
    in_turn: float = 0.0  # Seconds on its own turns since it was last inspected.
    restless_until: float = 0.0
    memory: int = 0  # The most that it has been seen to hold.
    breach: Foul | None = None


class Supervisor:
    """Use it in a `with` block, on the main thread of a process that launches nothing else meanwhile."""

    def __init__(self, limits: Limits, sandbox: Sandbox | None = None, scratch_parent: str | None = None) -> None:
        self.limits = limits
        self.sandbox = sandbox
        self.scratch_parent = scratch_parent
        self.patrol_due = 0.0
        self.alarm_running = False  # It is while turns are quick, and rings every `quick_ms`.
        self.quick_ms = max(1, min(_LONGEST_QUICK_MS, limits.move_ms // 10))  # How long an answer may go unwatched.
        self.turns = 0  # Since the last patrol.
        self._may_pause = limits.move_ms != NO_LIMIT_MS  # Signals would get in a debugger's way.
        self._wards: list[Ward] = []
        self._elders: list[int] = []

    def __enter__(self) -> "Supervisor":
        host.adopt_orphans()
        self._elders = host.children(os.getpid())
        self._old_handler = signal.signal(signal.SIGALRM, self._ring)
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._run_alarm(False)
        signal.signal(signal.SIGALRM, self._old_handler)
        for ward in list(self._wards):
            self.release(ward)
        self.sweep()

    def launch(self, bot: Bot, log: LogBuffer) -> Ward:
        tree, scratch = launch(bot, self.sandbox, self.scratch_parent, log.write, building=False)
        tree.measure()  # So that launching it doesn't count as running out of turn.
        self._wards.append(Ward(tree, scratch, monotonic(), self._may_pause))
        return self._wards[-1]

    def release(self, ward: Ward) -> None:
        self._wards.remove(ward)
        ward.tree.kill()
        ward.tree.close()
        self.sweep()
        remove_folder(ward.scratch)

    def sweep(self) -> None:
        kill_strays([*self._elders, *(ward.tree.pid for ward in self._wards)])

    def patrol(self, thinking: Ward | None = None) -> None:
        """Inspect every bot, and settle which to pause. `thinking` is one that is taking its time."""
        now = monotonic()
        quick = thinking is None and self.turns * _QUICK_TURN > now - (self.patrol_due - PATROL_SECONDS)
        for ward in self._wards:
            if ward is thinking:
                ward.in_turn = now - ward.inspected
            self.inspect(ward)
            ward.tree.drain_log()
            ward.must_rest = self._may_pause and (not quick or now < ward.restless_until)
            if ward.must_rest and ward is not thinking:
                ward.tree.pause()
        self._run_alarm(quick)
        self.turns = 0
        self.patrol_due = now + PATROL_SECONDS

    def pause_all(self) -> None:
        """For when nobody will be patrolling."""
        self._run_alarm(False)
        for ward in self._wards if self._may_pause else ():
            ward.tree.pause()

    def inspect(self, ward: Ward) -> float:
        """Kill it if it is over a limit. Returns the CPU time that it used outside its counted turns."""
        now = monotonic()
        cpu_before = ward.tree.cpu
        usage = ward.tree.measure()
        unexplained = ward.tree.cpu - cpu_before - ward.in_turn
        if unexplained > _RESTLESS_SHARE * (now - ward.inspected):
            ward.restless_until = now + _RESTLESS_SECONDS
        ward.inspected, ward.in_turn = now, 0.0
        limit = self.limits.memory_mb * 2**20
        scratch = host.private_scratch(usage) if self.sandbox else 0  # It lives in memory.
        held = host.memory_without_sharing(usage) if usage.resident + scratch > limit else usage.resident
        memory = ward.memory = max(ward.memory, usage.peak, held + scratch)
        if usage.tasks > MAX_TASKS + (OWN_TASKS if self.sandbox else 0):
            ward.breach = Foul("memory", f"It ran more than {MAX_TASKS} processes and threads at once")
        elif memory > limit:
            used = f"It used {memory / 2**20:,.0f} MiB of memory"
            ward.breach = Foul("memory", f"{used}, and the limit is {self.limits.memory_mb:,} MiB")
        if ward.breach:
            ward.tree.kill()
            self.sweep()
        return unexplained

    def _run_alarm(self, running: bool) -> None:
        if running != self.alarm_running:
            self.alarm_running = running
            seconds = self.quick_ms / 1000 if running else 0
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
            self._ring()

    def _ring(self, *signal_details: object) -> None:
        for ward in self._wards:
            ward.tree.stop_blocking()
