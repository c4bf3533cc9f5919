"""A league's dry run says how long its plan would take, from the speed of each entrant's bot in earlier play."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from arena.competitions.competition import Plan
from arena.results.snapshot import Snapshot
from arena.text import counted, long_duration

_ARENA_SECONDS = 0.003  # This is roughly the arena's own share of a match.
_MOVES_FOR_A_POINT = 1 / 3  # A bot is asked about this often in a match, for each point of the target.


@dataclass(frozen=True)
class Estimate:
    matches: int
    seconds: float
    jobs: int
    unmeasured: int  # So many bots have no match yet, and are taken to use all their time.

    def sentences(self) -> list[str]:
        at_once, unmeasured = counted(self.jobs, "match", "matches"), counted(self.unmeasured, "bot")
        said = [f"That would take about {long_duration(self.seconds)}, with {at_once} at once."]
        if self.unmeasured:
            said.append(f"{unmeasured} with no match yet may be quicker: each is taken to use all its time.")
        return said


def estimate(plan: Plan, played: int, earlier: Sequence[Snapshot], jobs: int) -> Estimate:
    """Estimate the rest of a plan, whose first round has `played` matches already. Later speeds count first."""
    pairing, first, jobs = plan.pairing, plan.first_round, max(1, jobs)
    assert first
    # A series may seat any bot of its field, whatever its first round has.
    seated = list(plan.field.bots) if pairing.is_series else [first.field[at] for table in first.tables for at in table]
    names = [plan.field.bots[bot].name for bot in seated if bot in plan.field.bots]
    measured = {name: seconds for snapshot in earlier for name, seconds in _seconds_for_a_match(snapshot).items()}
    at_most = first.limits.move_ms / 1000 * plan.field.conditions.rules.target * _MOVES_FOR_A_POINT
    thinking = statistics.fmean([measured.get(name, at_most) for name in names] or [0.0])
    pace = (first.sides * thinking + _ARENA_SECONDS) / jobs
    seconds_left = (pairing.terms.most_seconds or math.inf) - pairing.terms.seconds_played
    matches = min(pairing.expected_matches(first) - played, max(seconds_left / pace, _fewest(plan) - played))
    if first.pairing == "pass" and not first.started:  # Every table gets the same number of deals.
        matches -= matches % (len(first.tables) * first.sides)
    return Estimate(round(matches), matches * pace, jobs, len(set(names) - measured.keys()))


def _fewest(plan: Plan) -> int:
    """Return the matches that are played however little time there is: a deal at each table, or for each tie."""
    first = plan.first_round
    assert first
    if first.started:
        return len(first.matches)
    return first.sides * (len(first.field) - 1) if first.pairing == "knockout" else len(first.matches)


def _seconds_for_a_match(snapshot: Snapshot) -> dict[str, float]:
    """Return each entrant's thinking time in a match, by the last of its versions that has played."""
    totals, size = snapshot.totals, len(snapshot.entries)
    played, ms = totals.by_bot(size, totals.matches[:, None]), totals.by_bot(size, totals.total_ms)
    return {entry.name: ms[bot] / played[bot] / 1000 for bot, entry in enumerate(snapshot.entries) if played[bot]}
