"""A league's entrants. One exists from the time it joins, with or without a version."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from arena.pairing.round import timestamp
from arena.storage.entries import Entry, current_entries
from arena.storage.store import Store


@dataclass(frozen=True)
class Entrant:
    id: int  # It survives a rename.
    name: str
    joined: str
    withdrawn: bool
    platform: str | None  # Moodle or Canvas, if it was imported from one.
    platform_id: str | None  # Never published.
    versions: dict[int, Entry]  # By bot id, oldest first.
    current_id: int | None  # The bot id of its current version, even while it is withdrawn.

    @property
    def current(self) -> Entry | None:
        return None if self.current_id is None else self.versions[self.current_id]


def read_entrants(store: Store) -> dict[int, Entrant]:
    """By id, in the order that they joined."""
    query = "SELECT id, name, joined, withdrawn, platform, platform_id FROM entrants ORDER BY id"
    while True:
        rows, entries = store.database.query(query), store.entries()
        if rows == store.database.query(query):  # Otherwise a rename came between the two.
            break
    current = current_entries(entries)
    versions: dict[str, dict[int, Entry]] = defaultdict(dict)
    for number, entry in enumerate(entries):
        versions[entry.bot.name][number] = entry
    return {
        number: Entrant(number, name, joined, bool(withdrawn), platform, platform_id, versions[name], current.get(name))
        for number, name, joined, withdrawn, platform, platform_id in rows
    }


def add_entrant(store: Store, name: str) -> int:
    with store.database.transaction() as db:
        return db.execute("INSERT INTO entrants (name, joined) VALUES (?, ?)", [name, timestamp()]).lastrowid or 0


def set_platform_id(store: Store, entrant: int, platform: str, platform_id: str) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET platform = ?, platform_id = ? WHERE id = ?", [platform, platform_id, entrant])


def set_name(store: Store, entrant: Entrant, name: str) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET name = ? WHERE id = ?", [name, entrant.id])
        db.execute(
            "UPDATE bots SET name = ?, former_names = json_insert(former_names, '$[#]', name) WHERE name = ?",
            [name, entrant.name],
        )
        db.execute("UPDATE history SET entrant = ? WHERE entrant = ?", [name, entrant.name])
        db.execute("UPDATE event SET anchor_bot = ? WHERE anchor_bot = ?", [name, entrant.name])


def set_withdrawn(store: Store, entrant: Entrant) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET withdrawn = 1 WHERE id = ?", [entrant.id])
        db.execute("UPDATE bots SET withdrawn = 1 WHERE name = ?", [entrant.name])


def set_benchmark(store: Store, entrant: Entrant) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE bots SET benchmark = 1 WHERE name = ?", [entrant.name])


def set_current(store: Store, entrant: Entrant, bot_id: int | None, restored: bool) -> None:
    """Ends a withdrawal too. Restoring undoes it, even for an earlier version that the standings still show."""
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET withdrawn = 0 WHERE id = ?", [entrant.id])
        db.execute("UPDATE bots SET restored = 0 WHERE name = ?", [entrant.name])
        if restored:
            db.execute("UPDATE bots SET withdrawn = 0, restored = (id IS ?) WHERE name = ?", [bot_id, entrant.name])


def identical_groups(entrants: Sequence[Entrant]) -> list[list[str]]:
    """The names of those whose current versions hold the same files."""
    entries = [entrant.current for entrant in entrants if entrant.current]
    contents = {entry.sha256: entry.contents_sha256 for entry in entries if entry.contents_sha256}
    groups = defaultdict(list)
    for entry in entries:
        groups[contents.get(entry.sha256, entry.sha256)].append(entry.bot.name)
    return [names for names in groups.values() if len(names) > 1]
