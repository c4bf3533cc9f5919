"""A tuning's result, as text or JSON."""

import json
from dataclasses import asdict

from tabulate import tabulate

from arena.records.exported import FORMAT
from arena.render.text.comparison import result_as_text
from arena.storage.store import Store
from arena.text import counted, printable
from arena.workbench.tuning.run import read_tuning

_VERDICTS = {
    "better": "Better: the best values beat the first ones on new deals.",
    "not better": "Not better: on new deals, the best values gain less than 10 Elo on the first ones, if anything.",
    "undecided": "Undecided: new deals didn't show that the best values beat the first ones.",
}


def tuning_report(store: Store) -> str:
    """In the format that it was started with."""
    result = read_tuning(store)
    search, comparison = result.search, result.comparison
    if store.info().output_format == "json":
        about = {"format": FORMAT, "bot": result.bot, "first": search.first, "best": result.best, "deals": result.deals}
        return json.dumps(about | {"verdict": comparison.verdict, "comparison": asdict(comparison)}, indent=1)
    rows = [
        [printable(key), search.first[key], result.best[key], f"{low} to {high}"]
        for key, (low, high) in search.ranges.items()
    ]
    alignment = ["left", "right", "right", "left"]
    table = tabulate(rows, ["Variable", "First", "Best", "Range"], disable_numparse=True, colalign=alignment)
    _, figures = result_as_text(comparison, "The best values", "The first values").split("\n\n")
    title = f"{printable(result.bot)}, tuned on {counted(result.deals, 'deal')}."
    return "\n\n".join([title, table, _VERDICTS[comparison.verdict], figures])
