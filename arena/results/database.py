"""This module opens results.db, brings it up to date, and turns its rows into objects and back.

A writer on a local disk uses SQLite's write-ahead log, under which no reader can block it. That mode doesn't work
on a network share or in a read-only folder, so the last writer to leave turns the database back into a plain file.

A folder in migrations/ never changes once it is released. Its files run in one transaction with the change of version,
so a kill leaves the database wholly before it or wholly after. A new database is made the same way, from nothing.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import struct
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from arena.errors import ArenaError, InputError
from arena.files import check_cancelled
from arena.programs.contents import APPLICATION_ID
from arena.system import is_local_disk

T = TypeVar("T")
Parameters = Sequence[object] | Mapping[str, object]

_MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*"))
VERSION = len(_MIGRATIONS)
DATABASE = "results.db"
_APPLICATION_ID = int.from_bytes(APPLICATION_ID)
_JSON = "JSON_TEXT"  # A column of this declared type holds JSON.
_PAGE_SIZE = 16384
_LOCK_SECONDS = 60
_TRY_SECONDS = 0.05  # SQLite's own wait can't be interrupted, so it is kept short and repeated.


class Database:
    """Threads may share a database, and SQLite's errors become messages that name the file.

    A database that is open for writing reads through a second connection, so that no read waits behind a write.
    """

    def __init__(self, path: Path, connection: sqlite3.Connection, reader: sqlite3.Connection | None = None) -> None:
        self.path = path
        self._connection, self._lock = connection, threading.RLock()
        self._reader, self._reader_lock = reader, threading.Lock()
        self._writing_thread: int | None = None
        self._column_types: dict[str, dict[str, str]] = {}

    @property
    def in_transaction(self) -> bool:
        """Say whether this thread is in a transaction, and so sees changes that other threads don't."""
        return self._writing_thread == threading.get_ident()

    @property
    def is_writable(self) -> bool:
        return self._reader is not None

    def query(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        connection = self._connection if self.in_transaction or not self._reader else self._reader
        with self._lock if connection is self._connection else self._reader_lock, explained(self.path):
            return _when_unlocked(lambda: connection.execute(sql, parameters).fetchall())

    def read(self, shape: type[T], table: str, rest: str = "", parameters: Parameters = ()) -> list[T]:
        """Return a table's rows as objects whose fields are named after its columns. `rest` is any further SQL."""
        columns = self._columns(table)
        with self.as_damage():
            rows = [
                {
                    name: json.loads(value) if kind == _JSON and value else value
                    for (name, kind), value in zip(columns.items(), row, strict=True)
                }
                for row in self.query(f"SELECT * FROM {table} {rest}", parameters)
            ]
            return [msgspec.convert(row, shape, strict=False) for row in rows]

    def put(self, table: str, value: object, **more: object) -> None:
        """Add a row from an object's fields and `more`, or change those columns of the row that has its key."""
        given = msgspec.to_builtins(value) | more
        row = {
            f'"{name}"': json.dumps(given[name], separators=(",", ":"))
            if kind == _JSON and given[name] is not None
            else given[name]
            for name, kind in self._columns(table).items()
            if name in given
        }
        changes = ", ".join(f"{name} = excluded.{name}" for name in row)
        insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with self.transaction() as db:
            db.execute(f"{insert} ON CONFLICT ({next(iter(row))}) DO UPDATE SET {changes}", list(row.values()))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Make all of the block's changes, or none. A transaction inside another is part of it."""
        if self.in_transaction:
            yield self._connection
            return
        with self._lock, explained(self.path):
            _when_unlocked(lambda: self._connection.execute("BEGIN IMMEDIATE"))
            self._writing_thread = threading.get_ident()
            try:
                yield self._connection
                _when_unlocked(self._connection.commit)
            finally:
                self._writing_thread = None
                self._connection.rollback()

    @contextlib.contextmanager
    def as_damage(self) -> Iterator[None]:
        """Report an error in decoding stored values as damage, since no arena could have written such a value."""
        try:
            yield
        except (ValueError, TypeError, LookupError, OverflowError, struct.error, msgspec.MsgspecError) as error:
            raise damaged(self.path, error) from None

    def close(self) -> None:
        with self._lock, self._reader_lock:
            if self._reader:
                self._reader.close()
                self._connection.execute("PRAGMA busy_timeout = 0")
                for step in ("wal_checkpoint(PASSIVE)", "journal_mode = DELETE"):
                    with contextlib.suppress(sqlite3.Error):  # Someone else has it open, and all is saved anyway.
                        self._connection.execute(f"PRAGMA {step}")
            self._connection.close()

    def _columns(self, table: str) -> dict[str, str]:
        if table not in self._column_types:
            self._column_types[table] = dict(self.query("SELECT name, type FROM pragma_table_info(?)", [table]))
        return self._column_types[table]


def create_database(path: Path) -> Database:
    with explained(path):
        connection = sqlite3.connect(path, isolation_level=None)
        connection.execute(f"PRAGMA page_size = {_PAGE_SIZE}")
        connection.execute("PRAGMA journal_mode = MEMORY")  # It is a draft until it is renamed.
        migrate(connection)
        return Database(path, connection)


def open_database(folder: Path, writing: bool) -> Database:
    """Open the folder's database. Writing migrates an older one, and reading never changes one."""
    path = folder / DATABASE
    if not path.is_file():
        raise InputError(f"{folder} holds no tournament: it has no {DATABASE}.")
    with explained(path):
        if writing:
            return Database(path, _open_to_write(path), _open_to_read(path))
        return Database(path, _open_to_read(path))


def copy_database(source: Path, target: Path) -> None:
    """Make a whole copy in a plain file, even while the source is being written."""
    with (
        explained(source),
        contextlib.closing(sqlite3.connect(source, timeout=60)) as live,
        contextlib.closing(sqlite3.connect(target)) as copy,
    ):
        live.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    connection.create_function("little_endian", 3, _little_endian, deterministic=True)
    connection.create_function("json_member", 2, _json_member, deterministic=True)
    while version_of(connection) < VERSION:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if (version := version_of(connection)) < VERSION:  # Another arena may have got there first.
                script = "".join(path.read_text() for path in sorted(_MIGRATIONS[version].glob("*.sql")))
                for statement in _statements(script):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")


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
    """Return the error's SQLite code. Python's own complaint of text that isn't UTF-8 has no code."""
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR))


def _open_to_write(path: Path) -> sqlite3.Connection:
    with _connected(path, "rw") as connection:
        _when_unlocked(lambda: migrate(connection))
        if is_local_disk(path):
            _when_unlocked(lambda: connection.execute("PRAGMA journal_mode = WAL"))
            _when_unlocked(lambda: version_of(connection))  # A read holds the mode against a writer that is leaving.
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
    # The database was left in mid-write, and can't be recovered where it is.
    with tempfile.TemporaryDirectory() as scratch:
        for suffix in ("-journal", "-wal", ""):
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{suffix}", Path(scratch, DATABASE + suffix))
        with _connected(Path(scratch, DATABASE), "rw", shown_as=path) as connection, contextlib.closing(connection):
            return _private_copy(connection)


def _private_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    """Return an up-to-date copy of the database, in a temporary file that SQLite deletes."""
    copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    copy.execute(f"PRAGMA page_size = {_PAGE_SIZE}")
    source.backup(copy)
    migrate(copy)
    copy.execute("PRAGMA query_only = ON")
    return copy


@contextlib.contextmanager
def _connected(path: Path, mode: str, shown_as: Path | None = None) -> Iterator[sqlite3.Connection]:
    """Connect to a database that this arena can use. Close the connection only on an error."""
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
        check_cancelled()
        time.sleep(_TRY_SECONDS / 10)


def _statements(script: str) -> Iterator[str]:
    """Yield the script's statements one by one, because `executescript` would commit first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""


def _little_endian(blob: bytes, start: int, length: int) -> int:
    return int.from_bytes(blob[start : start + length], "little")


def _json_member(text: str, key: str) -> str:
    """Return one member of a JSON object, as JSON. SQLite can do this itself only from 3.38."""
    return json.dumps(json.loads(text)[key])
