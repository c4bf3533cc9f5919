"""What the bots write is kept in two places, each of a bounded size.

A `LogFolder` writes one file for each bot in logs/, which keeps its start and its end. `add_logs` stores the text of
each match and seat in the database, and drops a bot's oldest when it is over its share. `read_log` reads from the
database, or from the files for a match that was stored in format 1.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from arena.dominoes.records import BENCHED, unpack_sides
from arena.errors import InputError
from arena.files import write_atomically
from arena.results.store import Store
from arena.text import slug, unique

MAX_LOG = 1024 * 1024
HEADING = b"=== match %d, seat %d ===\n"
_KEPT = MAX_LOG // 4
_CUT = b"\n=== the middle of this log was cut ===\n"
_SECTION_END = re.compile(rb"^=== match \d+, seat \d ===\n|(?<=" + _CUT + rb")|\Z", re.MULTILINE)

# Each kind has its own share, so no amount of chatter pushes out a fault. A fault that loses its place keeps its end.
SHARES = {"plain": 8 * 2**20, "fault": 4 * 2**20, "fault-end": 4 * 2**20}
_END = 4096
_START_CUT = b"=== the start of this log was cut ===\n"
_LEAST_SIZE = 256  # A row costs something, however short.
_VERSIONS = "SELECT id FROM bots WHERE name = ?"


class LogFolder:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        """Take the bots' names, by id. An entrant's versions have one name, and so share a log."""
        distinct = list(dict.fromkeys(names))
        stems = dict(zip(distinct, unique([slug(name) for name in distinct]), strict=True))
        self._folder = folder / "logs"
        self._files = [f"{stems[name]}.log" for name in names]
        self._unwritten: dict[str, bytearray] = {}

    def add(self, bot: int, text: bytes | bytearray) -> None:
        self._unwritten.setdefault(self._files[bot], bytearray()).extend(text)

    def flush(self) -> None:
        while self._unwritten:
            name, text = self._unwritten.popitem()
            self._folder.mkdir(exist_ok=True)
            path = self._folder / name
            with path.open("ab") as file:
                if file.tell() + len(text) <= MAX_LOG:
                    file.write(text)
                else:
                    write_atomically(path, _capped(path.read_bytes() + text))

    def section(self, bot: int, match: int, seat: int) -> bytes | None:
        """Return the text under that heading, if the file still has it. For a match played twice, return the later."""
        try:
            with (self._folder / self._files[bot]).open("rb") as file:
                _, heading, rest = (b"\n" + file.read(MAX_LOG)).rpartition(b"\n" + HEADING % (match, seat))
        except FileNotFoundError:
            return None
        return _SECTION_END.split(rest, maxsplit=1)[0] if heading else None


class MatchLog(NamedTuple):
    bot: int
    match: int
    seat: int
    text: bytes
    faulted: bool = False
    afterwards: bool = False  # If this is set, the bot wrote the text between that match and its exit.


class FoundLog(NamedTuple):
    bot: int  # This is the id of the bot that wrote it.
    text: bytes  # The text is as the bot wrote it, so it may not be UTF-8.
    why_empty: str  # If there is no text, this sentence says why.


def add_logs(store: Store, logs: Sequence[MatchLog]) -> None:
    """Store the logs. Their matches must be stored first."""
    if not logs:
        return
    with store.database.transaction() as db:
        for log in logs:
            _add(db, log)
        names = dict(db.execute("SELECT id, name FROM bots"))
        for name in {names[log.bot] for log in logs}:
            _keep_within_cap(db, name)


def read_log(store: Store, match: int, seat: int) -> FoundLog:
    """Return what a seat wrote in a match. Raise InputError if there is no such match or seat."""
    sides, rules = unpack_sides(store.matches.record(match).sides), store.info().rules
    if not 0 <= seat < rules.players:
        raise InputError(f"Match {match} has no seat {seat}. Its seats are 0 to {rules.players - 1}.")
    side, query = sides[rules.side_of(seat)], store.database.query
    if found := query("SELECT text FROM logs WHERE match = ? AND seat = ?", [match, seat]):
        return FoundLog(side.bot, found[0][0], "")
    if side.fault == BENCHED:
        return FoundLog(side.bot, b"", f"Seat {seat} was benched in match {match}, so its bot didn't run.")
    text: bytes | None = b""
    if query("SELECT 1 FROM matches, log_files WHERE match = ? AND matches.rowid <= last_row LIMIT 1", [match]):
        names = [name for (name,) in query("SELECT name FROM log_files ORDER BY bot")]
        text = LogFolder(store.folder, names).section(side.bot, match, seat)
    elif query("SELECT 1 FROM dropped_logs WHERE bot = ? AND last_match >= ?", [side.bot, match]):
        text = None
    if text is None:
        return FoundLog(side.bot, b"", f"Whatever seat {seat} wrote in match {match} is no longer kept.")
    return FoundLog(side.bot, text, "" if text else f"Seat {seat} wrote nothing in match {match}.")


def _capped(text: bytes) -> bytes:
    return text if len(text) <= MAX_LOG else text[:_KEPT] + _CUT + text[-_KEPT:]


def _add(db: Connection, log: MatchLog) -> None:
    kind, text = "fault" if log.faulted else "plain", log.text
    if log.afterwards:
        if not db.execute("SELECT 1 FROM matches WHERE match = ?", [log.match]).fetchone():
            return
        if earlier := db.execute("SELECT kind, text FROM logs WHERE match = ? AND seat = ?", log[1:3]).fetchone():
            kind, text = earlier[0], earlier[1] + text
    db.execute(
        "INSERT OR REPLACE INTO logs (bot, match, seat, kind, size, text) VALUES (?, ?, ?, ?, ?, ?)",
        [*log[:3], kind, max(len(text), _LEAST_SIZE), text],
    )


def _keep_within_cap(db: Connection, name: str) -> None:
    for row in _over_share(db, name, "fault"):
        (text,) = db.execute("SELECT text FROM logs WHERE id = ?", [row]).fetchone()
        text = _START_CUT + text[len(_START_CUT) - _END :] if len(text) > _END else text
        size = max(len(text), _LEAST_SIZE)
        db.execute("UPDATE logs SET kind = 'fault-end', size = ?, text = ? WHERE id = ?", [size, text, row])
    dropped = [(row,) for kind in ("plain", "fault-end") for row in _over_share(db, name, kind)]
    db.executemany(
        "INSERT INTO dropped_logs SELECT bot, match FROM logs WHERE id = ?"
        " ON CONFLICT (bot) DO UPDATE SET last_match = max(last_match, excluded.last_match)",
        dropped,
    )
    db.executemany("DELETE FROM logs WHERE id = ?", dropped)


def _over_share(db: Connection, name: str, kind: str) -> list[int]:
    """Return the rows that must go for the rest to fit. They are the oldest rows of the oldest versions."""
    own = f"FROM logs WHERE kind = ? AND bot IN ({_VERSIONS})"
    excess = db.execute(f"SELECT total(size) {own}", [kind, name]).fetchone()[0] - SHARES[kind]
    rows = []
    for row, size in db.execute(f"SELECT id, size {own} ORDER BY bot, id", [kind, name]):
        if excess <= 0:
            break
        rows.append(row)
        excess -= size
    return rows
