"""Bringing a database up to date. A new one is made the same way, from nothing.

A folder in migrations/ never changes once it is released. Its files run in one transaction with the change of version,
so a kill leaves the database wholly before it or wholly after.
"""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

_MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*"))
VERSION = len(_MIGRATIONS)


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection) -> None:
    connection.create_function("little_endian", 3, _little_endian, deterministic=True)
    connection.create_function("json_member", 2, _json_member, deterministic=True)
    while version_of(connection) < VERSION:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if (version := version_of(connection)) < VERSION:  # Another arena may have got there first.
                for statement in _statements(
                    "".join(path.read_text() for path in sorted(_MIGRATIONS[version].glob("*.sql")))
                ):
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""


def _little_endian(blob: bytes, start: int, length: int) -> int:
    return int.from_bytes(blob[start : start + length], "little")


def _json_member(text: str, key: str) -> str:
    """As JSON. SQLite has this only from 3.38."""
    return json.dumps(json.loads(text)[key])
