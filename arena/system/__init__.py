"""This package holds all that the arena asks of the operating system.

Callers reach processes and cores through `host`. On Linux that is linux.py, which holds all Linux-only calls. Elsewhere
portable.py stands in, with no pinning and a plainer clock. usage.py has the types that both return, and reads a
container's limits. cleanup.py keeps child processes from outliving the arena.
"""

import os
import socket
from pathlib import Path
from typing import TYPE_CHECKING

from arena.system.usage import own_groups

LISTS_CHILDREN = os.path.exists(f"/proc/{os.getpid()}/task/{os.getpid()}/children")
# The variable lets the tests play the fallback on Linux.
IS_LINUX = LISTS_CHILDREN and not os.getenv("ARENA_PORTABLE")

if TYPE_CHECKING or IS_LINUX:
    from arena.system import linux as host
else:
    from arena.system import portable as host

__all__ = ["IS_LINUX", "LISTS_CHILDREN", "default_jobs", "host"]

_LOCAL = {"apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "ufs", "xfs", "zfs"}


def default_jobs() -> int:
    """Return one job for each core, or for each whole core's worth of time that a container allows."""
    cores = len(host.usable_cores())
    return max(1, min(cores, int(own_groups().cores or cores)))


def own_addresses() -> list[str]:
    import psutil

    found = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
    return [entry.address.partition("%")[0] for entry in found if entry.family in (socket.AF_INET, socket.AF_INET6)]


def is_local_disk(path: Path) -> bool:
    """Say whether the path is on a kind of file system that is known to be local. A network share isn't."""
    import psutil

    place = path.resolve()
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((mounts[folder] in _LOCAL for folder in (place, *place.parents) if folder in mounts), False)
