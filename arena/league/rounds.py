"""Playing a league's next round, or the rest of one that was interrupted."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.execution.trial_launch import ready_bots
from arena.league.config import LeagueConfig
from arena.league.folder import League, open_league
from arena.league.versions import playing_copies
from arena.pairing.round import Round, counted_rounds, new_seed
from arena.pairing.round_robin import RoundRobin
from arena.pairing.tables import all_tables
from arena.progress import FolderOpened, Notice, OnProgress
from arena.runtime.conditions import Conditions
from arena.storage.store import lock_for_play
from arena.text import counted
from arena.tournaments.runner import Runner


async def play_league(folder: Path, config: LeagueConfig, afresh: bool, pool: Pool, report: OnProgress) -> None:
    """With `afresh`, every table is played again and the standings start over."""
    async with _open_for_play(folder, config, report) as league:
        finished = await _finish_last_round(league, pool, report)
        if not finished or (afresh and not finished.afresh):
            await _play_new_round(league, afresh, pool, report)


async def resume_league(folder: Path, config: LeagueConfig, pool: Pool, report: OnProgress) -> None:
    """Finish the last round, and start no other."""
    async with _open_for_play(folder, config, report) as league:
        await _finish_last_round(league, pool, report)


@contextlib.asynccontextmanager
async def _open_for_play(folder: Path, config: LeagueConfig, report: OnProgress) -> AsyncIterator[League]:
    with lock_for_play(folder), await trio.to_thread.run_sync(open_league, folder, config) as league:
        report(FolderOpened(folder))
        yield league


async def _finish_last_round(league: League, pool: Pool, report: OnProgress) -> Round | None:
    """Returns it, if it was unfinished."""
    plan = next(reversed(league.store.rounds()), None)
    if plan is None or league.store.is_complete(plan):
        return None
    report(Notice(f"Finishing round {plan.number}. Any later submission waits for the next."))
    bots, entries = await playing_copies(league, plan.field, pool, report), league.store.entries()
    conditions = Conditions(league.config.settings.rules, plan.limits, league.sandbox(even_if_off=plan.sandbox))
    # Withdrawing an entrant that no longer starts lets the round end, with its forfeits.
    await ready_bots(pool, conditions, {bot: bots[bot] for bot in bots if not entries[bot].withdrawn}, report)
    await Runner(league.store, pool, report).play(RoundRobin(plan), bots, conditions.sandbox)
    return plan


async def _play_new_round(league: League, afresh: bool, pool: Pool, report: OnProgress) -> None:
    settings, rounds = league.config.settings, league.store.rounds()
    bots = await playing_copies(league, league.current(), pool, report)
    _require_a_table(len(bots), settings.rules.sides, "it has")
    earlier = [] if afresh else counted_rounds(rounds)
    if earlier and (earlier[-1].limits, earlier[-1].deals) != (settings.limits, settings.deals):
        report(Notice("The limits or deals have changed. Earlier matches still count, until a round with --all."))
    met = {frozenset(plan.field[place] for place in table) for plan in earlier for table in plan.tables}
    conditions = Conditions(settings.rules, settings.limits, league.sandbox())
    field = await ready_bots(pool, conditions, bots, report, skip_broken=True)
    _require_a_table(len(field), settings.rules.sides, "those that start are")
    tables = all_tables(len(field), settings.rules.sides)
    lacking = tuple(table for table in tables if frozenset(field[place] for place in table) not in met)
    if not lacking:
        report(Notice("Every table has been played with the current versions."))
        return
    # One that sits this round out keeps its place in the standings, from the matches that it has.
    field += [bot for bot in bots if bot not in field and any(bot in table for table in met)]
    first_deal = rounds[-1].deal_number(len(rounds[-1].tables), 0) if rounds else 0
    plan = Round(new_seed(), tuple(field), lacking, settings.deals, settings.limits, sandbox=settings.sandbox)
    plan = replace(plan, number=len(rounds) + 1, first_deal=first_deal, afresh=afresh)
    await Runner(league.store, pool, report).play(RoundRobin(plan), bots, conditions.sandbox)


def _require_a_table(entrants: int, sides: int, which: str) -> None:
    if entrants < sides:
        raise InputError(
            f"The league's game needs {sides} entrants, and {which} {counted(entrants, 'entrant')}. "
            "Add more with: arena submit SOURCE --league DIR"
        )
