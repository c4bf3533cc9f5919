"""Does a bot follow the protocol? What play would forgive is a warning, and not a failure."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from arena.dominoes import Rules
from arena.dominoes.rules import CHOICES, PRESETS
from arena.execution.jobs import BotJob, WorkerContext
from arena.execution.pool import Pool
from arena.programs.bot import Bot
from arena.programs.house import installed
from arena.progress import BuildStarted, Notice, OnProgress, ProgressEvent
from arena.protocol.faults import FaultError
from arena.runtime.build import BuildFailed, build_if_stale
from arena.runtime.conditions import Conditions
from arena.runtime.supervisor import Supervisor
from arena.settings.limits import EXIT_SECONDS, NO_LIMIT_MS
from arena.text import counted, duration, quote
from arena.workbench.checked_player import CheckedPlayer, Observations

Verdict = Literal["pass", "warn", "fail"]
Outcome = tuple[Verdict, str]
Check = tuple[str, Callable[[], Awaitable[Outcome]]]
_SHORT_TARGET = 25  # A slow bot shouldn't take all day.


@dataclass(frozen=True)
class CheckResult(ProgressEvent):
    verdict: Verdict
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
    bot: Bot, games: dict[str, Rules], conditions: Conditions, pool: Pool, report: OnProgress, trace: bool = False
) -> bool:
    """Whether nothing failed. The rules in `conditions` give way to each of `games`."""
    for notice in bot.notices():
        report(Notice(notice))
    return await pool.run(_CheckBot(conditions, {0: bot}, games, trace), report)


@dataclass(frozen=True)
class _CheckBot(BotJob[bool]):
    games: dict[str, Rules]
    trace: bool

    async def run(self, worker: WorkerContext) -> bool:
        return await _Checklist(self, worker.supervisor, worker.send_now).run()


class _Checklist:
    def __init__(self, job: _CheckBot, supervisor: Supervisor, report: OnProgress) -> None:
        self._bot = installed(job.bots[0])
        self._conditions = job.conditions
        self._supervisor = supervisor
        self._games = {name: replace(game, target=min(game.target, _SHORT_TARGET)) for name, game in job.games.items()}
        self._first_game = next(iter(self._games.values()))
        self._report = report
        self._seen = Observations((lambda text: report(TraceLine(text))) if job.trace else None)
        self._players: list[CheckedPlayer] = []
        self._fault_kinds: set[str] = set()

    async def run(self) -> bool:
        """It stops early at a failure that would only repeat itself."""
        plays: list[Check] = [(f"plays {name}", partial(self._plays, rules)) for name, rules in self._games.items()]
        builds: list[Check] = [("builds", self._builds)] if self._bot.build or self._bot.requirements else []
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

    async def _attempt(self, title: str, check: Callable[[], Awaitable[Outcome]]) -> bool:
        try:
            verdict, detail = await check()
        except FaultError as error:
            verdict, detail = "fail", f"{error} ({error.kind})"
            self._fault_kinds.add(error.kind)
        except BuildFailed as failure:
            verdict, detail = "fail", str(failure)
        while self._players:
            await self._players.pop().stop()
        self._report(CheckResult(verdict, title, detail))
        return verdict != "fail"

    def _player(self, rules: Rules | None = None, adds_unknown_messages: bool = False) -> CheckedPlayer:
        conditions = replace(self._conditions, rules=rules or self._first_game)
        self._players.append(CheckedPlayer(self._bot, conditions, self._supervisor, self._seen, adds_unknown_messages))
        return self._players[-1]

    async def _builds(self) -> Outcome:
        def report(event: ProgressEvent) -> None:
            started.append(isinstance(event, BuildStarted))
            self._report(event)

        started: list[bool] = []
        self._bot = await build_if_stale(self._bot, self._conditions, self._supervisor, report)
        return "pass", "" if any(started) else "up to date"

    async def _handshake(self) -> Outcome:
        await self._player().start()
        return "pass", f"after {duration(self._seen.start_seconds[-1] * 1000)}"

    async def _plays(self, rules: Rules) -> Outcome:
        await self._player(rules).play(range(rules.players))
        return "pass", ""

    async def _keeps_running(self) -> Outcome:
        player = self._player()
        await player.play(range(10, 14))
        if any(player.exits):
            ending = quote(player.log_end[-160:], 160)
            return "warn", f"it died between matches, and was launched again; its log ended {ending}"
        if player.exits:
            return "warn", "it exits after a match, which is allowed, but it must then be launched for each one"
        return "pass", ""

    async def _ignores_unknown(self) -> Outcome:
        player = self._player(adds_unknown_messages=True)
        await player.play(range(1))
        return "pass", ""

    async def _exits(self) -> Outcome:
        player = self._player()
        await player.play(range(1))
        status = await player.stop()
        if status is None:
            return "warn", f"it was killed {EXIT_SECONDS:g} s later; leave the loop when a read gives nothing"
        return ("warn", f"but with status {status}") if status else ("pass", "")

    async def _repeats(self) -> Outcome:
        # One process plays two matches, and a fresh one only the second.
        used, fresh = self._player(), self._player()
        await used.play(range(20, 21))
        used.moves.clear()
        for player in (used, fresh):
            await player.play(range(21, 23))
        if used.moves != fresh.moves:
            return "warn", "it didn't, so its matches can't be repeated; seed its dice from each match message"
        return "pass", ""

    async def _timing(self) -> Outcome:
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

    async def _memory(self) -> Outcome:
        if "memory" in self._fault_kinds:
            return "fail", "it passed a limit above"
        used, limit = self._seen.memory / 2**20, self._conditions.limits.memory_mb
        return "warn" if used > 0.8 * limit else "pass", f"{used:,.0f} MiB of {limit:,} MiB"

    async def _only_messages(self) -> Outcome:
        if self._seen.stray:
            return "warn", f"it wrote {quote(self._seen.stray)}; debug text belongs on standard error"
        return "pass", ""
