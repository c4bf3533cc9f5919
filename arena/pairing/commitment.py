"""A hash, shown before a round is played, that binds its schedule and all the rounds before it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict

from arena.dominoes import Rules
from arena.pairing.round import Round


def commitment_of(
    plan: Round, seed_sha256: str, rules: Rules, file_hashes: Sequence[str], before: tuple[str, Round] | None
) -> str:
    """`file_hashes` is by bot id, and `before` is the last round's commitment and that round as it ended.

    docs/formats.md lists what is hashed, which can never change.
    """
    limits = plan.limits
    facts = {
        "before": before and [before[0], before[1].deals, before[1].cancelled, before[1].withdrawn],
        "number": plan.number,
        "seed_sha256": seed_sha256,
        "rules": asdict(rules),
        "limits": [limits.move_ms, limits.bank_ms, limits.start_ms, limits.memory_mb],
        "field": [[bot, file_hashes[bot]] for bot in plan.field],
        "tables": plan.tables,
        "deals": plan.planned_deals or plan.deals,
        "first_deal": plan.first_deal,
        "pairing": plan.pairing,
        "stage": plan.stage,
        "afresh": plan.afresh,
        "rated": plan.rated,
        "sandbox": plan.sandbox,
        "shared_deals": plan.shared_deals,
    }
    return hashlib.sha256(json.dumps(facts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
