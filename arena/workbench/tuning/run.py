"""Starting a tuning, finishing one that was interrupted, and reading its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from arena.execution.pool import Pool
from arena.pairing.round import Round, new_seed, timestamp
from arena.programs.bot import Bot
from arena.progress import Notice, OnProgress
from arena.ratings.sequential_test import ComparisonResult
from arena.settings.tournament import Settings
from arena.storage.rows import EventInfo
from arena.storage.store import Store, require_unused
from arena.storage.tunings import Search, put_search, read_search
from arena.text import counted
from arena.tournaments.field import Field, new_field, stored_field
from arena.tournaments.planning import make_folder
from arena.tournaments.tournament import store_for_play
from arena.tournaments.variants import with_copies
from arena.workbench.tuning.closing import compare_with_first, read_comparison
from arena.workbench.tuning.generations import generation_depths, tables_in_generation
from arena.workbench.tuning.optimiser import Values
from arena.workbench.tuning.tuner import Tuner
from arena.workbench.tuning.variables import first_values, manifest_of, write_values


@dataclass(frozen=True)
class ReadyTuning:
    """Its bots have started, and nothing has been written."""

    settings: Settings
    field: Field
    search: Search
    size: str


@dataclass(frozen=True)
class TuningResult:
    bot: str
    search: Search
    best: Values
    deals: int  # Without those of the comparison.
    comparison: ComparisonResult


async def prepare_tuning(settings: Settings, write: bool, pool: Pool, report: OnProgress) -> ReadyTuning:
    """The first of the settings' bots is tuned against the rest, or with none against its own first values."""

    def check(bots: Sequence[Bot]) -> None:
        first_values(bots[0])
        if write:
            manifest_of(bots[0])

    if settings.out:
        require_unused(settings.out)
    sides = settings.rules.sides
    field = await new_field(settings, pool, report, check)
    named = list(field.bots)[1:] or [0]
    field = with_copies(field, (named * sides)[len(named) : sides - 1])
    opponents = sorted({*named, *field.bots.keys() - {0}})
    bot, seed = field.bots[0], settings.seed or new_seed()
    search = Search(
        bot.tune,
        first_values(bot),
        opponents,
        settings.deals,
        seed,
        settings.limits,
        settings.sandbox,
        timestamp(),
        write,
    )
    depths = generation_depths(search, sides)
    deals = sum(depths) * tables_in_generation(search, sides)
    size = f"{counted(len(bot.tune), 'variable')}, {counted(len(depths), 'generation')}, {counted(deals, 'deal')}"
    return ReadyTuning(settings, field, search, f"{size}, {deals * sides:,} matches, and then a comparison.")


async def play_tuning(ready: ReadyTuning, pool: Pool, report: OnProgress) -> Path:
    """Returns its folder, which then holds the result."""
    settings, folder = ready.settings, make_folder(ready.settings)

    def create() -> None:
        info = EventInfo("tuning", settings.name or "Dominoes tuning", settings.rules, settings.format)
        with Store.creating(folder, info, ready.field.entries) as store:
            put_search(store, ready.search)

    async with store_for_play(folder, report, create) as store:
        report(Notice(ready.size))
        await _play(store, ready.search, ready.field, pool, report)
    return folder


async def resume_tuning(folder: Path, allow_changed: bool, pool: Pool, report: OnProgress) -> None:
    async with store_for_play(folder, report) as store:
        if read_comparison(folder) is None:
            search = read_search(store)
            bots = tuple(sorted({0, *search.opponents}))
            plan = Round(search.seed, bots, (), 0, search.limits, search.started, search.sandbox)
            await _play(store, search, await stored_field(store, plan, allow_changed, pool, report), pool, report)


def read_tuning(store: Store) -> TuningResult:
    """Of one that has finished."""
    search, compared = read_search(store), read_comparison(store.folder)
    assert compared
    variables, comparison = compared
    best = {key: type(low)(variables[key]) for key, (low, _) in search.ranges.items()}
    return TuningResult(store.entries()[0].bot.name, search, best, store.rounds()[-1].next_deal, comparison)


def write_if_asked(folder: Path, report: OnProgress) -> None:
    """Once, when it has finished and its pool has closed, so that no edit is seen during play."""
    with Store.open(folder) as store:
        result, bot = read_tuning(store), store.entries()[0].bot
    if not result.search.write:
        return
    if result.comparison.verdict == "better":
        write_values(path := manifest_of(bot), result.best)
        report(Notice(f"Saved the best values in {path}"))
    else:
        report(Notice("No gain was shown, so bot.toml is left as it was."))
    with Store.open(folder, writing=True) as store:
        put_search(store, msgspec.structs.replace(result.search, write=False))


async def _play(store: Store, search: Search, field: Field, pool: Pool, report: OnProgress) -> None:
    best = await Tuner(store, search, field, pool, report).run()
    await compare_with_first(store, search, field, best, pool, report)
