"""What an organiser has done that a reader should know of. All of it is published, and `verify` lists it."""

from dataclasses import dataclass

from arena.pairing.round import timestamp
from arena.storage.store import Store


@dataclass(frozen=True)
class Act:
    time: str
    kind: str  # One word, such as withdraw or cancel.
    entrant: str | None
    text: str  # A whole sentence.


def add_act(store: Store, kind: str, entrant: str | None, text: str) -> None:
    with store.database.transaction() as db:
        query = "INSERT INTO history (time, kind, entrant, text) VALUES (?, ?, ?, ?)"
        db.execute(query, [timestamp(), kind, entrant, text])


def read_history(store: Store) -> list[Act]:
    """Oldest first."""
    return [Act(*row) for row in store.database.query("SELECT time, kind, entrant, text FROM history ORDER BY number")]


def last_act(store: Store, *kinds: str) -> Act | None:
    query = f"SELECT time, kind, entrant, text FROM history WHERE kind IN ({', '.join('?' * len(kinds))})"
    return next((Act(*row) for row in store.database.query(f"{query} ORDER BY number DESC LIMIT 1", kinds)), None)
