"""A `MatchTable` adds a store's matches, and reads them back in batches as records or as outcomes."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from arena.dominoes.faults import FAULT_KINDS, Fault
from arena.dominoes.records import Record
from arena.errors import InputError
from arena.results.database import Database, damaged

if TYPE_CHECKING:
    from arena.results.outcomes import Outcomes

EVERY_MATCH = range(2**62)
_ROWS_AT_ONCE = 2000  # On a network share, a long read would keep a running tournament from saving.
_OUTCOMES = "SELECT match, sides FROM matches INDEXED BY outcomes"


class MatchTable:
    def __init__(self, database: Database, shown: range = EVERY_MATCH) -> None:
        """If `shown` is given, the table seems to hold only those matches, which must all have been played."""
        self._database = database
        self._shown = shown

    def add(self, records: Sequence[Record]) -> None:
        with self._database.transaction() as db:
            db.executemany(
                "INSERT INTO matches (match, sides, hands, faults) VALUES (?, ?, ?, ?)", map(_as_row, records)
            )

    def delete_from(self, first: int) -> None:
        with self._database.transaction() as db:
            db.execute("DELETE FROM matches WHERE match >= ?", [first])

    def count(self, span: range = EVERY_MATCH) -> int:
        query, span = "SELECT count(*) FROM matches WHERE match >= ? AND match < ?", self._shown_of(span)
        return int(self._database.query(query, [span.start, span.stop])[0][0])

    def record(self, match: int) -> Record:
        if match in EVERY_MATCH and (found := list(self.records(range(match, match + 1)))):
            return found[0]
        ((last,),) = self._database.query("SELECT max(match) FROM matches")
        held = "It has none yet." if last is None else f"Its matches are numbered from 0 to {last}."
        raise InputError(f"{self._database.path.parent} has no match {match}. {held}")

    def records(self, span: range = EVERY_MATCH) -> Iterator[Record]:
        """Yield the records in order of match number."""
        for batch in self._batches("SELECT match, sides, hands, faults FROM matches", span):
            with self._database.as_damage():
                records = [_from_row(*row) for row in batch]
            yield from records

    def bot_count(self) -> int:
        return int(self._database.query("SELECT count(*) FROM bots")[0][0])

    def outcomes(self, sides: int, span: range = EVERY_MATCH, up_to_row: int | None = None) -> "Outcomes":
        return self._outcomes(
            self._batches(_OUTCOMES, span, "TRUE" if up_to_row is None else f"+rowid <= {up_to_row:d}"), sides
        )

    def last_row(self) -> int:
        """Return the number of the last row. Rows are numbered in the order that they were stored."""
        among = (
            "" if self._shown is EVERY_MATCH else f"WHERE match >= {self._shown.start} AND match < {self._shown.stop}"
        )
        return int(self._database.query(f"SELECT coalesce(max(rowid), 0) FROM matches {among}")[0][0])

    def in_order_of_play(self) -> list[int]:
        query = "SELECT match FROM matches INDEXED BY outcomes WHERE match >= ? AND match < ? ORDER BY +rowid"
        return [match for (match,) in self._database.query(query, [self._shown.start, self._shown.stop])]

    def outcomes_in_rows(self, sides: int, after: int, last: int) -> "Outcomes":
        query = "SELECT match, sides FROM matches WHERE rowid > ? AND rowid <= ?"
        edges = range(after, last, _ROWS_AT_ONCE)
        return self._outcomes((self._database.query(query, [at, min(at + _ROWS_AT_ONCE, last)]) for at in edges), sides)

    def _outcomes(self, batches: Iterator[list[Any]], sides: int) -> "Outcomes":
        from arena.results.outcomes import outcomes_of

        with self._database.as_damage():
            outcomes = outcomes_of(batches, sides)
            _require_possible_outcomes(outcomes, self.bot_count())
        return outcomes

    def _shown_of(self, span: range) -> range:
        return range(max(span.start, self._shown.start), min(span.stop, self._shown.stop))

    def _batches(self, select: str, span: range, condition: str = "TRUE") -> Iterator[list[Any]]:
        """Yield the selected rows in batches. The first column must be the match's number."""
        query = f"{select} WHERE match >= ? AND match < ? AND {condition} ORDER BY match LIMIT {_ROWS_AT_ONCE}"
        span = self._shown_of(span)
        start = span.start
        while start < span.stop and (batch := self._database.query(query, [start, span.stop])):
            if type(batch[-1][0]) is not int or batch[-1][0] < start:  # Otherwise the loop might never end.
                raise damaged(self._database.path, "its matches are out of order")
            yield batch
            start = batch[-1][0] + 1


def _as_row(record: Record) -> tuple[int, bytes, bytes, str | None]:
    return record.match, record.sides, record.hands, json.dumps(record.faults) if record.faults else None


def _from_row(match: int, sides: bytes, hands: bytes, faults: str | None) -> Record:
    found = msgspec.convert(json.loads(faults), tuple[Fault, ...]) if faults else ()
    if any(fault.kind not in FAULT_KINDS for fault in found):
        raise ValueError(f"match {match} has an impossible fault")
    return Record(match, sides, hands, found)


def _require_possible_outcomes(outcomes: "Outcomes", bots: int) -> None:
    sides = outcomes.sides
    sound = (sides["bot"] < bots) & (sides["fault"] <= len(FAULT_KINDS)) & (sides["rank"] <= sides.shape[1])
    for column in ("total_ms", "worst_ms"):
        sound &= (sides[column] >= 0) & (sides[column] < 1e15)
    sound[:, 1:] &= sides["bot"][:, 1:] != sides["bot"][:, :-1]
    if not sound.all():
        raise ValueError(f"match {outcomes.match[~sound.all(axis=1)][0]} has an impossible outcome")
