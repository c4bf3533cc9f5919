"""This module works out a site's charts: ratings over time, their axes, the head-to-head table and move times.

However many rounds there are, the history fits and keeps the ratings of only two dozen evenly spaced ones.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from arena.results.counting import Counting
from arena.results.ratings import fit_ratings
from arena.results.rounds import Round, counted_rounds
from arena.results.snapshot import Snapshot
from arena.results.standings import Leaderboard, Standing
from arena.results.totals import TableTotals, totals_of
from arena.text import duration

MOST_POINTS = 24
_SHADE_STARTS = (0.525, 0.6, 0.7, 0.85)


class Point(NamedTuple):
    round: int
    bot: int
    rating: float
    low: float
    high: float


@dataclass(frozen=True)
class RatingHistory:
    """The history stops short of the last rated round, whose ratings are the standings."""

    rounds: Sequence[Round] = ()  # The history has taken in these rounds.
    # This maps each bot id to the first and last round that had the bot.
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)
    # The points are keyed by place among the rated rounds, and then by bot id.
    points: dict[int, dict[int, Point]] = field(default_factory=dict)
    totals: TableTotals | None = None  # These are the totals at the last of the points.
    rule: object = None  # The points were fitted with these limits, and these bots started afresh.

    def extended(self, snapshot: Snapshot) -> "RatingHistory":
        """Return the history as of a later snapshot of the same store."""
        rule = snapshot.counting.limits, snapshot.counting.counts_from
        if self.rounds and (rule != self.rule or snapshot.rounds[: len(self.rounds)] != self.rounds):
            return RatingHistory().extended(snapshot)
        spans = dict(self.spans)
        for bots, rounds in groupby(snapshot.rounds[len(self.rounds) :], key=lambda round: round.field):
            numbers = [round.number for round in rounds]
            spans |= {bot: (spans.get(bot, numbers)[0], numbers[-1]) for bot in bots}
        rated = [round for round in snapshot.rounds if round.rated and not round.cancelled]
        stride = 1 << (max(len(rated) - 1, 0) // MOST_POINTS).bit_length()
        points, totals, done = dict(self.points), self.totals, max(self.points, default=0)
        for end in range(done - done % stride + stride, len(rated), stride):
            new = counted_rounds(rated[done:end])
            counting = Counting.of(new, snapshot.info.limits, [entry.counts_from for entry in snapshot.entries])
            added = totals_of(
                counting.kept(snapshot.outcomes.within(range(new[0].matches.start, new[-1].matches.stop)))
            )
            totals = added if totals is None or new[0].afresh else totals.plus(added)
            points[end], done = _fit(snapshot, new[-1], totals), end
        kept = {end: fitted for end, fitted in points.items() if end % stride == 0 or end == done}
        return RatingHistory(snapshot.rounds, spans, kept, totals, rule)

    def of(self, ids: Sequence[int]) -> list[Point]:
        """Return the points of one entrant, whose versions are `ids`."""
        return [fitted[bot] for fitted in self.points.values() for bot in ids if bot in fitted]


@dataclass(frozen=True)
class Axis:
    """An axis has ticks at round numbers, which span some ratings."""

    ticks: range

    @classmethod
    def spanning(cls, standings: Sequence[Standing | Point]) -> "Axis":
        low, high = min((s.low for s in standings), default=1500), max((s.high for s in standings), default=1500)
        steps = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
        step = next(step for step in steps if (high - low) / step <= 6)
        return cls(range((math.ceil(low / step) - 1) * step, (math.floor(high / step) + 2) * step, step))

    def percent(self, rating: float) -> float:
        return round(100 * (rating - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def shade(score: float) -> int:
    """Return a shade from 0 for a rout to 8 for a sweep. The two views of one meeting get opposite shades."""
    strength = bisect_right(_SHADE_STARTS, round(0.5 + abs(score - 0.5), 4))
    return 4 + (strength if score > 0.5 else -strength)


def heat_rows(board: Leaderboard, link: Callable[[str, str], str] | None) -> dict[str, Markup]:
    """Return each rated bot's cells as tersely as HTML allows, since 100 bots have 10,000.

    `link` gives the address of a pair's page.
    """
    places = {standing.bot: at for at, standing in enumerate(s for s in board.standings if s.rated)}
    rows = {bot: ["<td class=self>" if other == bot else "<td>" for other in places] for bot in places}
    for m in board.head_to_head:
        start, figure = _cell(m.score)
        content = f"<a href={link(m.bot, m.against)}>{figure}</a>" if link else figure
        rows[m.bot][places[m.against]] = start + content
    return {bot: Markup("".join(cells)) for bot, cells in rows.items()}


def time_bands(ms: NDArray[np.float32]) -> list[tuple[str, int]]:
    """Count the times by power of ten, from the first band in use to the last."""
    if not len(ms):
        return []
    edges = [0.1, 1, 10, 100, 1000]
    names = [f"{duration(edge)} to {duration(edge * 10)}" for edge in edges[:-1]]
    names = [f"under {duration(edges[0])}", *names, f"{duration(edges[-1])} or more"]
    bands = np.digitize(ms, edges)
    return [(names[band], int((bands == band).sum())) for band in range(bands.min(), bands.max() + 1)]


def _fit(snapshot: Snapshot, round: Round, totals: TableTotals) -> dict[int, Point]:
    tables = totals.among(round.field)
    fit, played = fit_ratings(len(round.field), tables), np.unique(tables.bots).tolist()
    anchor, shift = snapshot.info.anchor, 0.0
    for place in played:
        if anchor and snapshot.entries[round.field[place]].name == anchor.bot:
            shift = anchor.rating - fit.rating[place]
    figures = (np.column_stack([fit.rating, fit.low, fit.high]) + shift).tolist()
    return {round.field[place]: Point(round.number, round.field[place], *figures[place]) for place in played}


@cache
def _cell(score: float) -> tuple[str, str]:
    """Return a cell's opening tag and its figure. Scores have four decimals, which bounds the cache."""
    return f"<td class=h{shade(score)}>", f"{score * 100:.0f}"
