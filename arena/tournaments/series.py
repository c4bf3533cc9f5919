"""Playing a pairing of many rounds, so that it can be resumed with what is left of its budget."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import trio

from arena.errors import InputError, ungrouped_errors
from arena.pairing.extension import Extension
from arena.pairing.passes import RoundRobinPasses
from arena.pairing.round import Round, counted_rounds, new_seed
from arena.pairing.series import Series, SeriesStart, SeriesTerms
from arena.pairing.tables import Table
from arena.programs.bot import Bot
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.settings.tournament import Settings
from arena.storage.series import end_series, put_series
from arena.storage.store import Store
from arena.tournaments.runner import Runner

_SAVE_SECONDS = 5


def series_terms(settings: Settings) -> SeriesTerms | None:
    """None for a round robin with no budget, which is one round."""
    if settings.pairing == "round-robin" and settings.top:
        raise InputError("--top needs --pairing adaptive or --pairing knockout.")
    if settings.pairing == "knockout" and settings.rules.sides != 2:
        raise InputError(
            f"A knockout needs a game of two sides, and this has {settings.rules.sides}. Use duel or teams."
        )
    if settings.pairing == "knockout" and settings.top == 1:
        raise InputError("A knockout needs --top 2 or more.")
    if settings.pairing != "round-robin" and (settings.gauntlet or settings.max_tables):
        raise InputError(f"--gauntlet and --max-tables choose a round robin's tables, so not with {settings.pairing}.")
    seconds = settings.duration and settings.duration / 1000
    terms = SeriesTerms(
        settings.pairing, settings.seed or new_seed(), 1, True, None, settings.top, settings.matches, seconds
    )
    if terms.has_budget:
        return replace(terms, deals=settings.deals if settings.deals_given else None)
    return None if settings.pairing == "round-robin" else replace(terms, deals=settings.deals)


def make_series(
    start: SeriesStart, store: Store | None, tables: Callable[[], Sequence[Table]], absent: Collection[int] = ()
) -> Series:
    """It blocks. `tables` gives a round robin's, and `absent` bots can't play."""
    terms, sides = start.terms, start.sides
    own = [plan for plan in start.stored if plan.number >= terms.first_round]
    counted = counted_rounds(own if terms.afresh else start.stored)
    if terms.pairing == "round-robin":
        return RoundRobinPasses(start, tables(), counted)
    if terms.pairing == "extension":
        return Extension(start)
    from arena.pairing.adaptive import Adaptive  # These bring numpy, which is slow to import.
    from arena.pairing.knockout import Knockout
    from arena.ratings.totals import RunningTotals
    from arena.records.outcomes import outcomes_of
    from arena.storage.leaderboard import outcomes_in

    rounds = own if terms.pairing == "knockout" else counted
    outcomes = outcomes_in(store, rounds) if store else outcomes_of([], sides)
    return (
        Knockout(start, outcomes) if terms.pairing == "knockout" else Adaptive(start, RunningTotals(outcomes), absent)
    )


async def play_series(
    terms: SeriesTerms,
    model: Round,
    runner: Runner,
    bots: Mapping[int, Bot],
    sandbox: Sandbox | None,
    tables: Callable[[], Sequence[Table]],
    absent: Collection[int] = (),
) -> bool:
    """From wherever the store stands to its end. Returns whether the series had any round."""
    store, started = runner.store, time.monotonic()

    def clock() -> float:
        return terms.seconds_played + time.monotonic() - started

    def save_clock() -> None:
        put_series(store, replace(terms, seconds_played=clock()))

    async def save_clock_often() -> None:
        while terms.most_seconds is not None:
            await trio.sleep(_SAVE_SECONDS)
            await trio.to_thread.run_sync(save_clock)

    def begin() -> Series:
        series = make_series(
            SeriesStart(terms, model, store.rounds(), store.info().rules.sides, clock), store, tables, absent
        )
        if series.rounds:
            return series
        if first := series.next_round():
            with store.database.transaction():
                save_clock()
                series.resume(store.begin_round(first))
        return series

    series = await trio.to_thread.run_sync(begin)
    if series.rounds:
        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(save_clock_often)
                await runner.play(series, bots, sandbox)
                nursery.cancel_scope.cancel()
        await trio.to_thread.run_sync(end_series, store)
    return bool(series.rounds)


def model_of(plan: Round) -> Round:
    """For later rounds like it."""
    return Round("", plan.field, (), 0, plan.limits, sandbox=plan.sandbox)
