"""These types hold what the operating system reports of processes, of a core and of a container's limits."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple


@dataclass
class TreeUsage:
    """This is what a process and its descendants have used. Times are in seconds, and sizes in bytes."""

    pids: list[int] = field(default_factory=list)
    groups: set[int] = field(default_factory=set)
    tasks: int = 0
    cpu: float = 0.0
    waits: dict[int, float] = field(default_factory=dict)  # Each thread has queued this long for a core.
    runnable: bool = False
    resident: int = 0  # This counts a shared page once for each process.
    peak: int = 0  # This is the most that any one process has held.
    hides_children: bool = False  # If this is set, some process's children lose their CPU time when they exit.


class CoreUsage(NamedTuple):
    """This is how the arena's core has been used. Times are in seconds."""

    idle: float  # The core has had nothing to do for this long.
    stolen: float  # A hypervisor has taken the core away for this long.
    arena_queued: float  # The arena itself has waited this long for the core.
    throttled: float = 0.0  # A container's quota has held the arena and its bots back for this long.


class ControlGroups:
    def __init__(self, proc: Path = Path("/proc/self")) -> None:
        cpu, memory = _groups(proc, "cpu"), _groups(proc, "memory")
        quotas = {group: cores for group in cpu if (cores := _quota(group))}
        self.cores = min(quotas.values(), default=None)  # The quota allows this many cores' worth of time.
        self._limited = next((group for group in quotas if quotas[group] == self.cores), None)
        sizes = [word for group in memory for word in _words(group, "memory.max", "memory.limit_in_bytes")]
        self.memory = min((int(size) for size in sizes if size.isdigit()), default=None)

    def throttled(self) -> float:
        """Return the seconds for which the quota has held the group back, summed over the cores."""
        words = _words(self._limited, "cpu.stat") if self._limited else []
        counts = dict(zip(words[::2], words[1::2], strict=False))
        return int(counts.get("throttled_usec", 0)) / 1e6 + int(counts.get("throttled_time", 0)) / 1e9


@cache
def own_groups() -> ControlGroups:
    return ControlGroups()


def _groups(proc: Path, controller: str) -> list[Path]:
    """Return the folders of this process's group and of those above it, whose limits all apply."""
    memberships = [line.split(":", 2) for line in _text(proc / "cgroup").splitlines()]
    paths = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    folders = []
    for line in _text(proc / "mountinfo").splitlines():
        _, _, _, root, place, *_, kind, _, options = line.split(" ")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
            path = paths.get("" if kind == "cgroup2" else controller, Path(root))
            inside = path.relative_to(root) if path.is_relative_to(root) else Path()
            folders += [place / level for level in (inside, *inside.parents)]
    return folders


def _quota(group: Path) -> float | None:
    words = _words(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return int(words[0]) / int(words[1]) if len(words) == 2 and words[0].isdigit() else None


def _words(group: Path, *files: str) -> list[str]:
    return [word for name in files for word in _text(group / name).split()]


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
