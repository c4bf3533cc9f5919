"""Between the database's columns and the arena's own types."""

import json
from dataclasses import dataclass
from sqlite3 import Row

import msgspec

from arena.dominoes import Rules
from arena.pairing.round import Round
from arena.protocol.faults import Fault
from arena.records.stored import Record
from arena.settings.limits import Limits
from arena.settings.pairing import Anchor


@dataclass(frozen=True)
class EventInfo:
    kind: str  # tournament, comparison or league
    name: str
    rules: Rules
    output_format: str | None = None
    anchor: Anchor | None = None


def event_row(info: EventInfo) -> dict[str, object]:
    return {
        "id": 1,
        "kind": info.kind,
        "name": info.name,
        "rules": msgspec.json.encode(info.rules).decode(),
        "output_format": info.output_format,
        "anchor_bot": info.anchor and info.anchor.bot,
        "anchor_rating": info.anchor and info.anchor.rating,
    }


def read_event(row: Row) -> EventInfo:
    anchor = Anchor(row["anchor_bot"], float(row["anchor_rating"])) if row["anchor_bot"] else None
    return EventInfo(
        row["kind"], row["name"], msgspec.json.decode(row["rules"], type=Rules), row["output_format"], anchor
    )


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
        "pairing": plan.pairing,
        "stage": plan.stage,
        "rated": plan.rated,
        "shared_deals": plan.shared_deals,
        "cancelled": plan.cancelled,
        "planned_deals": plan.planned_deals,
        "commitment": plan.commitment,
        "withdrawn": json.dumps(plan.withdrawn),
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
        pairing=row["pairing"],
        stage=row["stage"],
        planned_deals=row["planned_deals"],
        commitment=row["commitment"],
        rated=bool(row["rated"]),
        shared_deals=bool(row["shared_deals"]),
        cancelled=bool(row["cancelled"]),
        withdrawn=msgspec.json.decode(row["withdrawn"], type=tuple[int, ...]),
    )


def match_row(record: Record) -> tuple[int, bytes, bytes, str | None]:
    faults = [[f.seat, f.kind, f.cause, f.evidence, f.hand, f.event] for f in record.faults]
    return record.match, record.sides, record.hands, json.dumps(faults) if faults else None


def read_match(match: int, sides: bytes, hands: bytes, faults: str | None) -> Record:
    return Record(match, sides, hands, tuple(Fault(*fields) for fields in json.loads(faults)) if faults else ())
