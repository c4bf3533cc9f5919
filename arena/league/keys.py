"""People hold keys, which browsers trade for sessions. Both are random, so a plain hash is all that is stored."""

import hashlib
import secrets
import time

from arena.results.database import Database

ORGANISER = -1  # Any other holder is an entrant's id.
SESSION_SECONDS = 30 * 24 * 3600
_SESSIONS_EACH = 20


def new_secret() -> str:
    """Return 160 random bits, in a form that a double click selects whole."""
    return secrets.token_hex(20)


def issue_key(database: Database, holder: int) -> str:
    """Return a new key for the holder, and end its old key and all its sessions."""
    key = new_secret()
    with database.transaction() as db:
        db.execute("REPLACE INTO keys (holder, sha256) VALUES (?, ?)", [holder, _hashed(key)])
        db.execute("DELETE FROM sessions WHERE holder = ?", [holder])
    return key


def holder_of_key(database: Database, key: str) -> int | None:
    found = database.query("SELECT holder FROM keys WHERE sha256 = ?", [_hashed(key.strip().lower())])
    return found[0][0] if found else None


def start_session(database: Database, holder: int) -> str:
    token = new_secret()
    with database.transaction() as db:
        db.execute("INSERT INTO sessions VALUES (?, ?, ?)", [_hashed(token), holder, time.time() + SESSION_SECONDS])
        newest = "SELECT sha256 FROM sessions WHERE holder = :holder ORDER BY expires DESC LIMIT :kept"
        db.execute(
            f"DELETE FROM sessions WHERE holder = :holder AND sha256 NOT IN ({newest})",
            {"holder": holder, "kept": _SESSIONS_EACH},
        )
    return token


def holder_of_session(database: Database, token: str) -> int | None:
    query = "SELECT holder FROM sessions WHERE sha256 = ? AND expires > ?"
    found = database.query(query, [_hashed(token), time.time()])
    return found[0][0] if found else None


def end_session(database: Database, token: str) -> None:
    with database.transaction() as db:
        db.execute("DELETE FROM sessions WHERE sha256 = ?", [_hashed(token)])


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
