"""A comparison's finding, as text or JSON."""

import json
from dataclasses import asdict

from arena.ratings.judge import Finding
from arena.ratings.sprt import BOUND
from arena.record import FORMAT
from arena.text import counted, printable


def finding_as_json(finding: Finding, new: str, old: str) -> str:
    return json.dumps({"format": FORMAT, "new": new, "old": old, **asdict(finding)}, indent=1, allow_nan=False)


def finding_as_text(finding: Finding, new: str, old: str) -> str:
    names = {"new": printable(new), "old": printable(old)}
    faults = [
        f"{names[role]} forfeited {counted(sum(kinds.values()), 'match', 'matches')}: "
        + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        for role, kinds in finding.faults.items()
        if kinds
    ]
    lines = [
        f"{finding.verdict.capitalize()}: {_explanation(finding, **names)}",
        "",
        f"Elo     {finding.elo:+.1f}, with a 95% interval of {finding.low:+.1f} to {finding.high:+.1f}",
        f"Wins    {finding.wins['new']:,} to {finding.wins['old']:,} in {counted(finding.deals, 'deal')}",
        f"LLR     {finding.llr:+.2f}, with bounds of {-BOUND:+.2f} and {BOUND:+.2f}",
        "Faults  " + ("\n        ".join(faults) or "none"),
    ]
    return "\n".join(lines)


def _explanation(finding: Finding, new: str, old: str) -> str:
    match finding.reason, finding.verdict:
        case "identical", _:
            return f"{new} and {old} made the same moves in every deal."
        case "faults", _:
            return f"forfeits would decide between {new} and {old}. Mend the faults, and compare again."
        case "max-deals", _:
            mend = "Mend the faults, or raise" if any(finding.faults.values()) else "Raise"
            return f"{counted(finding.deals, 'deal')} didn't settle {new} against {old}. {mend} --max-deals."
        case _, "better" if finding.elo0 == 0:
            return f"{new} is stronger than {old}."
        case _, "better":
            return f"{new} gains more than {finding.elo0:g} Elo on {old}."
        case _:
            return f"{new} gains less than {finding.elo1:g} Elo on {old}, if anything."
