"""Everything that a tournament or a league has recorded."""

import contextlib
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Row
from typing import Self, TypeVar

from arena.errors import InputError
from arena.files import locked, require_room_for_folder
from arena.pairing.commitment import commitment_of
from arena.pairing.round import Round, seed_hash, timestamp
from arena.storage import rows, soundness
from arena.storage.database import DATABASE, Database, create_database, damaged, open_database
from arena.storage.entries import Entry, entry_row, read_entry
from arena.storage.matches import MatchTable
from arena.storage.rows import EventInfo

T = TypeVar("T")
_RESULT_FILES = (DATABASE, "leaderboard.md", "leaderboard.json", "leaderboard.csv")


class Store:
    """Its methods block, and threads may share it."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.database = database
        self.matches = MatchTable(database)
        self._known_rounds: tuple[int, list[Round]] = (0, [])  # With the revision that they were read at.

    @classmethod
    def open(cls, folder: Path, writing: bool = False) -> Self:
        """Use it in a `with` block. To add matches, hold `lock_for_play(folder)` too."""
        with contextlib.ExitStack() as on_error:
            on_error.enter_context(store := cls(folder, open_database(folder, writing)))
            soundness.require_column_types(store.database)
            on_error.pop_all()
        return store

    @classmethod
    @contextlib.contextmanager
    def creating(cls, folder: Path, info: EventInfo, entries: Sequence[Entry] = ()) -> Iterator[Self]:
        """The database appears when the block ends, whole or not at all."""
        require_unused(folder)
        draft = folder / f".{DATABASE}.new"
        draft.unlink(missing_ok=True)
        with cls(folder, create_database(draft)) as store, store.database.transaction():
            store.put_info(info)
            for number, entry in enumerate(entries):
                store.put_entry(number, entry)
            yield store
        draft.rename(folder / DATABASE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.database.close()

    def info(self) -> EventInfo:
        if found := self._read(rows.read_event, "SELECT * FROM event"):
            return found[0]
        raise damaged(self.database.path, "it describes no event")

    def put_info(self, info: EventInfo) -> None:
        self.database.put("event", rows.event_row(info))

    def entries(self) -> list[Entry]:
        return self._read(read_entry, "SELECT * FROM bots ORDER BY id")

    def put_entry(self, number: int, entry: Entry) -> None:
        self.database.put("bots", entry_row(number, entry))

    def rounds(self) -> list[Round]:
        """Only new ones are read, since a league may have thousands."""
        ((revision,),) = self.database.query("SELECT coalesce(max(revision), 0) FROM event")
        read_at, known = self._known_rounds
        known = known if read_at == revision else []
        query = "SELECT * FROM rounds WHERE number > ? ORDER BY number"
        if new := self._read(rows.read_round, query, known[-1].number if known else -1):
            sides, bots = self.info().rules.sides, self.matches.bot_count()
            with soundness.as_damage(self.database):
                for plan in new:
                    soundness.require_possible_round(plan, sides, bots)
            known = known + new
        self._known_rounds = revision, known
        return known.copy()

    def add_round(self, plan: Round) -> None:
        self.database.put("rounds", rows.round_row(plan))

    def begin_round(self, plan: Round) -> Round:
        """Stores it with the time and its commitment, and returns it so."""
        rules, hashes, rounds = self.info().rules, [entry.sha256 for entry in self.entries()], self.rounds()
        before = (rounds[-1].commitment, rounds[-1]) if rounds and rounds[-1].commitment else None
        for earlier in () if before else rounds:  # Those of the first release have none stored.
            before = commitment_of(earlier, seed_hash(earlier.seed), rules, hashes, before), earlier
        plan = replace(
            plan, started=timestamp(), commitment=commitment_of(plan, seed_hash(plan.seed), rules, hashes, before)
        )
        self.add_round(plan)
        return plan

    def withdrawn_bots(self) -> set[int]:
        return {bot for bot, entry in enumerate(self.entries()) if entry.withdrawn}

    def change_round(self, plan: Round) -> None:
        with self.database.transaction() as db:
            self.add_round(plan)
            db.execute("UPDATE event SET revision = revision + 1")

    def more_to_come(self) -> bool:
        """Whether a pairing has rounds still to choose."""
        return bool(self.database.query("SELECT 1 FROM series"))

    def is_complete(self, plan: Round) -> bool:
        """Whether it has nothing left to play."""
        return all(self.matches.count(span) == len(span) for span in plan.due)

    def _read(self, convert: Callable[[Row], T], sql: str, *parameters: object) -> list[T]:
        with soundness.as_damage(self.database):
            return list(map(convert, self.database.query_named(sql, parameters)))


def lock_for_play(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Be the only arena that plays into this folder."""
    served = "If it is `arena serve`, use the organiser's page, which can start a final or a knockout."
    return locked(folder, f"Another arena is playing in {folder}. Wait for it, or stop it first. {served}")


def require_unused(folder: Path) -> None:
    require_room_for_folder(folder)
    if (folder / DATABASE).exists():
        advice = f"Choose another folder, or continue it with: arena resume {shlex.quote(str(folder))}"
        raise InputError(f"{folder} already holds a tournament. {advice}")
    for name in _RESULT_FILES:
        if (folder / name).exists():
            raise InputError(f"{folder} already holds a {name}, which would be overwritten. Choose another folder.")
