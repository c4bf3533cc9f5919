"""Launches bots, keeps them within their limits, and sees that none is left behind."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from types import TracebackType

from arena.bot import Bot, expand
from arena.errors import ArenaError
from arena.faults import Foul
from arena.limits import MAX_TASKS, NO_LIMIT_MS, Limits
from arena.players.log import LogBuffer
from arena.players.process import ProcessTree
from arena.system import host
from arena.system.cleanup import kill_strays, remove_folder

PATROL_SECONDS = 0.05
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
    breach: Foul | None = None


class Supervisor:
    """Use it in a `with` block, on the main thread of a process that launches nothing else meanwhile."""

    def __init__(self, limits: Limits, scratch_parent: str | None = None) -> None:
        self.limits = limits
        self.patrol_due = 0.0
        self.turns = 0  # Since the last patrol.
        self._may_pause = limits.move_ms != NO_LIMIT_MS  # Signals would get in a debugger's way.
        self._scratch_parent = scratch_parent
        self._wards: list[Ward] = []
        self._elders: list[int] = []

    def __enter__(self) -> "Supervisor":
        host.adopt_orphans()
        self._elders = host.children(os.getpid())
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        for ward in list(self._wards):
            self.release(ward)
        self.sweep()

    def launch(self, bot: Bot, log: LogBuffer) -> Ward:
        try:
            scratch = Path(tempfile.mkdtemp(prefix="arena-", dir=self._scratch_parent))
        except OSError as error:
            raise ArenaError(f"Can't make a scratch folder for a bot: {error.strerror or error}.") from None
        # A fixed hash seed lets a Python bot that loops over a set of strings repeat its moves.
        env = {"PYTHONHASHSEED": "0", **os.environ, **bot.env, "TMPDIR": str(scratch)}
        try:
            tree = ProcessTree(locate(bot.run, bot.folder, env), bot.folder, env, log.write)
        except BaseException:
            remove_folder(scratch)
            raise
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
        self.turns = 0
        self.patrol_due = now + PATROL_SECONDS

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
        memory = max(usage.peak, host.memory_without_sharing(usage) if usage.resident > limit else 0)
        if usage.tasks > MAX_TASKS:
            ward.breach = Foul("memory", f"It ran more than {MAX_TASKS} processes and threads at once")
        elif memory > limit:
            used = f"It used {memory / 2**20:,.0f} MiB of memory"
            ward.breach = Foul("memory", f"{used}, and the limit is {self.limits.memory_mb:,} MiB")
        if ward.breach:
            ward.tree.kill()
            self.sweep()
        return unexplained


def locate(command: tuple[str, ...], folder: str, env: dict[str, str]) -> list[str]:
    """The command to execute. A bare name that isn't on the PATH may be a file in the folder."""
    program, *arguments = expand(command)
    if "/" not in program and not shutil.which(program, path=env.get("PATH")):
        program = f"./{program}" if os.path.isfile(os.path.join(folder, program)) else program
    return [program, *arguments]
