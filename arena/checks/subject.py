"""The bot under check, and the short matches that it is put through."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.bot import Bot
from arena.checks.trace import answer_as_text, line_as_json
from arena.dominoes import Deal, Hand, Move, Rules
from arena.faults import Foul
from arena.limits import EXIT_SECONDS
from arena.players.connection import Connection
from arena.players.log import LogBuffer
from arena.players.player import Player
from arena.players.supervisor import Supervisor, Ward
from arena.protocol.messages import decode_own_line, encode_line
from arena.protocol.reader import Message
from arena.text import printable
from arena.tournament.referee import Referee, Seat

_NEWS = {"weather": {"rain": True, "mm": 0.5, "days": [-1, None, "sun", 2**40]}, "hand_id": "x" * 300}


@dataclass
class Observations:
    """What all the matches so far have shown."""

    trace: Callable[[str], None] | None
    start_seconds: list[float] = field(default_factory=list)
    move_seconds: list[float] = field(default_factory=list)
    memory: int = 0
    stray: bytes = b""


class Subject(Player):
    """With `from_the_future`, it is sent keys and messages that a later protocol might add."""

    def __init__(
        self, bot: Bot, rules: Rules, supervisor: Supervisor, seen: Observations, from_the_future: bool = False
    ) -> None:
        super().__init__(bot, rules, supervisor)
        self.seen = seen
        self.from_the_future = from_the_future
        self.exits: list[int | None] = []  # Of the processes that were started again.
        self.last_words = b""
        self.moves: list[object] = []

    def connect(self, ward: Ward) -> Connection:
        return _Tap(self._supervisor, ward, self.log, self)

    async def start_again(self, lines: list[bytes]) -> None:
        assert self.connection
        self.exits.append(await self.connection.await_exit(EXIT_SECONDS))
        self.last_words = self.log.recent
        await super().start_again(lines)

    async def play(self, deals: range) -> None:
        """One match a deal, moving round the seats. Raises Foul at its first fault."""
        for number in deals:
            seats: list[Seat] = [_Dummy() for _ in range(self._rules.players)]
            seats[number % len(seats)] = self
            referee = Referee(self._rules, Deal.from_seed("check", number), seats)
            await referee.play()
            for fault in referee.faults:
                raise Foul(fault.kind, fault.cause, fault.evidence)


class _Tap(Connection):
    def __init__(self, supervisor: Supervisor, ward: Ward, log: LogBuffer, subject: Subject) -> None:
        super().__init__(supervisor, ward, log)
        self._subject = subject
        self._seen = subject.seen

    async def ask(self, lines: bytes, allowed: float) -> Message:
        seen = self._seen
        try:
            answer = await super().ask(self._outgoing(lines), allowed)
        finally:
            self._show_log()
        if self.reader.wanted == b"play":
            self._subject.moves.append(answer.get(b"tile"))
        if seen.trace:
            seen.trace(f"< {answer_as_text(answer)}")
        (seen.move_seconds if self.reader.wanted == b"play" else seen.start_seconds).append(self.charged)
        self.supervisor.inspect(self.ward)
        seen.memory = max(seen.memory, self.ward.memory)
        return answer

    async def finish(self, lines: bytes, seconds: float) -> int | None:
        status = await super().finish(self._outgoing(lines), seconds)
        self._show_log()
        return status

    def _outgoing(self, lines: bytes) -> bytes:
        if self._subject.from_the_future:
            lines = b"".join(map(_with_news, lines.splitlines()))
        if self._seen.trace:
            for line in lines.splitlines():
                self._seen.trace(f"> {line_as_json(line)}")
        return lines

    def _show_log(self) -> None:
        self.tree.drain_log()
        self._seen.stray = self._seen.stray or self.log.first_stray
        if self._seen.trace:
            for line in self.log.take().decode(errors="replace").splitlines():
                self._seen.trace(f"  log: {printable(line)}")


def _with_news(line: bytes) -> bytes:
    message = decode_own_line(line)
    inner = [message[key] for key in ("rules", "limits") if key in message]
    for part in (*inner, *message.get("events", ())):
        part["added_later"] = [1.5, "text"]
    unknown = b"" if message["type"] == "hello" else encode_line({"type": "weather", **_NEWS})
    return unknown + encode_line({**_NEWS, **message})


class _Dummy:
    """An opponent that needs no process."""

    seconds = 0.0
    note = ""

    async def begin_match(self, seat: int, seed: int) -> None:
        self._dice = random.Random(seed)

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        return self._dice.choice(hand.moves)

    def tell(self, line: bytes) -> None:
        """It needs no news."""

    def end_match(self) -> None:
        """It has no limits to pass."""
