"""What the operating system reports."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class TreeUsage:
    """A process and its descendants. Times are in seconds and sizes in bytes."""

    pids: list[int] = field(default_factory=list)
    groups: set[int] = field(default_factory=set)
    tasks: int = 0
    cpu: float = 0.0
    waits: dict[int, float] = field(default_factory=dict)  # Time spent queueing for a core, by thread.
    runnable: bool = False
    resident: int = 0  # Counts a shared page once for each process.
    peak: int = 0  # The most that any one process has held.
    hides_children: bool = False  # Its children's CPU time is discarded when they exit.


class CoreUsage(NamedTuple):
    idle: float  # Seconds for which the arena's core has had nothing to do.
    stolen: float  # Seconds for which a hypervisor took it away.
    arena_queued: float  # Seconds that the arena itself has waited for it.
    throttled: float = 0.0  # Seconds for which a container's quota has held the arena and its bots back.
