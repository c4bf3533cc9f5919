"""Internal. What the arena asks of the operating system.

All Linux-only calls are in linux.py. Elsewhere portable.py stands in, with no pinning and a plainer clock.
"""

import os
from typing import TYPE_CHECKING

from arena.system.cgroups import own_groups

LISTS_CHILDREN = os.path.exists(f"/proc/{os.getpid()}/task/{os.getpid()}/children")
# The variable lets the tests play the fallback on Linux.
IS_LINUX = LISTS_CHILDREN and not os.getenv("ARENA_PORTABLE")

if TYPE_CHECKING or IS_LINUX:
    from arena.system import linux as host
else:
    from arena.system import portable as host

__all__ = ["IS_LINUX", "LISTS_CHILDREN", "default_jobs", "host"]


def default_jobs() -> int:
    """One for each core, or for each whole core's worth of time that a container allows."""
    cores = len(host.usable_cores())
    return max(1, min(cores, int(own_groups().cores or cores)))
