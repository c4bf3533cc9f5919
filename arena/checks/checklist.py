"""Does a bot follow the protocol?"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from arena.bot import Bot
from arena.checks.subject import Observations, Subject
from arena.dominoes import Rules
from arena.dominoes.rules import CHOICES, PRESETS
from arena.faults import Foul
from arena.limits import EXIT_SECONDS, NO_LIMIT_MS, Limits
from arena.players.build import BuildFailed, build_if_stale
from arena.players.house import installed
from arena.players.supervisor import Supervisor
from arena.sandbox.bubblewrap import Sandbox, require_sandbox
from arena.system import host
from arena.text import counted, duration, quote
from arena.tournament.lifecycle import run_interruptibly

Verdict = Literal["pass", "warn", "fail"]
Outcome = tuple[Verdict, str]
Check = tuple[str, Callable[[], Awaitable[Outcome]]]
_SHORT_TARGET = 25  # A slow bot shouldn't take all day.


class Finding(NamedTuple):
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


def check_bot(
    bot: Bot,
    games: dict[str, Rules],
    limits: Limits,
    sandbox: Sandbox | None,
    report: Callable[[Finding], None],
    announce: Callable[[str], None],
    trace: Callable[[str], None] | None = None,
) -> bool:
    """Whether nothing failed. `announce` is told of a build."""
    if sandbox:
        require_sandbox()
    host.pin(host.usable_cores()[:1])  # As in a tournament.
    with Supervisor(limits, sandbox) as supervisor:
        return run_interruptibly(partial(_Checklist(bot, supervisor, games, report, trace).run, announce))


class _Checklist:
    def __init__(
        self,
        bot: Bot,
        supervisor: Supervisor,
        games: dict[str, Rules],
        report: Callable[[Finding], None],
        trace: Callable[[str], None] | None,
    ) -> None:
        self._bot = installed(bot)
        self._supervisor = supervisor
        self._games = {name: replace(rules, target=min(rules.target, _SHORT_TARGET)) for name, rules in games.items()}
        self._first_game = next(iter(self._games.values()))
        self._report = report
        self._seen = Observations(trace)
        self._subjects: list[Subject] = []
        self._fouls: set[str] = set()

    async def run(self, announce: Callable[[str], None]) -> bool:
        """It stops early at a failure that would only repeat itself."""
        plays: list[Check] = [(f"plays {name}", partial(self._plays, rules)) for name, rules in self._games.items()]
        builds: list[Check] = [("builds", partial(self._builds, announce))] if self._bot.build else []
        handshake: Check = ("answers hello with ready", self._handshake)
        for title, check in (*builds, handshake, plays[0]):
            if not await self._attempt(title, check):
                return False
        rest: tuple[Check, ...] = (
            *plays[1:],
            ("plays several matches in one process", self._keeps_running),
            ("ignores unknown keys and message types", self._ignores_news),
            ("exits at the end of its input", self._exits),
            ("makes the same moves for the same seed", self._repeats),
            ("keeps to the clock", self._timing),
            ("keeps within its memory", self._memory),
            ("writes only messages to standard output", self._tidy_output),
        )
        return all([await self._attempt(title, check) for title, check in rest])

    async def _attempt(self, title: str, check: Callable[[], Awaitable[Outcome]]) -> bool:
        try:
            verdict, detail = await check()
        except Foul as foul:
            verdict, detail = "fail", f"{foul} ({foul.kind})"
            self._fouls.add(foul.kind)
        except BuildFailed as failure:
            verdict, detail = "fail", str(failure)
        while self._subjects:
            await self._subjects.pop().retire()
        self._report(Finding(verdict, title, detail))
        return verdict != "fail"

    def _subject(self, rules: Rules | None = None, from_the_future: bool = False) -> Subject:
        rules = rules or self._first_game
        self._subjects.append(Subject(self._bot, rules, self._supervisor, self._seen, from_the_future))
        return self._subjects[-1]

    async def _builds(self, announce: Callable[[str], None]) -> Outcome:
        return "pass", "" if await build_if_stale(self._bot, self._supervisor, announce) else "up to date"

    async def _handshake(self) -> Outcome:
        await self._subject().start()
        return "pass", f"after {duration(self._seen.start_seconds[-1] * 1000)}"

    async def _plays(self, rules: Rules) -> Outcome:
        await self._subject(rules).play(range(rules.players))
        return "pass", ""

    async def _keeps_running(self) -> Outcome:
        subject = self._subject()
        await subject.play(range(10, 14))
        if any(status != 0 for status in subject.exits):
            return "fail", f"it died between matches; its log ended {quote(subject.last_words[-160:], 160)}"
        if subject.exits:
            return "warn", "it exits after a match, which is allowed, but it must then be launched for each one"
        return "pass", ""

    async def _ignores_news(self) -> Outcome:
        subject = self._subject(from_the_future=True)
        await subject.play(range(1))
        return "pass", ""

    async def _exits(self) -> Outcome:
        subject = self._subject()
        await subject.play(range(1))
        status = await subject.retire()
        if status is None:
            return "fail", f"it was still running {EXIT_SECONDS:g} s later, so leave the loop when a read gives nothing"
        return ("warn", f"but with status {status}") if status else ("pass", "")

    async def _repeats(self) -> Outcome:
        # One process plays two matches, and a fresh one only the second.
        seasoned, fresh = self._subject(), self._subject()
        await seasoned.play(range(20, 21))
        seasoned.moves.clear()
        for subject in (seasoned, fresh):
            await subject.play(range(21, 23))
        if seasoned.moves != fresh.moves:
            return "warn", "it didn't, so its matches can't be repeated; seed its dice from each match message"
        return "pass", ""

    async def _timing(self) -> Outcome:
        times, limit = [seconds * 1000 for seconds in self._seen.move_seconds], self._supervisor.limits.move_ms
        if "timeout" in self._fouls:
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
        if "memory" in self._fouls:
            return "fail", "it passed a limit above"
        used, limit = self._seen.memory / 2**20, self._supervisor.limits.memory_mb
        return "warn" if used > 0.8 * limit else "pass", f"{used:,.0f} MiB of {limit:,} MiB"

    async def _tidy_output(self) -> Outcome:
        if self._seen.stray:
            return "warn", f"it wrote {quote(self._seen.stray)}; debug text belongs on standard error"
        return "pass", ""
