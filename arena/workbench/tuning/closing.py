"""The comparison that ends a tuning. It is an ordinary one, in a folder inside the tuning's."""

from dataclasses import replace
from pathlib import Path

from arena.execution.pool import Pool
from arena.pairing.round import derived_seed
from arena.progress import FolderOpened, Notice, OnProgress, ProgressEvent
from arena.ratings.sequential_test import ComparisonResult
from arena.settings.comparison import Question
from arena.settings.tournament import Settings
from arena.storage.comparisons import read_result
from arena.storage.database import DATABASE
from arena.storage.store import Store
from arena.storage.tunings import Search
from arena.tournaments.comparison import play_comparison, resume_comparison
from arena.tournaments.field import Field
from arena.tournaments.tournament import ReadyTournament, first_round
from arena.tournaments.variants import variant, with_copies
from arena.workbench.tuning.optimiser import Values
from arena.workbench.tuning.tuner import spell_values

COMPARISON = "comparison"
_DEALS = 2000, 20_000  # It may take as many as the search did, within these.


async def compare_with_first(
    store: Store, search: Search, field: Field, best: Values, pool: Pool, report: OnProgress
) -> None:
    def report_as_tuning(event: ProgressEvent) -> None:
        if not isinstance(event, FolderOpened):  # It is the tuning's folder that resumes.
            report(event)

    report(Notice(f"Comparing {spell_values(best)} with the first values, on new deals."))
    folder, rules = store.folder / COMPARISON, store.info().rules
    if (folder / DATABASE).exists():  # The caller has seen to the bot's files.
        return await resume_comparison(folder, True, pool, report_as_tuning)
    entry, tuned = variant(field, 0, "-tuned", best)
    pair = replace(field, entries=[entry, field.entries[0]], bots={0: tuned, 1: field.bots[0]})
    table = with_copies(pair, [1] * (rules.sides - 2))
    deals, seed = sorted([*_DEALS, search.deals])[1], derived_seed(search.seed, len(store.rounds()) + 1)
    settings = Settings(rules, search.limits, deals=deals, out=folder, seed=seed, sandbox=search.sandbox)
    ready = ReadyTournament(settings, table, first_round(table, settings, None))
    await play_comparison(Question(max_deals=deals), ready, pool, report_as_tuning)


def read_comparison(folder: Path) -> tuple[dict[str, str], ComparisonResult] | None:
    """The tuned bot's variables, and the result once there is one."""
    if not (folder / COMPARISON / DATABASE).exists():
        return None
    with Store.open(folder / COMPARISON) as store:
        result = read_result(store)
        return (store.entries()[0].bot.env, result) if result else None
