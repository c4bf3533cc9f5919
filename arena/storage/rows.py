"""Between the database's columns and the arena's own types. No other module knows the columns of these tables."""

import json
from dataclasses import dataclass
from sqlite3 import Row

import msgspec

from arena.dominoes import Rules
from arena.pairing.round import Round
from arena.programs.bot import Bot
from arena.protocol.faults import Fault
from arena.records.stored import Record
from arena.settings.limits import Limits


@dataclass(frozen=True)
class EventInfo:
    kind: str  # tournament, comparison or league
    name: str
    rules: Rules
    output_format: str | None = None


@dataclass(frozen=True)
class Entry:
    """A stored bot, whose id is its place in `Store.entries()`."""

    bot: Bot
    sha256: str  # Of its files.
    # The rest is for a league, where each version of an entrant is an entry.
    version: int | None = None
    submitted: str | None = None
    commit: str | None = None
    withdrawn: bool = False


def event_row(info: EventInfo) -> dict[str, object]:
    return {
        "id": 1,
        "kind": info.kind,
        "name": info.name,
        "rules": msgspec.json.encode(info.rules).decode(),
        "output_format": info.output_format,
    }


def read_event(row: Row) -> EventInfo:
    return EventInfo(row["kind"], row["name"], msgspec.json.decode(row["rules"], type=Rules), row["output_format"])


def entry_row(number: int, entry: Entry) -> dict[str, object]:
    bot = entry.bot
    return {
        "id": number,
        "name": bot.name,
        "author": bot.author,
        "sha256": entry.sha256,
        "house": bot.house,
        "folder": json.dumps(bot.folder),
        "run": json.dumps(bot.run),
        "build": json.dumps(bot.build),
        "env": json.dumps(bot.env),
        "files": json.dumps(bot.files),
        "version": entry.version,
        "submitted": entry.submitted,
        "git_commit": entry.commit,
        "withdrawn": entry.withdrawn,
    }


def read_entry(row: Row) -> Entry:
    files = json.loads(row["files"])
    bot = Bot(
        name=row["name"],
        folder=json.loads(row["folder"]),
        run=tuple(json.loads(row["run"])),
        build=tuple(json.loads(row["build"])),
        env=json.loads(row["env"]),
        author=row["author"],
        house=row["house"],
        files=None if files is None else tuple(files),
    )
    return Entry(bot, row["sha256"], row["version"], row["submitted"], row["git_commit"], bool(row["withdrawn"]))


def round_row(plan: Round) -> dict[str, object]:
    return {
        "number": plan.number,
        "started": plan.started,
        "seed": plan.seed,
        "field": msgspec.json.encode(plan.field).decode(),
        "tables": msgspec.json.encode(plan.tables).decode(),
        "deals": plan.deals,
        "first_deal": plan.first_deal,
        "afresh": plan.afresh,
        "sandbox": plan.sandbox,
        "move_ms": plan.limits.move_ms,
        "bank_ms": plan.limits.bank_ms,
        "start_ms": plan.limits.start_ms,
        "build_ms": plan.limits.build_ms,
        "memory_mb": plan.limits.memory_mb,
    }


def read_round(row: Row) -> Round:
    return Round(
        number=row["number"],
        started=row["started"],
        seed=row["seed"],
        field=msgspec.json.decode(row["field"], type=tuple[int, ...]),
        tables=msgspec.json.decode(row["tables"], type=tuple[tuple[int, ...], ...]),
        deals=row["deals"],
        first_deal=row["first_deal"],
        afresh=bool(row["afresh"]),
        sandbox=bool(row["sandbox"]),
        limits=Limits(row["move_ms"], row["bank_ms"], row["start_ms"], row["memory_mb"], row["build_ms"]),
    )


def match_row(record: Record) -> tuple[int, bytes, bytes, str | None]:
    faults = [[f.seat, f.kind, f.cause, f.evidence, f.hand, f.event] for f in record.faults]
    return record.match, record.sides, record.hands, json.dumps(faults) if faults else None


def read_match(match: int, sides: bytes, hands: bytes, faults: str | None) -> Record:
    return Record(match, sides, hands, tuple(Fault(*fields) for fields in json.loads(faults)) if faults else ())
