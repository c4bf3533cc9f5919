"""A review, as text or JSON."""

import json
import shlex

from tabulate import tabulate

from arena.records.exported import FORMAT
from arena.storage.reviews import MISTAKE
from arena.text import counted
from arena.workbench.position_text import describe_move, draw_position
from arena.workbench.review.summary import Summary, Totals, Verdict

_WORST_DRAWN = 5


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
        parts += [f"To step through the first: arena debug {shlex.quote(source)} {match} BOT {place}"]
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
        f"The coach's own noise is {_percent(overall.mean_noise)}: it would charge itself that much.",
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
        f"{summary.coach} disagrees with {overall.disagreements:,} of them. What they cost takes a coach "
        f"that sends usable values, as solver does.\n\n{_table(['Decisions', 'Disagreements'], rows)}"
    )


def _percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.2%}"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    return tabulate(rows, ["Where", *headings], disable_numparse=True, colalign=["left", *["right"] * len(headings)])


def _draw(verdict: Verdict, coach: str) -> str:
    match, turn, move, _ = verdict
    title = f"Match {match}, hand {move.hand + 1}, move {move.event + 1}"
    played, better = describe_move(move.played, turn), describe_move(move.better, turn)
    if move.chance is None or move.loss is None:
        return f"{title}\n{draw_position(turn)}\n  It played {played}, and {coach} would play {better}."
    advice = f"It played {played} ({move.chance:.0%} to win). Better was {better} ({move.chance + move.loss:.0%})."
    return f"{title} cost {move.loss:.1%}\n{draw_position(turn)}\n  {advice}"
