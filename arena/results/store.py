"""Everything that a tournament or a league has recorded."""

import contextlib
import json
import shlex
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arena.bot import Bot
from arena.dominoes import Rules
from arena.errors import InputError
from arena.faults import Fault
from arena.files import locked, require_room_for_folder
from arena.record import SIDE, Record
from arena.results.database import DATABASE, SCHEMA, connect, explained
from arena.results.played import Played
from arena.schedule.round import Round

_ROWS_AT_ONCE = 2000  # A long read would keep a running tournament from saving.
_RESULT_FILES = (DATABASE, "leaderboard.md", "leaderboard.json", "leaderboard.csv")


@dataclass(frozen=True)
class Entry:
    """A stored bot, whose id is its place in `Store.entries()`."""

    bot: Bot
    sha256: str  # Of its files.
    # The rest is for a league, where each version of an entrant is an entry.
    version: int | None = None
    submitted: str | None = None
    commit: str | None = None
    withdrawn: bool = False

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Entry":
        bot: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in fields.pop("bot").items()
        }
        return cls(Bot(**bot), **fields)


class Store:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = connection

    @classmethod
    @contextlib.contextmanager
    def open(cls, folder: Path, writing: bool = False) -> Iterator["Store"]:
        """To add matches, hold `claim(folder)` too."""
        with connect(folder, writing) as connection:
            yield cls(folder, connection)

    @classmethod
    def create(cls, folder: Path, about: dict[str, Any], entries: Sequence[Entry], rounds: Sequence[Round]) -> None:
        """The database appears whole or not at all. `about` holds kind, name and rules, and may hold more."""
        require_unused(folder)
        draft = folder / f".{DATABASE}.new"
        draft.unlink(missing_ok=True)
        with explained(folder / DATABASE), contextlib.closing(sqlite3.connect(draft)) as connection:
            connection.executescript(SCHEMA)
            store = cls(folder, connection)
            store.put(about, dict(enumerate(entries)), rounds)
        draft.rename(folder / DATABASE)

    def put(
        self,
        about: dict[str, Any] | None = None,
        entries: dict[int, Entry] | None = None,
        rounds: Sequence[Round] = (),
    ) -> None:
        """Add or replace these in one step."""
        tables: dict[str, dict[Any, Any]] = {
            "about": about or {},
            "bots": entries or {},
            "rounds": {plan.number: plan for plan in rounds},
        }
        with explained(self.folder / DATABASE), self._db:
            for table, rows in tables.items():
                packed = [(key, json.dumps(value, default=asdict)) for key, value in rows.items()]
                self._db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", packed)

    def add_matches(self, records: Sequence[Record]) -> None:
        rows = [(r.match, r.sides, json.dumps(r.faults) if r.faults else None, r.hands) for r in records]
        with explained(self.folder / DATABASE), self._db:
            self._db.executemany("INSERT INTO matches VALUES (?, ?, ?, ?)", rows)

    def cut_short(self, plan: Round, about: dict[str, Any]) -> None:
        """Replace the last round with `plan`, which has fewer deals, and drop the matches beyond it, in one step."""
        with explained(self.folder / DATABASE), self._db:
            self._db.execute("DELETE FROM matches WHERE match >= ?", [plan.matches.stop])
            self.put(about, rounds=[plan])  # Its commit covers the deletion.

    def about(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM about WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else None

    @property
    def name(self) -> str:
        return str(self.about("name"))

    @property
    def kind(self) -> str:
        """tournament, comparison or league."""
        return str(self.about("kind"))

    @property
    def rules(self) -> Rules:
        return Rules(**self.about("rules"))

    def entries(self) -> list[Entry]:
        rows = self._db.execute("SELECT entry FROM bots ORDER BY id").fetchall()
        return [Entry.from_json(json.loads(entry)) for (entry,) in rows]

    def latest_entries(self) -> dict[str, tuple[int, Entry]]:
        """By name: the id and the entry of its latest version."""
        return {entry.bot.name: (number, entry) for number, entry in enumerate(self.entries())}

    def rounds(self) -> list[Round]:
        rows = self._db.execute("SELECT plan FROM rounds ORDER BY number").fetchall()
        return [Round.from_json(json.loads(plan)) for (plan,) in rows]

    def count(self, matches: range) -> int:
        query = "SELECT count(*) FROM matches WHERE match >= ? AND match < ?"
        return int(self._db.execute(query, [matches.start, matches.stop]).fetchone()[0])

    def is_complete(self, plan: Round) -> bool:
        return self.count(plan.matches) == len(plan.matches)

    def played(self, matches: range) -> Played:
        played = Played()
        for rows in self._batches("match", "match", matches):
            for (match,) in rows:
                played.add(match)
        return played

    def faulted_bots(self, matches: range) -> dict[int, list[int]]:
        """Bots' ids by match, for the matches that have a fault."""
        return {
            match: [bot for bot, _, _, fault, *_ in SIDE.iter_unpack(sides) if fault]
            for rows in self._batches("match", "match, sides", matches, "faults IS NOT NULL")
            for match, sides in rows
        }

    def record(self, match: int) -> Record:
        found = list(self.records(range(match, match + 1))) if 0 <= match < 2**62 else []
        if not found:
            (last,) = self._db.execute("SELECT max(match) FROM matches").fetchone()
            held = "It has none yet." if last is None else f"Its matches are numbered from 0 to {last}."
            raise InputError(f"{self.folder} has no match {match}. {held}")
        return found[0]

    def records(self, matches: range = range(2**62)) -> Iterator[Record]:
        """In order of number."""
        for rows in self._batches("match", "match, sides, hands, faults", matches):
            for match, sides, hands, faults in rows:
                yield Record(match, sides, hands, tuple(map(Fault._make, json.loads(faults))) if faults else ())

    def summaries(self) -> Iterator[list[tuple[int, int, bytes]]]:
        """Batches of (row, match, sides), in the order that is quickest to read."""
        return self._batches("rowid", "rowid, match, sides", range(2**62))

    def _batches(self, key: str, columns: str, span: range, condition: str = "TRUE") -> Iterator[list[Any]]:
        """`key` must be the first of the columns."""
        query = f"SELECT {columns} FROM matches WHERE {key} >= ? AND {key} < ? AND {condition} ORDER BY {key} LIMIT ?"
        start = span.start
        while rows := self._db.execute(query, [start, span.stop, _ROWS_AT_ONCE]).fetchall():
            yield rows
            start = rows[-1][0] + 1


def claim(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Be the only arena that plays into this folder."""
    return locked(folder, f"Another arena is playing in {folder}. Wait for it, or stop it first.")


def require_unused(folder: Path) -> None:
    require_room_for_folder(folder)
    if (folder / DATABASE).exists():
        mend = f"Choose another folder, or continue it with: arena resume {shlex.quote(str(folder))}"
        raise InputError(f"{folder} already holds a tournament. {mend}")
    for name in _RESULT_FILES:
        if (folder / name).exists():
            raise InputError(f"{folder} already holds a {name}, which would be overwritten. Choose another folder.")
