"""`arena check` tests whether a bot follows the protocol. What play would forgive is a warning, and not a failure.

`check_bot` runs the checklist in a worker. A `CheckedPlayer` is an ordinary player that is watched as it plays some
matches, and the checklist judges what it shows.
"""

import random
import re
import statistics
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from textwrap import indent
from typing import Literal

from arena.dominoes import Deal, Hand, Move, Rules
from arena.dominoes.answers import Message, answer_as_text
from arena.dominoes.faults import FaultError
from arena.dominoes.limits import EXIT_SECONDS, NO_LIMIT_MS
from arena.dominoes.messages import decode_own_line, encode_line, line_as_json
from arena.dominoes.rules import CHOICES, CLUB_GAMES, SEATINGS
from arena.play.build import build_if_stale
from arena.play.build_commands import BuildFailed
from arena.play.connection import Connection
from arena.play.jobs import BotJob, WorkerContext
from arena.play.launch import Conditions
from arena.play.player import Player
from arena.play.pool import Pool
from arena.play.process import LogBuffer
from arena.play.referee import Referee, Seat
from arena.play.supervisor import RunningBot, Supervisor
from arena.programs.versions import Bot
from arena.progress import BuildStarted, OnProgress, ProgressEvent
from arena.text import counted, duration, printable, quote

_UNKNOWN_KEYS = {"weather": {"rain": True, "mm": 0.5, "days": [-1, None, "sun", 2**40]}, "hand_id": "x" * 300}

Grade = Literal["pass", "warn", "fail"]
Finding = tuple[Grade, str]
Check = tuple[str, Callable[[], Awaitable[Finding]]]
_SHORT_TARGET = 25  # Most of its matches are short, so that a slow bot doesn't take all day.
_TRIES_FOR_AN_ENDING = 8
_PLAYOUTS = 10
_THINKING_MS = 3  # A bot that usually takes this long may well be watching the clock.
_ADVICE = {
    "start": "Mend what stops it from starting, and try again.",
    "crash": "The end of its log usually names the line that failed. Mend that, and try again.",
    "timeout": "Look for a loop that never ends, or make it think for less than the turn's move_ms.",
    "illegal": "Answer with one of the turn's moves, exactly as it is given.",
}


@dataclass
class Observations:
    """These are what all the matches so far have shown."""

    trace: Callable[[str], None] | None
    start_seconds: list[float] = field(default_factory=list)
    move_seconds: list[float] = field(default_factory=list)
    memory: int = 0
    stray: bytes = b""


class CheckedPlayer(Player):
    """This player is watched. With `adds_unknown_messages`, it is sent what a later protocol might add."""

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
        self.exits: list[int | None] = []  # These are the statuses of the processes that had to be replaced.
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
        for number in deals:
            await self.play_match(number)

    async def play_match(self, deal: int, to_win: bool | None = None) -> bool:
        """Return whether it won, or raise FaultError. The others play at random, or to make it win or lose."""
        rules = self.conditions.rules
        seats: list[Seat] = [_Opponent(deal % rules.players, to_win) for _ in range(rules.players)]
        seats[deal % rules.players] = self
        self.log.take()  # Only the match in which it fails is shown.
        referee = Referee(rules, Deal.from_seed("check", deal), seats)
        await referee.play()
        for fault in referee.faults:
            raise FaultError(fault.kind, fault.cause, fault.evidence)
        return referee.ranks()[rules.side_of(deal % rules.players)] == 1


@dataclass(frozen=True)
class CheckResult(ProgressEvent):
    verdict: Grade
    title: str
    detail: str

    @classmethod
    def of_fault(cls, title: str, error: FaultError, log: bytes) -> "CheckResult":
        """Describe a fault with the bot's whole log, in place of the few lines that a fault quotes."""
        text = log.decode(errors="replace").rstrip()
        if text:
            error = FaultError(error.kind, error.cause, re.sub(r"(^| and )its log (ends|says) .*", "", error.evidence))
        parts = [
            f"{error} ({error.kind})",
            f"Its log:\n{indent(text, '    ')}" if text else "",
            _advice(error, text),
        ]
        return cls("fail", title, "\n".join(filter(None, parts)))

    def __str__(self) -> str:
        mark = {"pass": "✓", "warn": "!", "fail": "✗"}[self.verdict]
        return f"{mark} {self.title}" + (f": {self.detail}" if self.detail else "")


def every_game() -> dict[str, Rules]:
    games = {
        f"{name}, {game}": Rules(**seats, game=game) for name, seats in SEATINGS.items() for game in CHOICES["game"]
    }
    unusual = Rules(hand_size=14, first_lead="double-six", next_lead="winner", subtract_own=True, tie="blocker")
    return games | {"duel, with house rules": unusual} | {name: Rules(**game) for name, game in CLUB_GAMES.items()}


@dataclass(frozen=True)
class TraceLine(ProgressEvent):
    text: str

    def __str__(self) -> str:
        return self.text


async def check_bot(
    bot: Bot, games: dict[str, Rules], conditions: Conditions, pool: Pool, progress: OnProgress, trace: bool = False
) -> bool:
    """Run the checklist, and return whether nothing failed. The rules in `conditions` give way to each of `games`."""
    return await pool.run(_CheckBot(conditions, {0: bot}, games, trace), progress)


@dataclass(frozen=True)
class _CheckBot(BotJob[bool]):
    games: dict[str, Rules]
    trace: bool

    async def run(self, worker: WorkerContext) -> bool:
        return await _Checklist(self, worker.supervisor, worker.send_now).run()


class _Checklist:
    def __init__(self, job: _CheckBot, supervisor: Supervisor, progress: OnProgress) -> None:
        self._bot = job.bots[0]
        self._conditions = job.conditions
        self._supervisor = supervisor
        self._games = job.games
        self._first_game = _shortened(next(iter(job.games.values())))
        self._progress = progress
        self._seen = Observations((lambda text: progress(TraceLine(text))) if job.trace else None)
        self._players: list[CheckedPlayer] = []
        self._fault_kinds: set[str] = set()

    async def run(self) -> bool:
        """Run each check, but stop early at a failure that would only repeat itself."""
        plays: list[Check] = [
            (f"plays {name}", partial(self._plays if at else self._plays_to_the_target, rules))
            for at, (name, rules) in enumerate(self._games.items())
        ]
        version = self._bot.version
        builds: list[Check] = [("builds", self._builds)] if version.manifest.build or version.requirements else []
        if not builds:
            await self._builds()  # Its files must still be put where it plays.
        handshake: Check = ("answers hello with ready", self._handshake)
        for title, check in (*builds, handshake, plays[0]):
            if not await self._attempt(title, check):
                return False
        rest: tuple[Check, ...] = (
            *plays[1:],
            ("plays several matches in one process", self._keeps_running),
            ("ignores unknown keys and message types", self._ignores_unknown),
            ("exits at the end of its input", self._exits),
            ("makes the same moves for the same seed", self._repeats),
            ("keeps to the clock", self._timing),
            ("keeps within its memory", self._memory),
            ("writes only messages to standard output", self._only_messages),
        )
        return all([await self._attempt(title, check) for title, check in rest])

    async def _attempt(self, title: str, check: Callable[[], Awaitable[Finding]]) -> bool:
        try:
            verdict, detail = await check()
            result = CheckResult(verdict, title, detail)
        except FaultError as error:
            failed = [player for player in self._players if player.connection is None]
            result = CheckResult.of_fault(title, error, failed[0].log.take() if failed else b"")
            self._fault_kinds.add(error.kind)
        except BuildFailed as failure:
            result = CheckResult("fail", title, str(failure))
        while self._players:
            await self._players.pop().stop()
        self._progress(result)
        return result.verdict != "fail"

    def _player(self, rules: Rules | None = None, adds_unknown_messages: bool = False) -> CheckedPlayer:
        conditions = replace(self._conditions, rules=rules or self._first_game)
        self._players.append(CheckedPlayer(self._bot, conditions, self._supervisor, self._seen, adds_unknown_messages))
        return self._players[-1]

    async def _builds(self) -> Finding:
        def report(event: ProgressEvent) -> None:
            started.append(isinstance(event, BuildStarted))
            self._progress(event)

        started: list[bool] = []
        await build_if_stale(self._bot, self._conditions, self._supervisor, report)
        return "pass", "" if any(started) else "up to date"

    async def _handshake(self) -> Finding:
        await self._player().start()
        return "pass", f"after {duration(self._seen.start_seconds[-1] * 1000)}"

    async def _plays(self, rules: Rules) -> Finding:
        try:
            await self._player(_shortened(rules)).play(range(rules.players))
        except FaultError as error:
            if not rules.later_options:
                raise
            return "warn", f"it can't, which matters only where that game is played. {error} ({error.kind})"
        return "pass", ""

    async def _plays_to_the_target(self, rules: Rules) -> Finding:
        """Play whole matches until it has won one and lost one, and has sat in every seat."""
        player, endings = self._player(rules), set[bool]()
        for deal in range(_TRIES_FOR_AN_ENDING):
            endings.add(await player.play_match(deal, to_win=False in endings))
            if len(endings) == 2:
                break
        await self._player(_shortened(rules)).play(range(deal + 1, rules.players))
        return "pass", ""

    async def _keeps_running(self) -> Finding:
        player = self._player()
        await player.play(range(10, 14))
        if any(player.exits):
            ending = quote(player.log_end[-160:], 160)
            return "warn", f"it died between matches, and was launched again; its log ended {ending}"
        if player.exits:
            return "warn", "it exits after a match, which is allowed, but it must then be launched for each one"
        return "pass", ""

    async def _ignores_unknown(self) -> Finding:
        player = self._player(adds_unknown_messages=True)
        await player.play(range(1))
        return "pass", ""

    async def _exits(self) -> Finding:
        player = self._player()
        await player.play(range(1))
        status = await player.stop()
        if status is None:
            return "warn", f"it was killed {EXIT_SECONDS:g} s later; leave the loop when a read gives nothing"
        return ("warn", f"but with status {status}") if status else ("pass", "")

    async def _repeats(self) -> Finding:
        # One process plays two matches, and a fresh one only the second.
        used, fresh = self._player(), self._player()
        await used.play(range(20, 21))
        used.moves.clear()
        for player in (used, fresh):
            await player.play(range(21, 23))
        if used.moves == fresh.moves:
            return "pass", ""
        advice = "seed its dice from each match message"
        if statistics.fmean(self._seen.move_seconds) * 1000 >= _THINKING_MS:
            advice = (
                "that is to be expected if it thinks until the clock stops it, and does no harm. To repeat a match, "
            )
            advice += "give it a fixed amount of work, with dice that come from the match message"
        return "warn", f"it didn't, so its matches can't be repeated; {advice}"

    async def _timing(self) -> Finding:
        times, limit = [seconds * 1000 for seconds in self._seen.move_seconds], self._conditions.limits.move_ms
        if "timeout" in self._fault_kinds:
            return "fail", "it ran out of time above"
        if not times:
            return "warn", "it never had a choice of moves"
        figures = (
            f"{counted(len(times), 'move')}, mean {duration(sum(times) / len(times))}, worst {duration(max(times))}"
        )
        if max(times) > limit:
            return "warn", f"{figures}, which drew on its bank"
        return "pass", figures + ("" if limit == NO_LIMIT_MS else f" of {duration(limit)}")

    async def _memory(self) -> Finding:
        if "memory" in self._fault_kinds:
            return "fail", "it passed a limit above"
        used, limit = self._seen.memory / 2**20, self._conditions.limits.memory_mb
        grade: Grade = "warn" if used > 0.8 * limit else "pass"
        return grade, f"{used:,.0f} MiB of {limit:,} MiB"

    async def _only_messages(self) -> Finding:
        if self._seen.stray:
            return "warn", f"it wrote {quote(self._seen.stray)}; debug text belongs on standard error"
        return "pass", ""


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
        times = seen.move_seconds if self.reader.wanted == b"play" else seen.start_seconds
        times.append(self.charged)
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


def _advice(error: FaultError, log: str) -> str:
    if "EOFError" in log and "input(" in log:
        return "Nobody is there to type, and standard input belongs to the arena, so take out input()."
    if error.cause.startswith("It played nil"):
        return "Its strategy returned nothing, or None. Every way through it must return one of the turn's moves."
    if error.kind == "crash" and not log:
        return ""
    return _ADVICE.get(error.kind, "")


def _shortened(rules: Rules) -> Rules:
    return replace(rules, target=min(rules.target, 2 if rules.score == "hands" else _SHORT_TARGET))


class _Opponent:
    """This opponent needs no process. To have the bot in `seat` win or lose, it looks at everybody's tiles."""

    seconds = 0.0
    note = ""

    def __init__(self, seat: int, to_win: bool | None) -> None:
        self._seat, self._to_win = seat, to_win

    async def begin_match(self, seat: int, seed: int) -> None:
        self._dice = random.Random(seed)

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        if self._to_win is None:
            return self._dice.choice(hand.moves)
        return (max if self._to_win else min)(hand.moves, key=partial(self._points_after, hand))

    def _points_after(self, hand: Hand, move: Move) -> int:
        """Return the points that the bot's side gains on the others in a few playouts."""
        total = 0
        for _ in range(_PLAYOUTS):
            playout = hand.copy()
            playout.play(move)
            while playout.moves:
                playout.play(self._dice.choice(playout.moves))
            assert playout.result
            total += playout.result.points * (1 if playout.result.winner == hand.rules.side_of(self._seat) else -1)
        return total

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        """Ignore the news."""

    def check_limits(self) -> None:
        """Do nothing, since it has no limits."""

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        """Ignore the news."""
