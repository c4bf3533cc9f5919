"""results.db: its schema, and opening it safely."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.record import FORMAT, require_known_format

DATABASE = "results.db"
_APPLICATION_ID = int.from_bytes(b"domi")
# The default journal, because a database in WAL mode doesn't open in a read-only folder.
# Matches are appended as they finish, which packs the pages tighter than keying them by number.
SCHEMA = f"""
PRAGMA page_size = 16384;
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE bots (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
CREATE TABLE rounds (number INTEGER PRIMARY KEY, plan TEXT NOT NULL);
CREATE TABLE matches (match INTEGER NOT NULL UNIQUE, sides BLOB NOT NULL, faults TEXT, hands BLOB NOT NULL);
COMMIT;
"""


@contextlib.contextmanager
def connect(folder: Path, writing: bool) -> Iterator[sqlite3.Connection]:
    """SQLite's errors inside the block become messages that name the file."""
    path = folder / DATABASE
    if not path.is_file():
        raise InputError(f"{folder} holds no tournament: it has no {DATABASE}.")
    with contextlib.ExitStack() as stack, explained(path):
        readable = path
        if not writing and _needs_repair_elsewhere(path):
            readable = Path(stack.enter_context(tempfile.TemporaryDirectory())) / DATABASE
            for suffix in ("-journal", ""):
                with contextlib.suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}{suffix}", f"{readable}{suffix}")
        connection = stack.enter_context(contextlib.closing(_open(readable)))
        if not writing:
            connection.execute("PRAGMA query_only = ON")
        _check_format(connection, path)
        yield connection


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise ArenaError(f"Can't use {path}: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged, or isn't a tournament's database: {error}.") from None


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=60)


def _needs_repair_elsewhere(path: Path) -> bool:
    """A run killed in mid-write leaves a journal, which can't be rolled back in a read-only folder."""
    return os.path.exists(f"{path}-journal") and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} isn't a tournament's database.")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    require_known_format(version, path)
