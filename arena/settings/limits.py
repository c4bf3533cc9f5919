"""What a bot may use."""

from dataclasses import dataclass

from arena.dominoes.view import DEFAULT_BANK_MS, DEFAULT_MOVE_MS

NO_LIMIT_MS = 2**31 - 1
MAX_TASKS = 256  # Processes and threads together.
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
