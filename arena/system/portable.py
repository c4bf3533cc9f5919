"""This module stands in for linux.py on macOS and other Unix systems, as far as psutil allows."""

import contextlib
import os
from collections.abc import Iterable

import psutil

from arena.system.usage import CoreUsage, TreeUsage, own_groups


def usable_cores() -> list[int]:
    return list(range(os.cpu_count() or 1))


def usable_memory() -> int:
    machine = int(psutil.virtual_memory().total)
    return min(machine, own_groups().memory or machine)


def pin(cores: Iterable[int]) -> None:
    """Do nothing, because these systems can't pin a process."""


def claim_core(fallback: int) -> int:
    return fallback


def adopt_orphans() -> None:
    """Do nothing, because these systems can't adopt. A descendant that leaves both its parent and its group is lost."""


def die_with_parent(by: int = 0) -> None:
    """Do nothing, because these systems can't signal a parent's death."""


def protect_devices() -> None:
    """Do nothing, because these systems have no sandbox."""


def children(pid: int) -> list[int]:
    try:
        return [child.pid for child in psutil.Process(pid).children()]
    except psutil.Error:
        return []


def measure(root: int, most_tasks: int) -> TreeUsage:
    usage = TreeUsage()
    with contextlib.suppress(psutil.Error):
        for process in [top := psutil.Process(root), *top.children(recursive=True)]:
            with contextlib.suppress(psutil.Error, ProcessLookupError), process.oneshot():
                usage.pids.append(process.pid)
                usage.groups.add(os.getpgid(process.pid))
                usage.tasks += process.num_threads()
                usage.cpu += sum(process.cpu_times()[:4])
                usage.resident += process.memory_info().rss
    return usage


def own_cpu(pids: Iterable[int]) -> float:
    """Return 0, because measuring is too slow on these systems."""
    return 0.0


def memory_without_sharing(usage: TreeUsage) -> int:
    return usage.resident


def private_scratch(usage: TreeUsage) -> int:
    return 0


def core_usage() -> CoreUsage | None:
    return None


def reads_a_pipe(usage: TreeUsage) -> bool:
    return False


def out_of_memory_kills() -> int:
    return 0
