"""A comparison's result, as text or JSON."""

import json
from dataclasses import asdict

from arena.ratings.sequential_test import ComparisonResult
from arena.ratings.sprt import BOUND
from arena.records.exported import FORMAT
from arena.text import counted, printable


def result_as_json(result: ComparisonResult, new: str, old: str) -> str:
    return json.dumps({"format": FORMAT, "new": new, "old": old, **asdict(result)}, indent=1, allow_nan=False)


def result_as_text(result: ComparisonResult, new: str, old: str) -> str:
    names = {"new": printable(new), "old": printable(old)}
    faults = [
        f"{names[role]} forfeited {counted(sum(kinds.values()), 'match', 'matches')}: "
        + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        for role, kinds in result.faults.items()
        if kinds
    ]
    lines = [
        f"{result.verdict.capitalize()}: {_explanation(result, **names)}",
        "",
        f"Elo     {result.elo:+.1f}, with a 95% interval of {result.low:+.1f} to {result.high:+.1f}",
        f"Wins    {result.wins['new']:,} to {result.wins['old']:,} in {counted(result.deals, 'deal')}",
        f"LLR     {result.llr:+.2f}, with bounds of {-BOUND:+.2f} and {BOUND:+.2f}",
        "Faults  " + ("\n        ".join(faults) or "none"),
    ]
    return "\n".join(lines)


def _explanation(result: ComparisonResult, new: str, old: str) -> str:
    match result.reason, result.verdict:
        case "identical", _:
            return f"{new} and {old} made the same moves in every deal."
        case "faults", _:
            return f"forfeits would decide between {new} and {old}. Mend the faults, and compare again."
        case "max-deals", _:
            mend = "Mend the faults, or raise" if any(result.faults.values()) else "Raise"
            return f"{counted(result.deals, 'deal')} didn't settle {new} against {old}. {mend} --max-deals."
        case _, "better" if result.elo0 == 0:
            return f"{new} is stronger than {old}."
        case _, "better":
            return f"{new} gains more than {result.elo0:g} Elo on {old}."
        case _:
            return f"{new} gains less than {result.elo1:g} Elo on {old}, if anything."
