"""A `Summary` adds up a coach's opinions into how much a bot loses, and where. It is written as text or as JSON."""

import heapq
import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tabulate import tabulate

from arena.dominoes import Move
from arena.dominoes.drawing import draw_position
from arena.dominoes.exported import FORMAT
from arena.dominoes.transcript import Decision
from arena.dominoes.views import view_hand
from arena.results.reviews import MISTAKE, ReviewedMove
from arena.sdk import Turn
from arena.text import counted

_WORST_KEPT = 10
_LATE_SHARE = 0.42
# Every turn is in one of the first three. The last two overlap them.
SITUATIONS: dict[str, Callable[[Turn], bool]] = {
    "lead": lambda turn: not turn.ends,
    "early": lambda turn: bool(turn.ends) and not _is_late(turn),
    "late": lambda turn: _is_late(turn),
    "after a pass": lambda turn: any(event.act != "play" and event.seat != turn.seat for event in turn.events),
    "near the target": lambda turn: max(turn.scores) >= 0.75 * turn.rules.target,
}

_WORST_DRAWN = 5


class Opinion(NamedTuple):
    move: Move
    values: dict[Move, float] | None


class Judgement(NamedTuple):
    """A judgement is the coach's view of one decision."""

    match: int
    turn: Turn
    move: ReviewedMove
    # If the coach was asked again with other dice, this is what its second choice would be charged.
    noise: float | None


def judge_move(match: int, decision: Decision, opinion: Opinion, second: Opinion | None) -> Judgement:
    hand, event, turn, played = decision
    assert played
    if not (values := opinion.values):
        return Judgement(match, turn, ReviewedMove(hand, event, played, opinion.move), None)
    better = max([played, opinion.move, *turn.moves], key=values.__getitem__)  # The first of equals wins.
    noise = None
    if second and second.values:
        noise = values[better] - values[max(second.values, key=second.values.__getitem__)]
    chance, loss = round(values[played], 6), round(values[better] - values[played], 6)
    return Judgement(match, turn, ReviewedMove(hand, event, played, better, chance, loss), noise)


@dataclass
class Totals:
    decisions: int = 0
    disagreements: int = 0
    mistakes: int = 0
    valued: int = 0  # The coach gave values for this many decisions.
    loss: float = 0.0
    asked_again: int = 0
    noise: float = 0.0

    def add(self, verdict: Judgement) -> None:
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
    worst: list[Judgement] = field(default_factory=list)  # With no values, these are the earliest disagreements.

    def add(self, verdicts: list[Judgement]) -> None:
        for verdict in verdicts:
            self.overall.add(verdict)
            for name, holds in SITUATIONS.items():
                if holds(verdict.turn):
                    self.situations[name].add(verdict)
        disputed = [verdict for verdict in verdicts if verdict.move.better != verdict.move.played]
        self.worst = heapq.nsmallest(_WORST_KEPT, self.worst + disputed, key=_costliest_first)


def review_as_json(summary: Summary) -> str:
    worst = [
        {"match": match, "hand": move.hand + 1, "move": move.event + 1, "seat": turn.seat}
        | {"played": move.played, "better": move.better, "loss": move.loss}
        for match, turn, move, _ in summary.worst
    ]
    about = {"format": FORMAT, "bot": summary.bot, "coach": summary.coach, "matches": summary.matches}
    situations = {name: _figures(totals) for name, totals in summary.situations.items()}
    return json.dumps(about | _figures(summary.overall) | {"situations": situations, "worst": worst}, indent=1)


def review_as_text(summary: Summary, source: str) -> str:
    overall = summary.overall
    size = f"{counted(overall.decisions, 'decision')} in {counted(summary.matches, 'match', 'matches')}"
    parts = [f"{summary.bot}, reviewed by {summary.coach}: {size}."]
    parts += [_losses(summary) if overall.valued else _disagreements(summary)]
    if summary.worst:
        parts += ["The costliest decisions:" if overall.valued else "The first disagreements:"]
        parts += [_draw(verdict, summary.coach) for verdict in summary.worst[:_WORST_DRAWN]]
        match, turn, move, _ = summary.worst[0]
        place = f"--seat {turn.seat} --hand {move.hand + 1} --move {move.event + 1}"
        parts += [
            f"To step through the first, with your bot as BOT: arena debug {shlex.quote(source)} {match} BOT {place}"
        ]
    return "\n\n".join(parts)


def _figures(totals: Totals) -> dict[str, object]:
    return {
        "decisions": totals.decisions,
        "disagreements": totals.disagreements,
        "mistakes": totals.mistakes if totals.valued else None,
        "mean_loss": totals.mean_loss,
        "noise": totals.mean_noise,
    }


def _losses(summary: Summary) -> str:
    overall = summary.overall
    lines = [
        f"It gives up {overall.mean_loss:.2%} of its chance of winning at each decision, on average.",
        f"Even the coach's own moves would show a loss of {_percent(overall.mean_noise)}, which is its noise.",
        f"{counted(overall.mistakes, 'decision')} cost {MISTAKE:.0%} or more.",
    ]
    if unvalued := overall.decisions - overall.valued:
        lines.append(f"This leaves out {counted(unvalued, 'decision')} where the coach's values were missing or bad.")
    rows = [
        [name, f"{t.valued:,}", _percent(t.mean_loss), _percent(t.mean_noise), f"{t.loss / (overall.loss or 1):.0%}"]
        for name, t in summary.situations.items()
        if t.valued
    ]
    return "\n".join([*lines, "", _table(["Decisions", "Mean loss", "Noise", "Share of the loss"], rows)])


def _disagreements(summary: Summary) -> str:
    overall = summary.overall
    rows = [
        [name, f"{totals.decisions:,}", f"{totals.disagreements / totals.decisions:.0%}"]
        for name, totals in summary.situations.items()
        if totals.decisions
    ]
    return (
        f"{summary.coach} disagrees with {overall.disagreements:,} of them. To see what each one cost, use a coach "
        f"that values its moves, such as solver.\n\n{_table(['Decisions', 'Disagreements'], rows)}"
    )


def _percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.2%}"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    return tabulate(rows, ["Where", *headings], disable_numparse=True, colalign=["left", *["right"] * len(headings)])


def _draw(verdict: Judgement, coach: str) -> str:
    match, turn, move, _ = verdict
    title = f"Match {match}, hand {move.hand + 1}, move {move.event + 1}"
    played, better = map(view_hand(turn.events).describe, (move.played, move.better))
    if move.chance is None or move.loss is None:
        return f"{title}\n{draw_position(turn)}\n  It played {played}, and {coach} would play {better}."
    advice = f"It played {played} ({move.chance:.0%} to win). Better was {better} ({move.chance + move.loss:.0%})."
    return f"{title} cost {move.loss:.1%}\n{draw_position(turn)}\n  {advice}"


def _costliest_first(verdict: Judgement) -> tuple[float, int, int, int]:
    return -(verdict.move.loss or 0.0), verdict.match, verdict.move.hand, verdict.move.event


def _is_late(turn: Turn) -> bool:
    """Return whether the seat has played nearly half of its tiles."""
    played = sum(event.seat == turn.seat and event.act == "play" for event in turn.events)
    return played >= _LATE_SHARE * turn.rules.hand_size
