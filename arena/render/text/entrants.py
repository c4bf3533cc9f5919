"""The list of a league's entrants."""

from tabulate import tabulate

from arena.storage.store import Store
from arena.text import printable


def entrants_table(store: Store) -> str:
    rounds = store.rounds()
    playing = rounds[-1].field if rounds else ()
    latest = store.latest_entries()
    rows = [
        [
            printable(name),
            entry.version,
            "withdrawn" if entry.withdrawn else "playing" if number in playing else "waiting",
            (entry.submitted or "")[:16].replace("T", " "),
            entry.sha256[:12],
            (entry.commit or "")[:8],
            printable(entry.bot.author),
        ]
        for name, (number, entry) in sorted(latest.items(), key=lambda item: item[0].casefold())
    ]
    headers = ["Entrant", "Version", "State", "Submitted (UTC)", "SHA-256", "Commit", "Author"]
    return tabulate(rows, headers, disable_numparse=True) if rows else "There are no entrants yet."
