"""The arithmetic of the site's charts. The templates draw them."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from arena.ratings.standings import Leaderboard, Standing
from arena.render.site.history import Point
from arena.text import duration

_SHADE_STARTS = (0.525, 0.6, 0.7, 0.85)


@dataclass(frozen=True)
class Axis:
    """Round numbers that span some ratings."""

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
    """From 0 for a rout to 8 for a sweep. Both views of one meeting get opposite shades."""
    strength = bisect_right(_SHADE_STARTS, round(0.5 + abs(score - 0.5), 4))
    return 4 + (strength if score > 0.5 else -strength)


def heat_rows(board: Leaderboard, link: Callable[[str, str], str] | None) -> dict[str, Markup]:
    """Each rated bot's cells, as tersely as HTML allows: 100 bots have 10,000. `link` gives a pair's address."""
    places = {standing.bot: at for at, standing in enumerate(s for s in board.standings if s.rated)}
    rows = {bot: ["<td class=self>" if other == bot else "<td>" for other in places] for bot in places}
    for m in board.head_to_head:
        start, figure = _cell(m.score)
        content = f"<a href={link(m.bot, m.against)}>{figure}</a>" if link else figure
        rows[m.bot][places[m.against]] = start + content
    return {bot: Markup("".join(cells)) for bot, cells in rows.items()}


@cache
def _cell(score: float) -> tuple[str, str]:
    """Scores have four decimals, which bounds the cache."""
    return f"<td class=h{shade(score)}>", f"{score * 100:.0f}"


def time_bands(ms: NDArray[np.float32]) -> list[tuple[str, int]]:
    """Counts by power of ten, from the first band in use to the last."""
    if not len(ms):
        return []
    edges = [0.1, 1, 10, 100, 1000]
    names = [f"{duration(edge)} to {duration(edge * 10)}" for edge in edges[:-1]]
    names = [f"under {duration(edges[0])}", *names, f"{duration(edges[-1])} or more"]
    bands = np.digitize(ms, edges)
    return [(names[band], int((bands == band).sum())) for band in range(bands.min(), bands.max() + 1)]
