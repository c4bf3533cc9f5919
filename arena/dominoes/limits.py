"""These limits say how much time, memory and other room a bot may use."""

from dataclasses import dataclass

DEFAULT_MOVE_MS, DEFAULT_BANK_MS = 1000, 2000

NO_LIMIT_MS = 2**31 - 1
MAX_TASKS = 256  # This counts processes and threads together.

STACK_BYTES = 8 << 20  # This is the usual default, so whatever starts the arena leaves it within reach.
EXIT_SECONDS = 1.0


@dataclass(frozen=True)
class Limits:
    move_ms: int = DEFAULT_MOVE_MS
    bank_ms: int = DEFAULT_BANK_MS
    start_ms: int = 10_000
    memory_mb: int = 1024
    build_ms: int = 600_000

    def bank_after(self, bank_ms: float, move_micros: int) -> float:
        return max(0.0, bank_ms - max(0.0, move_micros / 1000 - self.move_ms))
