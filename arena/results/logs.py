"""logs/: one file for each bot, which keeps its start and its end."""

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


class LogFolder:
    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        """`names` is by bot id. An entrant's versions have one name, and so share a log."""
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
        """What stands under that heading, if the file still has it. A match that was played again has the last."""
        try:
            with (self._folder / self._files[bot]).open("rb") as file:
                _, heading, rest = (b"\n" + file.read(MAX_LOG)).rpartition(b"\n" + HEADING % (match, seat))
        except FileNotFoundError:
            return None
        return _SECTION_END.split(rest, maxsplit=1)[0] if heading else None


def _capped(text: bytes) -> bytes:
    return text if len(text) <= MAX_LOG else text[:_KEPT] + _CUT + text[-_KEPT:]


# Each kind has its own share, so no amount of chatter pushes out a fault. A fault that loses its place keeps its end.
SHARES = {"plain": 8 * 2**20, "fault": 4 * 2**20, "fault-end": 4 * 2**20}
_END = 4096
_START_CUT = b"=== the start of this log was cut ===\n"
_LEAST_SIZE = 256  # A row costs something, however short.
_VERSIONS = "SELECT id FROM bots WHERE name = ?"


class MatchLog(NamedTuple):
    bot: int
    match: int
    seat: int
    text: bytes
    faulted: bool = False
    afterwards: bool = False  # Written between that match and the process's exit.


class FoundLog(NamedTuple):
    bot: int  # Whose it is.
    text: bytes  # As the bot wrote it, so possibly not UTF-8.
    why_empty: str  # A sentence, if there is no text.


def add_logs(store: Store, logs: Sequence[MatchLog]) -> None:
    """Store their matches first."""
    if not logs:
        return
    with store.database.transaction() as db:
        for log in logs:
            _add(db, log)
        names = dict(db.execute("SELECT id, name FROM bots"))
        for name in {names[log.bot] for log in logs}:
            _keep_within_cap(db, name)


def read_log(store: Store, match: int, seat: int) -> FoundLog:
    """Raises InputError if there is no such match or seat."""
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
    """The rows that must go for the rest to fit: the oldest, of the oldest versions."""
    own = f"FROM logs WHERE kind = ? AND bot IN ({_VERSIONS})"
    excess = db.execute(f"SELECT total(size) {own}", [kind, name]).fetchone()[0] - SHARES[kind]
    rows = []
    for row, size in db.execute(f"SELECT id, size {own} ORDER BY bot, id", [kind, name]):
        if excess <= 0:
            break
        rows.append(row)
        excess -= size
    return rows
