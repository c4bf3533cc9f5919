"""Opening results.db, and talking to it safely.

A writer on a local disk uses SQLite's write-ahead log, under which no reader can block it. That mode doesn't work
on a network share or in a read-only folder, so the last writer to leave turns the database back into a plain file.
"""

import contextlib
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from arena.errors import ArenaError, InputError
from arena.storage.migrate import VERSION, migrate, version_of
from arena.system.disks import is_local_disk

T = TypeVar("T")
Parameters = Sequence[object] | Mapping[str, object]
DATABASE = "results.db"
_APPLICATION_ID = int.from_bytes(b"domi")
_PAGE_SIZE = 16384
_LOCK_SECONDS = 60
_TRY_SECONDS = 0.05  # SQLite's own wait can't be interrupted, so it is kept short and repeated.


class Database:
    """Threads may share one. SQLite's errors become messages that name the file."""

    def __init__(self, path: Path, connection: sqlite3.Connection, writing: bool) -> None:
        self.path = path
        self._connection = connection
        self._writing = writing
        self._lock = threading.RLock()

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self._lock, explained(self.path):
            return _when_unlocked(lambda: self._connection.execute(sql, parameters).fetchall())

    def query_named(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self._lock, explained(self.path):
            cursor = self._connection.cursor()
            cursor.row_factory = sqlite3.Row
            return _when_unlocked(lambda: cursor.execute(sql, parameters).fetchall())

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of its changes are made, or none. One inside another is part of it."""
        with self._lock, explained(self.path):
            if self._connection.in_transaction:
                yield self._connection
                return
            _when_unlocked(lambda: self._connection.execute("BEGIN IMMEDIATE"))
            try:
                yield self._connection
                _when_unlocked(self._connection.commit)
            finally:
                self._connection.rollback()

    def put(self, table: str, row: Mapping[str, object]) -> None:
        """Add a row, or change these columns of the one that has its key. The first column is the key."""
        key, columns = next(iter(row)), ", ".join(row)
        values, changes = ", ".join(f":{name}" for name in row), ", ".join(f"{name} = :{name}" for name in row)
        with self.transaction() as db:
            db.execute(
                f"INSERT INTO {table} ({columns}) VALUES ({values}) ON CONFLICT ({key}) DO UPDATE SET {changes}", row
            )

    def close(self) -> None:
        with self._lock:
            if self._writing:
                self._connection.execute("PRAGMA busy_timeout = 0")
                for step in ("wal_checkpoint(PASSIVE)", "journal_mode = DELETE"):
                    with contextlib.suppress(sqlite3.Error):  # Someone else has it open, and all is saved anyway.
                        self._connection.execute(f"PRAGMA {step}")
            self._connection.close()


def create_database(path: Path) -> Database:
    with explained(path):
        connection = sqlite3.connect(path, isolation_level=None)
        connection.execute(f"PRAGMA page_size = {_PAGE_SIZE}")
        connection.execute("PRAGMA journal_mode = MEMORY")  # It is a draft until it is renamed.
        migrate(connection)
        return Database(path, connection, writing=False)


def open_database(folder: Path, writing: bool) -> Database:
    """Writing migrates an older database. Reading never changes one."""
    path = folder / DATABASE
    if not path.is_file():
        raise InputError(f"{folder} holds no tournament: it has no {DATABASE}.")
    with explained(path):
        return Database(path, _open_to_write(path) if writing else _open_to_read(path), writing)


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if _code(error) == sqlite3.SQLITE_ERROR:  # Our statements are sound, so the tables aren't.
            raise damaged(path, error) from None
        raise ArenaError(f"Can't use {path}: {error}.") from None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged, or isn't a tournament's database: {cause}.")


def _code(error: sqlite3.OperationalError) -> int:
    """Python's own complaint of text that isn't UTF-8 has none."""
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR))


def _open_to_write(path: Path) -> sqlite3.Connection:
    with _connected(path, "rw") as connection:
        _when_unlocked(lambda: migrate(connection))
        if is_local_disk(path):
            _when_unlocked(lambda: connection.execute("PRAGMA journal_mode = WAL"))
            _when_unlocked(lambda: version_of(connection))  # Holds the mode against another writer that is leaving.
        return connection


def _open_to_read(path: Path) -> sqlite3.Connection:
    try:
        # Opened for writing, SQLite would undo an unfinished write in the file itself.
        with _connected(path, "ro" if os.path.exists(f"{path}-journal") else "rw") as connection:
            if version_of(connection) < VERSION:
                with contextlib.closing(connection):
                    return _private_copy(connection)
            connection.execute("PRAGMA query_only = ON")
            return connection
    except sqlite3.OperationalError as error:
        if _code(error) & 255 not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise
    # It was left in mid-write, and can't be recovered where it is.
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("-journal", "-wal", ""):
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{suffix}", Path(scratch, DATABASE + suffix))
        with _connected(Path(scratch, DATABASE), "rw", shown_as=path) as connection, contextlib.closing(connection):
            return _private_copy(connection)


def _private_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    """Up to date, in a temporary file that SQLite deletes."""
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    copy.execute(f"PRAGMA page_size = {_PAGE_SIZE}")
    source.backup(copy)
    migrate(copy)
    copy.execute("PRAGMA query_only = ON")
    return copy


@contextlib.contextmanager
def _connected(path: Path, mode: str, shown_as: Path | None = None) -> Iterator[sqlite3.Connection]:
    """To a database that this arena can use. It is closed only on an error."""
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    connection = sqlite3.connect(uri, uri=True, timeout=_TRY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        _when_unlocked(lambda: _require_usable(connection, shown_as or path))
        yield connection
    except BaseException:
        connection.close()
        raise


def _require_usable(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} isn't a tournament's database.")
    if (version := version_of(connection)) > VERSION:
        raise InputError(f"{path} has format {version}, and this arena reads up to {VERSION}. Upgrade domino-arena.")
    # SQLite reads a last page that is cut short as zeros. A full disk leaves one too, with a log that completes it.
    recoverable = any(os.path.exists(log := f"{path}-{kind}") and os.path.getsize(log) for kind in ("journal", "wal"))
    if not recoverable and path.stat().st_size % connection.execute("PRAGMA page_size").fetchone()[0]:
        raise damaged(path, "it is cut short")


def _when_unlocked(attempt: Callable[[], T]) -> T:
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return attempt()
        except sqlite3.OperationalError as error:
            if _code(error) & 255 != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        import trio  # Slow to import, and seldom needed here.

        with contextlib.suppress(RuntimeError):  # Not in a thread that trio is waiting for.
            trio.from_thread.check_cancelled()
        time.sleep(_TRY_SECONDS / 10)
