"""The bot under check, and the short matches that it is put through."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from arena.dominoes import Deal, Hand, Move
from arena.execution.referee import Referee, Seat
from arena.programs.bot import Bot
from arena.protocol.faults import FaultError
from arena.protocol.messages import decode_own_line, encode_line
from arena.protocol.readable import answer_as_text, line_as_json
from arena.protocol.reader import Message
from arena.runtime.conditions import Conditions
from arena.runtime.connection import Connection
from arena.runtime.log_buffer import LogBuffer
from arena.runtime.player import Player
from arena.runtime.supervisor import RunningBot, Supervisor
from arena.settings.limits import EXIT_SECONDS
from arena.text import printable

_UNKNOWN_KEYS = {"weather": {"rain": True, "mm": 0.5, "days": [-1, None, "sun", 2**40]}, "hand_id": "x" * 300}


@dataclass
class Observations:
    """What all the matches so far have shown."""

    trace: Callable[[str], None] | None
    start_seconds: list[float] = field(default_factory=list)
    move_seconds: list[float] = field(default_factory=list)
    memory: int = 0
    stray: bytes = b""


class CheckedPlayer(Player):
    """With `adds_unknown_messages`, it is sent keys and messages that a later protocol might add."""

    def __init__(
        self,
        bot: Bot,
        conditions: Conditions,
        supervisor: Supervisor,
        seen: Observations,
        adds_unknown_messages: bool = False,
    ) -> None:
        super().__init__(bot, conditions, supervisor)
        self.seen = seen
        self.adds_unknown_messages = adds_unknown_messages
        self.exits: list[int | None] = []  # Of the processes that were started again.
        self.log_end = b""
        self.moves: list[object] = []

    def connect(self, running: RunningBot) -> Connection:
        return _ObservedConnection(self._supervisor, running, self.log, self)

    async def start_again(self, lines: list[bytes]) -> None:
        assert self.connection
        self.exits.append(await self.connection.await_exit(EXIT_SECONDS))
        self.log_end = self.log.recent
        await super().start_again(lines)

    async def play(self, deals: range) -> None:
        """One match a deal, moving round the seats. Raises FaultError at its first fault."""
        for number in deals:
            seats: list[Seat] = [_RandomOpponent() for _ in range(self.conditions.rules.players)]
            seats[number % len(seats)] = self
            referee = Referee(self.conditions.rules, Deal.from_seed("check", number), seats)
            await referee.play()
            for fault in referee.faults:
                raise FaultError(fault.kind, fault.cause, fault.evidence)


class _ObservedConnection(Connection):
    def __init__(self, supervisor: Supervisor, running: RunningBot, log: LogBuffer, player: CheckedPlayer) -> None:
        super().__init__(supervisor, running, log)
        self._player = player
        self._seen = player.seen

    async def ask(self, lines: bytes, allowed: float) -> Message:
        seen = self._seen
        try:
            answer = await super().ask(self._outgoing(lines), allowed)
        finally:
            self._show_log()
        if self.reader.wanted == b"play":
            self._player.moves.append(answer.get(b"tile"))
        if seen.trace:
            seen.trace(f"< {answer_as_text(answer)}")
        (seen.move_seconds if self.reader.wanted == b"play" else seen.start_seconds).append(self.charged)
        self.supervisor.inspect(self.running)
        seen.memory = max(seen.memory, self.running.memory)
        return answer

    async def finish(self, lines: bytes, seconds: float) -> int | None:
        status = await super().finish(self._outgoing(lines), seconds)
        self._show_log()
        return status

    def _outgoing(self, lines: bytes) -> bytes:
        if self._player.adds_unknown_messages:
            lines = b"".join(map(_with_unknown_keys, lines.splitlines()))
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


def _with_unknown_keys(line: bytes) -> bytes:
    message = decode_own_line(line)
    inner = [message[key] for key in ("rules", "limits") if key in message]
    for part in (*inner, *message.get("events", ())):
        part["added_later"] = [1.5, "text"]
    unknown = b"" if message["type"] == "hello" else encode_line({"type": "weather", **_UNKNOWN_KEYS})
    return unknown + encode_line({**_UNKNOWN_KEYS, **message})


class _RandomOpponent:
    """An opponent that needs no process."""

    seconds = 0.0
    note = ""

    async def begin_match(self, seat: int, seed: int) -> None:
        self._dice = random.Random(seed)

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        return self._dice.choice(hand.moves)

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        """It needs no news."""

    def check_limits(self) -> None:
        """It has none."""

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        """It needs no news."""
