"""Ratings over time. However many rounds there are, only two dozen evenly spaced ones are fitted and kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from arena.pairing.round import Round, counted_rounds
from arena.ratings.fit import fit_ratings
from arena.ratings.totals import TableTotals, totals_of
from arena.render.site.selecting import within
from arena.storage.leaderboard import in_rounds
from arena.storage.snapshot import Snapshot

MOST_POINTS = 24


class Point(NamedTuple):
    round: int
    bot: int
    rating: float
    low: float
    high: float


@dataclass(frozen=True)
class RatingHistory:
    """It stops short of the last rated round, whose ratings are the standings."""

    rounds: Sequence[Round] = ()  # Those that it has taken in.
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)  # By id: the first and last round that had it.
    points: dict[int, dict[int, Point]] = field(default_factory=dict)  # By place among the rated rounds, then by id.
    totals: TableTotals | None = None  # At the last of the points.

    def extended(self, snapshot: Snapshot) -> "RatingHistory":
        """For a later snapshot of the same store."""
        if snapshot.rounds[: len(self.rounds)] != list(self.rounds):
            return RatingHistory().extended(snapshot)
        spans = dict(self.spans)
        for bots, plans in groupby(snapshot.rounds[len(self.rounds) :], key=lambda plan: plan.field):
            numbers = [plan.number for plan in plans]
            spans |= {bot: (spans.get(bot, numbers)[0], numbers[-1]) for bot in bots}
        rated = [plan for plan in snapshot.rounds if plan.rated and not plan.cancelled]
        stride = 1 << (max(len(rated) - 1, 0) // MOST_POINTS).bit_length()
        points, totals, done = dict(self.points), self.totals, max(self.points, default=0)
        for end in range(done - done % stride + stride, len(rated), stride):
            new = counted_rounds(rated[done:end])
            added = totals_of(
                in_rounds(within(snapshot.outcomes, range(new[0].matches.start, new[-1].matches.stop)), new)
            )
            totals = added if totals is None or new[0].afresh else totals.plus(added)
            points[end], done = _fit(snapshot, new[-1], totals), end
        kept = {end: fitted for end, fitted in points.items() if end % stride == 0 or end == done}
        return RatingHistory(snapshot.rounds, spans, kept, totals)

    def of(self, ids: Sequence[int]) -> list[Point]:
        """`ids` are one entrant's versions."""
        return [fitted[bot] for fitted in self.points.values() for bot in ids if bot in fitted]


def _fit(snapshot: Snapshot, plan: Round, totals: TableTotals) -> dict[int, Point]:
    tables = totals.among(plan.field)
    fit, played = fit_ratings(len(plan.field), tables), np.unique(tables.bots).tolist()
    anchor, shift = snapshot.info.anchor, 0.0
    for place in played:
        if anchor and snapshot.entries[plan.field[place]].bot.name == anchor.bot:
            shift = anchor.rating - fit.rating[place]
    figures = (np.column_stack([fit.rating, fit.low, fit.high]) + shift).tolist()
    return {plan.field[place]: Point(plan.number, plan.field[place], *figures[place]) for place in played}
