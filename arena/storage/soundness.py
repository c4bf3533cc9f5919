"""Noticing damage that SQLite doesn't: rows that it can read, and that no arena could have written."""

import contextlib
import struct
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from arena.pairing.round import Round
from arena.protocol.faults import KINDS, Fault
from arena.records.stored import Side
from arena.storage.database import Database, damaged

if TYPE_CHECKING:
    from arena.records.outcomes import Outcomes

_TABLES = ("event", "bots", "rounds", "comparison", "series", "history")  # Matches are checked as they are read.


def require_column_types(database: Database) -> None:
    for table in _TABLES:
        columns = database.query("SELECT name, lower(type) FROM pragma_table_info(?) WHERE type != ''", [table])
        if not columns or not all(name.isidentifier() and kind.isalpha() for name, kind in columns):
            raise damaged(database.path, f"its table of {table} is unreadable")
        wrong = " OR ".join(f"typeof(\"{name}\") NOT IN ('{kind}', 'null')" for name, kind in columns)
        if database.query(f"SELECT 1 FROM {table} WHERE {wrong} LIMIT 1"):
            raise damaged(database.path, f"its table of {table} has a value of the wrong type")


@contextlib.contextmanager
def as_damage(database: Database) -> Iterator[None]:
    """Put it round the decoding of stored values, and round the checks below."""
    try:
        yield
    except (ValueError, TypeError, LookupError, OverflowError, struct.error) as error:
        raise damaged(database.path, error) from None


def require_possible_round(plan: Round, sides: int, bots: int) -> None:
    if plan.started:
        datetime.fromisoformat(plan.started)
    if not (
        set(map(len, plan.tables)) == {sides}
        and 0 <= min(map(min, plan.tables)) <= max(map(max, plan.tables)) < len(plan.field)
        and all(0 <= bot < bots for bot in (*plan.field, *plan.withdrawn))
        and plan.deals > 0
        and 0 <= plan.first_deal < plan.next_deal < 2**53
    ):
        raise ValueError(f"round {plan.number} is impossible")


def require_possible_outcomes(outcomes: "Outcomes", bots: int) -> None:
    sides = outcomes.sides
    sound = (sides["bot"] < bots) & (sides["fault"] <= len(KINDS)) & (sides["rank"] <= sides.shape[1])
    for column in ("total_ms", "worst_ms"):
        sound &= (sides[column] >= 0) & (sides[column] < 1e15)
    sound[:, 1:] &= sides["bot"][:, 1:] != sides["bot"][:, :-1]
    if not sound.all():
        raise ValueError(f"match {outcomes.match[~sound.all(axis=1)][0]} has an impossible outcome")


def require_possible_sides(match: int, sides: list[Side], bots: int) -> None:
    if not 2 <= len(sides) <= 4 or not all(side.bot < bots and side.fault <= len(KINDS) for side in sides):
        raise ValueError(f"match {match} has an impossible outcome")


def require_possible_fault(fault: Fault) -> None:
    if tuple(map(type, fault)) != (int, str, str, str, int, int) or fault.kind not in KINDS:
        raise ValueError("a match has an impossible fault")
