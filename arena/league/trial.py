"""A trial plays an entrant's bot against one opponent, privately, until it is clear which is stronger.

It goes in rounds of about a second, each with fresh deals. After each one its caller hears the score, and can make it
wait for its next turn, or end it. results/betting.py gives an interval that holds wherever it stops.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import trio

from arena.competitions.competition import Competition, Plan, Report
from arena.competitions.field import Field, variant
from arena.competitions.pairing import RoundRobin, Terms
from arena.dominoes.faults import FaultError
from arena.dominoes.match import new_seed
from arena.dominoes.records import unpack_sides
from arena.errors import InputError
from arena.league.folder import League
from arena.league.submissions import MOST_DEALS, TrialScore
from arena.play.pool import Loan
from arena.programs.versions import Bot
from arena.progress import MatchesPlayed, OnProgress, PlayEnded, ignore
from arena.results.betting import lasting_interval
from arena.results.logs import read_log
from arena.results.outcomes import MatchFilter, MatchResult, Outcomes
from arena.results.store import Entry
from arena.settings import Settings
from arena.text import counted, printable
from arena.tools.check import CheckResult

TRIED = 0  # The bot that is tried has this id in the trial's store.
LEVEL_WITHIN = 0.06  # Once the interval is this narrow, more matches would tell its author nothing of use.
_ROUND_SECONDS = 1.0
_GROWTH = 8
_STOP_SECONDS = 3.0
GoOn = Callable[[TrialScore, bool], Awaitable[bool]]  # It hears the score, and whether another round is wanted.


class Trial(Competition):
    kind = "trial"

    def __init__(
        self,
        league: League,
        bots: tuple[Bot, Bot],
        deals: int | None,
        folder: Path,
        loan: Loan,
        progress: OnProgress,
        go_on: GoOn,
    ) -> None:
        """Take the bot and its opponent, which are both known to start. The results go in `folder`."""
        # A competition's own events may quote the opponent's log, so they are dropped.
        super().__init__(replace(league.settings, out=folder, anchor=None), loan, ignore)
        tried, opponent = variant(bots[0], bots[1:], " (trial)"), bots[1]
        copies = [1] * (league.settings.rules.sides - 2)
        self._field = Field({TRIED: tried, 1: opponent}, league.conditions()).with_copies(copies)
        self._deals, self._loan, self._tell, self._go_on = deals, loan, progress, go_on
        self.score = TrialScore()

    @classmethod
    def load_settings(cls, flags: Mapping[str, Any], folder: Path) -> Settings:
        raise InputError(f"{folder} holds a trial, which can't be resumed. Start another.")

    async def plan(self) -> Plan:
        return await self._plan_round(1)

    async def play(self, plan: Plan) -> None:
        try:
            while plan.first_round:
                before = self._loan.seconds
                with self._loan.keeping():
                    await super().play(plan)
                pace = (self._loan.seconds - before) / plan.first_round.deals
                await self._take_score()
                deals = self._next_deals(pace)
                if not await self._go_on(self.score, deals > 0) or not deals:
                    return
                plan = await self._plan_round(deals)
        finally:
            self._tell(PlayEnded())
            with trio.CancelScope(shield=True):  # Otherwise a cancelled trial would leave its bots in the workers.
                await self.stop_bots()

    async def stop_bots(self) -> None:
        with trio.move_on_after(_STOP_SECONDS):  # A worker may be busy with somebody's long build.
            await super().stop_bots()

    def report(self) -> Report:
        return Report(describe_score(self.score, self._field.bots[1].name), self.folder, self.score.verdict)

    async def _plan_round(self, deals: int) -> Plan:
        number, setup = len((await self.so_far()).rounds) + 1, self._field.setup()
        terms = Terms("round-robin", new_seed(), number, afresh=number == 1, deals=deals)
        entries = {bot: Entry.of(player) for bot, player in self._field.bots.items() if number == 1}
        pairing = RoundRobin(terms, setup, [tuple(range(setup.sides))])
        return await self.plan_with(replace(self._field, new_entries=entries), pairing)

    def _next_deals(self, pace: float) -> int:
        """Return the size of the next round, or 0 if the trial is over."""
        played = self.score.matches // self.settings.rules.sides
        if self._deals is None and is_clear(self.score):
            return 0
        left = (self._deals or MOST_DEALS) - played
        return min(left, max(_GROWTH, played), max(1, int(_ROUND_SECONDS / max(pace, 1e-6))))

    async def _take_score(self) -> None:
        had_faulted = self.score.faults
        self.score = await trio.to_thread.run_sync(lambda: score_of(self.store.snapshot().outcomes))
        if self.score.first_fault is not None and not had_faulted:
            self._tell(await trio.to_thread.run_sync(self._describe_fault, self.score.first_fault))
        self._tell(MatchesPlayed(self.score.matches, None, f", scoring {self.score.low:.0%} to {self.score.high:.0%}"))

    def _describe_fault(self, match: int) -> CheckResult:
        record, sides = self.store.matches.record(match), self.settings.rules.sides
        bots = [side.bot for side in unpack_sides(record.sides)]
        fault = next(fault for fault in record.faults if bots[fault.seat % sides] == TRIED)
        error = FaultError(fault.kind, fault.cause, fault.evidence)
        return CheckResult.of_fault(
            f"plays match {match} of its trial", error, read_log(self.store, match, fault.seat).text
        )


def score_of(outcomes: Outcomes) -> TrialScore:
    """Score a trial's whole deals."""
    deals, is_tried = outcomes.deal_scores(TRIED), outcomes.sides["bot"] == TRIED
    losses, faults = (matches_that_were(result, outcomes) for result in ("lost", "fault"))
    return TrialScore(
        len(outcomes.match),
        round(float(deals.mean()), 4),
        *lasting_interval(deals),
        faults=len(faults),
        opponent_faults=int(((outcomes.sides["fault"] > 0) & ~is_tried).any(axis=1).sum()),
        first_loss=next(iter(losses), None),
        first_fault=next(iter(faults), None),
    )


def matches_that_were(result: MatchResult, outcomes: Outcomes) -> list[int]:
    return list(MatchFilter("tried", result=result).find(outcomes, ["tried"]).tolist())


def is_clear(score: TrialScore) -> bool:
    return score.verdict != "unclear" or score.high - score.low <= LEVEL_WITHIN


def describe_score(score: TrialScore, opponent: str) -> str:
    """Give a finished trial's verdict and figures, in a few sentences."""
    opponent = printable(opponent)
    if score.verdict != "unclear":
        verdict = f"It is {score.verdict} than {opponent}."
    elif is_clear(score):
        verdict = f"It is level with {opponent}, as nearly as a trial can tell."
    else:
        verdict = f"It isn't clear whether it is better than {opponent}, which would take more matches."
    figures = (
        f"It scored {score.score:.1%} in {counted(score.matches, 'match', 'matches')}, "
        f"with a 95% interval of {score.low:.1%} to {score.high:.1%}."
    )
    forfeits = {"It": score.faults, opponent: score.opponent_faults}
    return " ".join([verdict, figures, *(f"{who} forfeited {count:,}." for who, count in forfeits.items() if count)])
