"""`arena check` tests whether a bot follows the protocol. What play would forgive is a warning, and not a failure.

`check_bot` runs the checklist in a worker. A `CheckedPlayer` is an ordinary player that is watched as it plays short
matches, and the checklist judges what it shows.
"""

import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from arena.dominoes import Deal, Hand, Move, Rules
from arena.dominoes.answers import Message, answer_as_text
from arena.dominoes.faults import FaultError
from arena.dominoes.limits import EXIT_SECONDS, NO_LIMIT_MS
from arena.dominoes.messages import decode_own_line, encode_line, line_as_json
from arena.dominoes.rules import CHOICES, PRESETS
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
_SHORT_TARGET = 25  # A slow bot shouldn't take all day.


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
        """Play one match for each deal, moving round the seats. Raise FaultError at the first fault."""
        for number in deals:
            seats: list[Seat] = [_RandomOpponent() for _ in range(self.conditions.rules.players)]
            seats[number % len(seats)] = self
            referee = Referee(self.conditions.rules, Deal.from_seed("check", number), seats)
            await referee.play()
            for fault in referee.faults:
                raise FaultError(fault.kind, fault.cause, fault.evidence)


@dataclass(frozen=True)
class CheckResult(ProgressEvent):
    verdict: Grade
    title: str
    detail: str

    def __str__(self) -> str:
        mark = {"pass": "✓", "warn": "!", "fail": "✗"}[self.verdict]
        return f"{mark} {self.title}" + (f": {self.detail}" if self.detail else "")


def every_game() -> dict[str, Rules]:
    games = {
        f"{preset}, {game}": Rules(players, teams, game=game)
        for preset, (players, teams) in PRESETS.items()
        for game in CHOICES["game"]
    }
    unusual = Rules(hand_size=14, first_lead="double-six", next_lead="winner", subtract_own=True, tie="blocker")
    return games | {"duel, with house rules": unusual}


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
        self._games = {name: replace(game, target=min(game.target, _SHORT_TARGET)) for name, game in job.games.items()}
        self._first_game = next(iter(self._games.values()))
        self._progress = progress
        self._seen = Observations((lambda text: progress(TraceLine(text))) if job.trace else None)
        self._players: list[CheckedPlayer] = []
        self._fault_kinds: set[str] = set()

    async def run(self) -> bool:
        """Run each check, but stop early at a failure that would only repeat itself."""
        plays: list[Check] = [(f"plays {name}", partial(self._plays, rules)) for name, rules in self._games.items()]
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
        except FaultError as error:
            verdict, detail = "fail", f"{error} ({error.kind})"
            self._fault_kinds.add(error.kind)
        except BuildFailed as failure:
            verdict, detail = "fail", str(failure)
        while self._players:
            await self._players.pop().stop()
        self._progress(CheckResult(verdict, title, detail))
        return verdict != "fail"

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
        await self._player(rules).play(range(rules.players))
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
        if used.moves != fresh.moves:
            return "warn", "it didn't, so its matches can't be repeated; seed its dice from each match message"
        return "pass", ""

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


class _RandomOpponent:
    """This opponent needs no process."""

    seconds = 0.0
    note = ""

    async def begin_match(self, seat: int, seed: int) -> None:
        self._dice = random.Random(seed)

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        return self._dice.choice(hand.moves)

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        """Ignore the news."""

    def check_limits(self) -> None:
        """Do nothing, since it has no limits."""

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        """Ignore the news."""
