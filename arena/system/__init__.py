"""Internal. What the arena asks of the operating system.

All Linux-only calls are in linux.py. Elsewhere portable.py stands in, with no pinning and a plainer clock.
"""

import os
from typing import TYPE_CHECKING

# The variable lets the tests play the fallback on Linux.
IS_LINUX = os.path.exists(f"/proc/{os.getpid()}/task/{os.getpid()}/children") and not os.getenv("ARENA_PORTABLE")

if TYPE_CHECKING or IS_LINUX:
    from arena.system import linux as host
else:
    from arena.system import portable as host

__all__ = ["IS_LINUX", "host"]
