"""A `Player` is one bot in one seat. It holds the conversation of protocol.md, in as many processes as needed."""

from collections.abc import Sequence
from time import monotonic

from arena.dominoes import Hand, Move
from arena.dominoes.answers import check_ready, read_move, read_note
from arena.dominoes.faults import FaultError
from arena.dominoes.limits import EXIT_SECONDS
from arena.dominoes.messages import hand_end_line, hello_line, match_end_line, match_line, turn_line
from arena.play import diagnosis
from arena.play.connection import Connection, Gone, OutOfTime
from arena.play.launch import Conditions
from arena.play.process import CantLaunch, LogBuffer
from arena.play.supervisor import RunningBot, Supervisor
from arena.programs.versions import Bot
from arena.text import duration

_MOST_HELD = 1024  # Held lines are limited, because a bot that is never asked would pile them up.


class Player:
    """Every method that waits raises FaultError if the bot breaks a rule, having killed its processes."""

    def __init__(self, bot: Bot, conditions: Conditions, supervisor: Supervisor) -> None:
        self.bot = bot
        self.log = LogBuffer()
        self.seconds = 0.0  # The last move was charged this much time.
        self.note = ""  # The last move came with this note.
        self._unrecorded_seconds = 0.0  # It has spent this long on starting and on faults, which no record shows.
        self.connection: Connection | None = None
        self.conditions = conditions
        self._supervisor = supervisor
        self._move_ms = conditions.limits.move_ms
        self._move_seconds = self._move_ms / 1000
        self._set_bank(0)
        self._turn_id = 0
        self._held: list[bytes] = []  # Lines that need no answer wait for the next turn.
        self._match_start: int | None = None  # The match begins here in `_held`, while an exit would be forgiven.

    @property
    def memory(self) -> int:
        return self.connection.running.memory if self.connection else 0

    def set_idle(self, idle: bool) -> None:
        """Mark it as between tables, or not. If it was killed meanwhile, its next match starts it with no fault."""
        assert self.connection
        self._supervisor.set_idle(self.connection.running, idle)
        if not idle and self.connection.tree.exit_status() is not None:
            self.connection.tree.drain_log()
            self._kill()

    def take_unrecorded_ms(self) -> int:
        seconds, self._unrecorded_seconds = self._unrecorded_seconds, 0.0
        return round(seconds * 1000)

    def connect(self, running: RunningBot) -> Connection:
        return Connection(self._supervisor, running, self.log)

    async def start(self) -> None:
        limits, began = self.conditions.limits, monotonic()
        try:
            running = self._supervisor.launch(self.bot, self.conditions, self.log)
        except CantLaunch as failure:
            raise diagnosis.launch_failure(self.bot, failure) from None
        self.log.recent = b""
        self.connection = self.connect(running)
        self._turn_id = 0
        self._match_start = None
        try:
            check_ready(await self.connection.ask(hello_line(self.conditions.rules, limits), limits.start_ms / 1000))
        except (FaultError, Gone, OutOfTime) as failure:
            raise await self._rule_on(failure, "start", "start", duration(limits.start_ms)) from None
        finally:
            self._unrecorded_seconds += monotonic() - began
        self.connection.reader.answers.clear()
        self.connection.reader.wanted = b"play"

    async def begin_match(self, seat: int, seed: int) -> None:
        if len(self._held) > _MOST_HELD:
            await self.stop()
        if self.connection is None:
            await self.start()
        elif self._held:  # The end of its last match is there, unless this is its first.
            self._match_start = len(self._held)
        self._set_bank(self.conditions.limits.bank_ms)
        self._seat = seat
        self._held.append(match_line(seat, seed))

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        self._held.append(hand_end_line(hand, scores, self._seat))

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        self._held.append(match_end_line(scores, ranks))

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        connection, held = self.connection, self._held
        assert connection is not None
        self._turn_id = turn_id = self._turn_id + 1
        lines = turn_line(turn_id, hand, scores, self._move_ms, self._bank_ms)
        try:
            answer = await connection.ask(b"".join(held) + lines if held else lines, self._allowed)
            move = read_move(answer, turn_id, hand.moves)
        except (FaultError, Gone, OutOfTime) as failure:
            if isinstance(failure, Gone) and self._match_start is not None:
                await self.start_again(held[self._match_start :])
                return await self.choose(hand, scores)
            self._unrecorded_seconds += connection.charged
            allowance = f"its {duration(self._move_ms)} for the move and {duration(self._bank)} of bank"
            raise await self._rule_on(failure, "crash", "timeout", allowance) from None
        if held:
            held.clear()
            self._match_start = None
        self.seconds = connection.charged
        self.note = read_note(answer) if b"note" in answer else ""
        if self.seconds > self._move_seconds:
            self.draw_on_bank(self.seconds)
        return move

    def draw_on_bank(self, seconds: float) -> None:
        """Take from the bank whatever a move of this length took beyond its own time."""
        self._set_bank(self.conditions.limits.bank_after(self._bank, int(seconds * 1e6)))

    def check_limits(self) -> None:
        """Raise FaultError if the bot has passed a limit since its last turn."""
        if self.connection:
            self.connection.tree.drain_log()
            if breach := self.connection.running.breach:
                self._kill()
                raise breach

    async def stop(self) -> int | None:
        """Close the bot's input and give it a moment. Return its exit status, if it went by itself."""
        if self.connection is None:
            return None
        try:
            return await self.connection.finish(b"".join(self._held), EXIT_SECONDS)
        finally:
            self._kill()

    async def start_again(self, lines: list[bytes]) -> None:
        """Start a bot that exited between matches. `lines` are those of the match under way."""
        self._kill()
        await self.start()
        self._held = lines

    async def _rule_on(self, failure: Exception, if_gone: str, if_late: str, allowance: str) -> FaultError:
        assert self.connection is not None
        try:
            if isinstance(failure, OutOfTime):
                return await diagnosis.timeout_failure(self.connection, failure, if_late, allowance)
            if isinstance(failure, FaultError):
                return failure
            return await diagnosis.exit_failure(self.bot, self.connection, if_gone)
        finally:
            self._kill()

    def _set_bank(self, ms: float) -> None:
        self._bank = ms
        self._bank_ms = int(ms)  # The bot is told this figure.
        self._allowed = (self._move_ms + ms) / 1000

    def _kill(self) -> None:
        if self.connection:
            self._supervisor.release(self.connection.running)
        self.connection = None
        self._held = []
