"""The limits that a container or a systemd unit puts on this process, in either version of Linux's control groups."""

from functools import cache
from pathlib import Path


class ControlGroups:
    def __init__(self, proc: Path = Path("/proc/self")) -> None:
        cpu, memory = _groups(proc, "cpu"), _groups(proc, "memory")
        quotas = {group: cores for group in cpu if (cores := _quota(group))}
        self.cores = min(quotas.values(), default=None)  # Cores' worth of time.
        self._limited = next((group for group in quotas if quotas[group] == self.cores), None)
        sizes = [word for group in memory for word in _words(group, "memory.max", "memory.limit_in_bytes")]
        self.memory = min((int(size) for size in sizes if size.isdigit()), default=None)

    def throttled(self) -> float:
        """Seconds for which the quota has held the group back, summed over the cores."""
        words = _words(self._limited, "cpu.stat") if self._limited else []
        counts = dict(zip(words[::2], words[1::2], strict=False))
        return int(counts.get("throttled_usec", 0)) / 1e6 + int(counts.get("throttled_time", 0)) / 1e9


@cache
def own_groups() -> ControlGroups:
    return ControlGroups()


def _groups(proc: Path, controller: str) -> list[Path]:
    """The folders of this process's group and of those above it, whose limits all apply."""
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
