"""Playing a league's next round, or the rest of one that was interrupted."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.bot import Bot
from arena.errors import InputError
from arena.league.folder import BUILT, SOURCE, League, open_league
from arena.results.standings import counted_rounds
from arena.results.store import claim
from arena.schedule.round import Round, new_seed, timestamp
from arena.schedule.tables import all_tables
from arena.text import counted
from arena.tournament.jobs import Setup
from arena.tournament.lifecycle import open_pool, ready_bots, resumable, resume_command, run_interruptibly
from arena.tournament.runner import Observer, Runner


def play_league(league: League, afresh: bool, observer: Observer) -> None:
    """With `afresh`, every table is played again and the standings start over."""
    command = resume_command(league.folder, league.config.settings, "league run") + ["--all"] * afresh
    with claim(league.folder), resumable(lambda: command):
        rounds = league.store.rounds()
        if rounds and not league.store.is_complete(rounds[-1]):
            observer.warn(f"Finishing round {rounds[-1].number}. Any later submission waits for the next.")
            run_interruptibly(lambda: _finish_round(league, rounds[-1], observer))
            if rounds[-1].afresh or not afresh:
                return
        run_interruptibly(lambda: _play_new_round(league, rounds, afresh, observer))


def resume_league(folder: Path, flags: Mapping[str, Any], observer: Observer) -> None:
    """Finish the last round, and start no other."""
    with open_league(folder, flags) as league:
        if not all(map(league.store.is_complete, league.store.rounds()[-1:])):
            play_league(league, False, observer)


async def _finish_round(league: League, plan: Round, observer: Observer) -> None:
    bots = _playing_copies(league, plan.field)
    entries = league.store.entries()
    sandbox = league.sandbox(here=not league.config.settings.cluster, even_if_off=plan.sandbox)
    setup = Setup(league.store.rules, plan.limits, bots, sandbox, submitted=True)
    async with open_pool(setup, league.config.settings, observer) as pool:
        # Withdrawing an entrant that no longer starts lets the round end, with its forfeits.
        await ready_bots(pool, {bot: bots[bot] for bot in bots if not entries[bot].withdrawn}, False, observer)
        await Runner(league.store, plan, observer).run(pool)


async def _play_new_round(league: League, rounds: list[Round], afresh: bool, observer: Observer) -> None:
    settings = league.config.settings
    bots = _playing_copies(league, league.current())
    _require_a_table(len(bots), settings.rules.sides, "it has")
    earlier = [] if afresh else counted_rounds(rounds)
    if earlier and (earlier[-1].limits, earlier[-1].deals) != (settings.limits, settings.deals):
        observer.warn("The limits or deals have changed. Earlier matches still count, until a round with --all.")
    met = {frozenset(plan.field[place] for place in table) for plan in earlier for table in plan.tables}
    setup = Setup(settings.rules, settings.limits, bots, league.sandbox(here=not settings.cluster), submitted=True)
    async with open_pool(setup, settings, observer) as pool:
        field = await ready_bots(pool, bots, True, observer)
        _require_a_table(len(field), settings.rules.sides, "those that start are")
        tables = all_tables(len(field), settings.rules.sides)
        lacking = tuple(table for table in tables if frozenset(field[place] for place in table) not in met)
        if not lacking:
            observer.warn("Every table has been played with the current versions.")
            return
        # One that sits this round out keeps its place in the standings, from the matches that it has.
        field += [bot for bot in bots if bot not in field and any(bot in table for table in met)]
        first_deal = rounds[-1].deal_number(len(rounds[-1].tables), 0) if rounds else 0
        plan = Round(new_seed(), tuple(field), lacking, settings.deals, settings.limits, timestamp(), settings.sandbox)
        plan = replace(plan, number=len(rounds) + 1, first_deal=first_deal, afresh=afresh)
        league.store.put(rounds=[plan])
        observer.warn(f"Round {plan.number}: {plan.announcement()}")
        await Runner(league.store, plan, observer).run(pool)


def _playing_copies(league: League, ids: Iterable[int]) -> dict[int, Bot]:
    entries = league.store.entries()
    bots = {}
    for number in ids:
        bot = entries[number].bot
        version = (league.folder / bot.folder).resolve()
        if league.config.settings.cluster:
            bots[number] = replace(bot, folder=str(version / SOURCE))  # Each worker builds its own.
        else:
            bots[number] = replace(bot, folder=str(version / BUILT), build=())
    return bots


def _require_a_table(entrants: int, sides: int, which: str) -> None:
    if entrants < sides:
        raise InputError(
            f"The league's game needs {sides} entrants, and {which} {counted(entrants, 'entrant')}. "
            "Add more with: arena submit SOURCE --league DIR"
        )
