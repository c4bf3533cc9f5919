"""What the server keeps over a restart: the join code, and what is asked of play. Everything here blocks."""

import secrets
from typing import Literal

import msgspec
from msgspec import Struct

from arena.storage.database import Database


class Finale(Struct, frozen=True):
    kind: Literal["final", "knockout"]
    size: int | None  # A final's deals for each table, or how many enter a knockout.
    rounds_before: int | None = None  # Set as it starts, so that a restart can tell whether it did.
    ended: bool = False  # It is remembered until the league is opened again.


class PlayState(Struct, frozen=True):
    paused: bool
    finale: Finale | None


def read_play_state(database: Database) -> PlayState:
    ((paused, finale),) = database.query("SELECT paused, finale FROM server")
    return PlayState(bool(paused), msgspec.json.decode(finale, type=Finale) if finale else None)


def set_paused(database: Database, paused: bool) -> None:
    database.put("server", {"id": 1, "paused": paused})


def set_finale(database: Database, finale: Finale | None) -> None:
    database.put("server", {"id": 1, "finale": finale and msgspec.json.encode(finale).decode()})


def generated_join_code(database: Database) -> str:
    """For a league.toml that gives none. It is easy to read out, and to copy from a slide."""
    code = "-".join("".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(4)) for _ in range(3))
    with database.transaction() as db:
        db.execute("UPDATE server SET join_code = ? WHERE join_code IS NULL", [code])
        return str(db.execute("SELECT join_code FROM server").fetchone()[0])
