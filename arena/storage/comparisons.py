"""A comparison's bounds and its result."""

from dataclasses import replace

import msgspec

from arena.pairing.round import Round
from arena.ratings.sequential_test import ComparisonResult
from arena.storage.soundness import as_damage
from arena.storage.store import Store


def put_bounds(store: Store, elo0: float, elo1: float) -> None:
    store.database.put("comparison", {"id": 1, "elo0": elo0, "elo1": elo1})


def read_bounds(store: Store) -> tuple[float, float]:
    with as_damage(store.database):
        ((elo0, elo1),) = store.database.query("SELECT elo0, elo1 FROM comparison")
    return elo0, elo1


def put_result(store: Store, plan: Round, result: ComparisonResult) -> None:
    """Leaves a finished tournament of just the deals that were used."""
    plan = replace(plan, deals=result.deals, planned_deals=plan.deals)
    with store.database.transaction() as db:
        store.matches.delete_from(plan.matches.stop)
        store.change_round(plan)
        db.execute("UPDATE comparison SET result = ?", [msgspec.json.encode(result).decode()])


def read_result(store: Store) -> ComparisonResult | None:
    found = store.database.query("SELECT result FROM comparison WHERE result IS NOT NULL")
    with as_damage(store.database):
        return msgspec.json.decode(found[0][0], type=ComparisonResult) if found else None
