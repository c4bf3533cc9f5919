"""The stored matches, by number and by who played."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from arena.errors import InputError
from arena.records.match_filter import Result
from arena.records.stored import SIDE, Record, Side, unpack_sides
from arena.storage import rows, soundness
from arena.storage.database import Database, damaged

if TYPE_CHECKING:
    from arena.records.outcomes import Outcomes

EVERY_MATCH = range(2**62)
_ROWS_AT_ONCE = 2000  # On a network share, a long read would keep a running tournament from saving.
_HAS_RESULT = {None: "TRUE", "won": "rank = 1 AND NOT fault", "lost": "(rank > 1 OR fault)", "fault": "fault"}
_OUTCOMES = "SELECT match, sides FROM matches INDEXED BY outcomes"


class MatchTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, records: Sequence[Record]) -> None:
        played = [(bot, r.match, rank, fault) for r in records for bot, _, rank, fault, *_ in SIDE.iter_unpack(r.sides)]
        with self._database.transaction() as db:
            db.executemany(
                "INSERT INTO matches (match, sides, hands, faults) VALUES (?, ?, ?, ?)", map(rows.match_row, records)
            )
            db.executemany("INSERT INTO participations (bot, match, rank, fault) VALUES (?, ?, ?, ?)", played)

    def delete_from(self, first: int) -> None:
        with self._database.transaction() as db:
            db.execute("DELETE FROM matches WHERE match >= ?", [first])

    def count(self, span: range = EVERY_MATCH) -> int:
        query = "SELECT count(*) FROM matches WHERE match >= ? AND match < ?"
        return int(self._database.query(query, [span.start, span.stop])[0][0])

    def record(self, match: int) -> Record:
        if match in EVERY_MATCH and (found := list(self.records(range(match, match + 1)))):
            return found[0]
        ((last,),) = self._database.query("SELECT max(match) FROM matches")
        held = "It has none yet." if last is None else f"Its matches are numbered from 0 to {last}."
        raise InputError(f"{self._database.path.parent} has no match {match}. {held}")

    def records(self, span: range = EVERY_MATCH) -> Iterator[Record]:
        """In order of number."""
        for batch in self._batches("SELECT match, sides, hands, faults FROM matches", span):
            with soundness.as_damage(self._database):
                records = [rows.read_match(*row) for row in batch]
                for fault in (fault for record in records for fault in record.faults):
                    soundness.require_possible_fault(fault)
            yield from records

    def sides(self, span: range) -> Iterator[tuple[int, list[Side]]]:
        for batch in self._batches(_OUTCOMES, span):
            with soundness.as_damage(self._database):
                unpacked, bots = [(match, unpack_sides(sides)) for match, sides in batch], self.bot_count()
                for match, sides in unpacked:
                    soundness.require_possible_sides(match, sides, bots)
            yield from unpacked

    def bot_count(self) -> int:
        return int(self._database.query("SELECT count(*) FROM bots")[0][0])

    def numbers(
        self,
        bots: Collection[int],
        against: Collection[int] | None = None,
        result: Result | None = None,
        after: int = -1,
    ) -> list[int]:
        """The matches in which one of `bots` had that result, with one of `against` at the table."""
        query = f"SELECT DISTINCT match FROM participations AS own WHERE bot IN ({_listed(bots)}) AND match > ?"
        query += f" AND {_HAS_RESULT[result]}"
        if against is not None:
            query += (
                f" AND EXISTS (SELECT 1 FROM participations AS other WHERE other.bot IN ({_listed(against)})"
                " AND other.match = own.match AND other.bot != own.bot)"
            )
        with soundness.as_damage(self._database):
            return sorted(int(match) for (match,) in self._database.query(query, [after]))

    def outcomes(self, sides: int, span: range = EVERY_MATCH) -> "Outcomes":
        return self._outcomes(self._batches(_OUTCOMES, span), sides)

    def last_row(self) -> int:
        """Rows are numbered in the order that they were stored."""
        return int(self._database.query("SELECT coalesce(max(rowid), 0) FROM matches")[0][0])

    def outcomes_in_rows(self, sides: int, after: int, last: int) -> "Outcomes":
        query = "SELECT match, sides FROM matches WHERE rowid > ? AND rowid <= ?"
        edges = range(after, last, _ROWS_AT_ONCE)
        return self._outcomes((self._database.query(query, [at, min(at + _ROWS_AT_ONCE, last)]) for at in edges), sides)

    def outcomes_up_to_row(self, sides: int, span: range, last: int) -> "Outcomes":
        return self._outcomes(self._batches(_OUTCOMES, span, f"+rowid <= {last:d}"), sides)

    def _outcomes(self, batches: Iterator[list[Any]], sides: int) -> "Outcomes":
        from arena.records.outcomes import outcomes_of  # numpy is slow to import.

        with soundness.as_damage(self._database):
            outcomes = outcomes_of(batches, sides)
            soundness.require_possible_outcomes(outcomes, self.bot_count())
        return outcomes

    def _batches(self, select: str, span: range, condition: str = "TRUE") -> Iterator[list[Any]]:
        """The first column must be the match's number."""
        query = f"{select} WHERE match >= ? AND match < ? AND {condition} ORDER BY match LIMIT {_ROWS_AT_ONCE}"
        start = span.start
        while start < span.stop and (batch := self._database.query(query, [start, span.stop])):
            if type(batch[-1][0]) is not int or batch[-1][0] < start:  # Or this might never end.
                raise damaged(self._database.path, "its matches are out of order")
            yield batch
            start = batch[-1][0] + 1


def _listed(ids: Collection[int]) -> str:
    return ", ".join(f"{number:d}" for number in ids)
