"""Playing a league's rounds."""

import contextlib
import time
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.execution.trial_launch import find_broken_bots
from arena.league.config import LeagueConfig
from arena.league.folder import League, open_league
from arena.league.round_plans import (
    NOTHING_LACKING,
    every_table,
    knockout_field,
    lacking_round,
    require_a_table,
    round_model,
)
from arena.league.versions import playing_copies
from arena.pairing.adaptive import Adaptive
from arena.pairing.round import Round, counted_rounds, new_seed
from arena.pairing.round_robin import RoundRobin
from arena.pairing.series import SeriesStart, SeriesTerms
from arena.programs.bot import Bot
from arena.progress import BotSkipped, FolderOpened, Notice, OnProgress
from arena.runtime.conditions import Conditions
from arena.settings.limits import Limits
from arena.settings.tournament import Settings
from arena.storage.history import add_act
from arena.storage.leaderboard import LiveLeaderboard
from arena.storage.series import end_series, read_series
from arena.storage.store import lock_for_play
from arena.tournaments.planning import require_anchor
from arena.tournaments.runner import Runner
from arena.tournaments.series import model_of, play_series, series_terms

_SHORT_ROUND_SECONDS = 8.0
_RETRY_BROKEN_SECONDS = 600.0


@contextlib.asynccontextmanager
async def open_for_play(
    folder: Path, config: LeagueConfig, pool: Pool, report: OnProgress
) -> AsyncIterator["LeaguePlay"]:
    with lock_for_play(folder), await trio.to_thread.run_sync(open_league, folder, config) as league:
        report(FolderOpened(folder))
        yield LeaguePlay(league, pool, report)


async def play_league(folder: Path, config: LeagueConfig, afresh: bool, pool: Pool, report: OnProgress) -> None:
    """With `afresh`, the standings start over. Unfinished play is finished instead, unless that wasn't afresh."""
    async with open_for_play(folder, config, pool, report) as play:
        store = play.league.store
        terms, rounds = read_series(store), store.rounds()
        was_afresh = terms.afresh if terms else bool(rounds) and rounds[-1].afresh
        if not await play.finish_unfinished() or (afresh and not was_afresh):
            await play.play(config.settings, afresh)
        else:
            report(Notice("That play was finished as it was planned. Any other pairing or budget needs another run."))


async def resume_league(folder: Path, config: LeagueConfig, pool: Pool, report: OnProgress) -> None:
    async with open_for_play(folder, config, pool, report) as play:
        await play.finish_unfinished()


def cancel_unfinished(league: League) -> Round | None:
    """Drops the unfinished round, and any that were to follow it. The caller holds the lock for play."""
    store, last = league.store, next(reversed(league.store.rounds()), None)
    if last is None or (store.is_complete(last) and not store.more_to_come()):
        return None
    with store.database.transaction():
        end_series(store)
        if last.stage or not store.is_complete(last):
            store.change_round(replace(last, cancelled=True))
            played = f"{store.matches.count(last.matches):,} of its {len(last.matches):,} matches"
            add_act(store, "cancel", None, f"Round {last.number} was cancelled after {played}, which don't count.")
        else:
            add_act(store, "cancel", None, f"The rounds that were to follow round {last.number} were cancelled.")
    return last


class LeaguePlay:
    """The caller holds the league's lock for play, and calls one method at a time."""

    def __init__(self, league: League, pool: Pool, report: OnProgress) -> None:
        self.league = league
        self._pool = pool
        self._report = report
        self._runner = Runner(league.store, pool, report)
        self._standings = LiveLeaderboard(league.store)
        self._started: set[tuple[Bot, Conditions]] = set()
        self._broken: dict[int, tuple[float, str]] = {}  # When each was last tried, and what was wrong.
        self._short_round_deals = 0

    async def finish_unfinished(self) -> bool:
        """Whether there was anything to finish."""
        store = self.league.store
        terms, last = read_series(store), next(reversed(await trio.to_thread.run_sync(store.rounds)), None)
        if last is None or (terms is None and store.is_complete(last)):
            return False
        self._report(Notice(f"Finishing round {last.number}. Any later submission waits for the next."))
        entries, conditions = store.entries(), self._conditions(last.limits, last.sandbox)
        left = {bot for bot in last.field if entries[bot].withdrawn}.union(last.withdrawn)
        seated = {last.field[place] for table in last.tables for place in table}
        bots, broken = await self._start(set(last.field if terms else seated) - left, conditions)
        if stuck := {bot: broken[bot] for bot in broken if bot in seated or last.stage}:
            raise InputError(self._choices(stuck, f"Or drop round {last.number}: arena league run DIR --cancel"))
        if terms is None:
            await self._runner.play(RoundRobin(last), bots, conditions.sandbox)
        else:
            model = replace(model_of(last), rated=terms.pairing != "knockout")
            tables = partial(every_table, model.field, bots, conditions.rules.sides)
            await play_series(
                terms, model, self._runner, bots, conditions.sandbox, tables, set(model.field) - set(bots)
            )
        return True

    async def play(self, settings: Settings, afresh: bool = False) -> None:
        """By the pairing and the budget in `settings`."""
        league, sides, terms = self.league, settings.rules.sides, series_terms(settings)
        knockout, conditions = settings.pairing == "knockout", self._conditions(settings.limits)
        if knockout and afresh:
            raise InputError("A knockout leaves the standings alone, so it doesn't take --all.")
        current = league.current()
        require_a_table(len(current), sides, "it has")
        require_anchor(settings, [entry.bot.name for entry in current.values()])
        ids = await trio.to_thread.run_sync(knockout_field, league, settings.top) if knockout else list(current)
        if settings.pairing == "round-robin":
            every_table(ids, ids, sides, check_only=True)
        bots, broken = await self._start(ids, conditions)
        if broken and (afresh or knockout):
            raise InputError(self._choices(broken, "Nothing was played."))
        for reason in broken.values():
            self._report(BotSkipped(reason))
        require_a_table(len(bots), sides, "those that start are")
        if settings.anchor:
            await trio.to_thread.run_sync(league.store.put_info, replace(league.store.info(), anchor=settings.anchor))
        rounds = league.store.rounds()
        model = replace(round_model(settings, list(bots), broken, rounds), rated=not knockout)
        earlier = [] if afresh else [plan for plan in counted_rounds(rounds)[-1:] if not knockout]
        if any(
            plan.limits != settings.limits
            or (not terms and plan.pairing == "round-robin" and plan.deals != settings.deals)
            for plan in earlier
        ):
            self._report(
                Notice("The limits or deals have changed. Earlier matches still count, until a round with --all.")
            )
        if terms:
            terms = replace(terms, first_round=len(rounds) + 1, afresh=afresh)
            tables = partial(every_table, model.field, bots, sides)
            played = await play_series(terms, model, self._runner, bots, conditions.sandbox, tables, broken)
        elif played := bool(
            plan := await trio.to_thread.run_sync(lacking_round, settings, model, bots, rounds, afresh)
        ):
            assert plan
            await self._runner.play(RoundRobin(plan), bots, conditions.sandbox)
        if not played:
            self._report(Notice("The ranking is settled." if settings.pairing == "adaptive" else NOTHING_LACKING))

    async def play_final(self, deals: int | None = None) -> None:
        """Afresh. A round robin, unless league.toml asks for adaptive pairing."""
        settings = self.league.config.settings
        if settings.pairing == "knockout":
            settings = replace(settings, pairing="round-robin", top=None)
        await self.play(replace(settings, deals=deals, deals_given=True) if deals else settings, afresh=True)

    async def play_knockout(self, top: int | None = None) -> None:
        await self.play(replace(self.league.config.settings, pairing="knockout", top=top, duration=None, matches=None))

    async def cancel_unfinished(self) -> Round | None:
        return await trio.to_thread.run_sync(cancel_unfinished, self.league)

    async def play_adaptive_round(self) -> bool:
        """One of a few seconds, among the current versions. False if the ranking is settled, or too few can play."""
        league, settings = self.league, self.league.config.settings
        conditions, began = self._conditions(settings.limits), time.monotonic()
        current = await trio.to_thread.run_sync(league.current)
        resting = {bot for bot, (when, _) in self._broken.items() if began - when < _RETRY_BROKEN_SECONDS}
        bots, broken = await self._start(current.keys() - resting, conditions)
        for bot, reason in broken.items():
            self._report(BotSkipped(reason))
            self._broken[bot] = began, reason
        absent, workers = current.keys() - bots.keys(), max(1, self._pool.size)

        def choose() -> Round | None:
            totals, rounds = self._standings.running_totals(), league.store.rounds()
            top = settings.top if settings.pairing == "adaptive" else None
            terms = SeriesTerms("adaptive", new_seed(), len(rounds) + 1, afresh=False, top=top)
            start = SeriesStart(terms, round_model(settings, list(bots), absent, rounds), rounds, settings.rules.sides)
            return Adaptive(start, totals, absent, max(workers, self._short_round_deals)).next_round()

        if len(bots) < settings.rules.sides or not (plan := await trio.to_thread.run_sync(choose)):
            await self._runner.stop_bots()
            return False
        began, deals = time.monotonic(), len(plan.tables) * plan.deals
        await self._runner.play(RoundRobin(plan), bots, conditions.sandbox, keep_bots=True)
        self._short_round_deals = int(deals * min(4, _SHORT_ROUND_SECONDS / (time.monotonic() - began)))
        return True

    def _conditions(self, limits: Limits, sandboxed: bool = False) -> Conditions:
        return Conditions(self.league.config.settings.rules, limits, self.league.sandbox(even_if_off=sandboxed))

    async def _start(self, ids: Iterable[int], conditions: Conditions) -> tuple[dict[int, Bot], dict[int, str]]:
        """The bots that start, in the order given, and what is wrong with the others."""
        ids = list(ids) if isinstance(ids, list) else sorted(ids)
        copies = await playing_copies(self.league, ids, self._pool, self._report)
        untried = {bot: copies[bot] for bot in copies if (copies[bot], conditions) not in self._started}
        broken = await find_broken_bots(self._pool, conditions, untried, self._report)
        bots = {bot: copies[bot] for bot in ids if bot not in broken}
        self._started = {(bot, conditions) for bot in bots.values()}
        return bots, broken

    def _choices(self, broken: dict[int, str], last_words: str) -> str:
        advice = (
            "Mend what it needs, or take it out with: arena league withdraw DIR NAME\n"
            "Before a new round, you can also submit a version that works, or restore an earlier one."
        )
        return "\n".join([*broken.values(), advice, last_words])
