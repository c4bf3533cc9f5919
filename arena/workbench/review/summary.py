"""From a coach's opinions to how much a bot loses, and where."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.records.decisions import Decision
from arena.sdk import Turn
from arena.storage.reviews import ReviewedMove
from arena.workbench.review.coach import Opinion

_WORST_KEPT = 10
# Every turn is in one of the first three. The last two overlap them.
SITUATIONS: dict[str, Callable[[Turn], bool]] = {
    "lead": lambda turn: not turn.ends,
    "early": lambda turn: bool(turn.ends) and not _is_late(turn),
    "late": lambda turn: _is_late(turn),
    "after a pass": lambda turn: any(event.act != "play" and event.seat != turn.seat for event in turn.events),
    "near the target": lambda turn: max(turn.scores) >= 0.75 * turn.rules.target,
}


class Verdict(NamedTuple):
    """On one decision."""

    match: int
    turn: Turn
    move: ReviewedMove
    noise: float | None  # What the coach would be charged for its own choice, if it was asked again with other dice.


def judge(match: int, decision: Decision, opinion: Opinion, second: Opinion | None) -> Verdict:
    hand, event, turn, played = decision
    if not (values := opinion.values):
        return Verdict(match, turn, ReviewedMove(hand, event, played, opinion.move), None)
    better = max([played, opinion.move, *turn.moves], key=values.__getitem__)  # The first of equals.
    noise = None
    if second and second.values:
        noise = values[better] - values[max(second.values, key=second.values.__getitem__)]
    chance, loss = round(values[played], 6), round(values[better] - values[played], 6)
    return Verdict(match, turn, ReviewedMove(hand, event, played, better, chance, loss), noise)


@dataclass
class Totals:
    decisions: int = 0
    disagreements: int = 0
    mistakes: int = 0
    valued: int = 0  # Decisions for which the coach gave values.
    loss: float = 0.0
    asked_again: int = 0
    noise: float = 0.0

    def add(self, verdict: Verdict) -> None:
        move = verdict.move
        self.decisions += 1
        self.disagreements += move.better != move.played
        self.mistakes += move.mistake
        self.valued += move.loss is not None
        self.loss += move.loss or 0.0
        self.asked_again += verdict.noise is not None
        self.noise += verdict.noise or 0.0

    @property
    def mean_loss(self) -> float | None:
        return round(self.loss / self.valued, 6) if self.valued else None

    @property
    def mean_noise(self) -> float | None:
        return round(self.noise / self.asked_again, 6) if self.asked_again else None


@dataclass
class Summary:
    bot: str
    coach: str
    matches: int
    overall: Totals = field(default_factory=Totals)
    situations: dict[str, Totals] = field(default_factory=lambda: {name: Totals() for name in SITUATIONS})
    worst: list[Verdict] = field(default_factory=list)  # With no values, the earliest disagreements.

    def add(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            self.overall.add(verdict)
            for name, holds in SITUATIONS.items():
                if holds(verdict.turn):
                    self.situations[name].add(verdict)
        disputed = [verdict for verdict in verdicts if verdict.move.better != verdict.move.played]
        self.worst = heapq.nsmallest(_WORST_KEPT, self.worst + disputed, key=_costliest_first)


def _costliest_first(verdict: Verdict) -> tuple[float, int, int, int]:
    return -(verdict.move.loss or 0.0), verdict.match, verdict.move.hand, verdict.move.event


def _is_late(turn: Turn) -> bool:
    """Once the seat has played three tiles in seven."""
    played = sum(event.seat == turn.seat and event.act == "play" for event in turn.events)
    return 7 * played >= 3 * turn.rules.hand_size
