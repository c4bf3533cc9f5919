"""People hold keys, which browsers trade for sessions. Both are random, so a plain hash is all that is stored."""

import hashlib
import secrets
import time
from typing import NamedTuple

from arena.results.database import Database

ORGANISER = -1  # Any other holder is an entrant's id.
SESSION_SECONDS = 30 * 24 * 3600
_SESSIONS_EACH = 20


class Identity(NamedTuple):
    holder: int
    person: int = 0  # Each person on a roster has a key of their own. With 0, the key is the holder's as a whole.


def new_secret() -> str:
    """Return 160 random bits, in a form that a double click selects whole."""
    return secrets.token_hex(20)


def issue_key(database: Database, holder: int, person: int = 0) -> str:
    """Return a new key for the holder, or for one of its people, and end the old one and its sessions."""
    key = new_secret()
    with database.transaction() as db:
        for table in ("keys", "sessions"):
            db.execute(f"DELETE FROM {table} WHERE holder = ? AND person = ?", [holder, person])
        db.execute("INSERT INTO keys (sha256, holder, person) VALUES (?, ?, ?)", [_hashed(key), holder, person])
    return key


def has_key(database: Database, holder: int, person: int = 0) -> bool:
    return bool(database.query("SELECT 1 FROM keys WHERE holder = ? AND person = ?", [holder, person]))


def identity_of_key(database: Database, key: str) -> Identity | None:
    found = database.query("SELECT holder, person FROM keys WHERE sha256 = ?", [_hashed(key.strip().lower())])
    return Identity(*found[0]) if found else None


def start_session(database: Database, who: Identity) -> str:
    token, own = new_secret(), "holder = :holder AND person = :person"
    with database.transaction() as db:
        database.put("sessions", {"sha256": _hashed(token), "expires": time.time() + SESSION_SECONDS, **who._asdict()})
        newest = f"SELECT sha256 FROM sessions WHERE {own} ORDER BY expires DESC LIMIT {_SESSIONS_EACH}"
        db.execute(f"DELETE FROM sessions WHERE {own} AND sha256 NOT IN ({newest})", who._asdict())
    return token


def identity_of_session(database: Database, token: str) -> Identity | None:
    query = "SELECT holder, person FROM sessions WHERE sha256 = ? AND expires > ?"
    found = database.query(query, [_hashed(token), time.time()])
    return Identity(*found[0]) if found else None


def end_session(database: Database, token: str) -> None:
    with database.transaction() as db:
        db.execute("DELETE FROM sessions WHERE sha256 = ?", [_hashed(token)])


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
