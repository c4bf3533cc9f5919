"""What passes between a worker and its caller: values, pickled, each after its length."""

import pickle
from dataclasses import dataclass, field
from typing import Any

from arena.errors import ArenaError


@dataclass
class Report:
    """What has happened since the last report. A job gets any number of them, and the last is `done`."""

    updates: list[object] = field(default_factory=list)
    question: object = None
    done: bool = False
    result: Any = None
    error: ArenaError | None = None  # In place of a result.
    trouble: str = ""  # The machine's or the arena's own. The worker then exits.


def frame(value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(4) + body


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes | bytearray) -> list[Any]:
        self._buffer += data
        values = []
        while len(self._buffer) >= (end := 4 + int.from_bytes(self._buffer[:4])):
            values.append(pickle.loads(self._buffer[4:end]))
            del self._buffer[:end]
        return values
