"""What the runner and a worker say to each other: plain values, pickled, each after its length."""

import pickle
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arena.bot import Bot
from arena.dominoes import Rules
from arena.limits import Limits
from arena.record import Record
from arena.sandbox.bubblewrap import Sandbox


@dataclass(frozen=True)
class Setup:
    """The first thing that a worker is sent. It holds no seed."""

    rules: Rules
    limits: Limits
    bots: dict[int, Bot]  # By id.
    sandbox: Sandbox | None = None
    submitted: bool = False  # The bots are a league's: copied as they should be, and known to have worked.


class Placement(NamedTuple):
    core: int
    scratch: str


class Audition(NamedTuple):
    """Build a bot if need be, and see that it says ready."""

    bot: int


class Pairing(NamedTuple):
    match: int
    key: bytes  # The deal's.
    bots: list[int]  # By side.


class Block(NamedTuple):
    """Matches of one table and one rotation, in order."""

    pairings: list[Pairing]
    benched: frozenset[int]


Job = Audition | Block


@dataclass
class Report:
    """What has happened since the last report. A job gets any number of them, and the last is `done`."""

    records: list[Record] = field(default_factory=list)
    logs: dict[int, bytearray] = field(default_factory=dict)  # By bot id, as are the next two.
    strays: dict[int, bytes] = field(default_factory=dict)
    broken: dict[int, str] = field(default_factory=dict)
    lacking: str = ""  # A toolchain that a broken bot needs, and this machine doesn't have.
    notices: list[str] = field(default_factory=list)
    trouble: str = ""  # The arena's own. The worker then exits.
    done: bool = False


def frame(value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(4) + body


class Unframer:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes | bytearray) -> list[Any]:
        self._buffer += data
        values = []
        while len(self._buffer) >= (end := 4 + int.from_bytes(self._buffer[:4])):
            values.append(pickle.loads(self._buffer[4:end]))
            del self._buffer[:end]
        return values
