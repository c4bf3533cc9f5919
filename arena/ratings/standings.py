"""From the totals of some matches to a leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.dominoes import Rules
from arena.ratings.fit import fit_ratings
from arena.ratings.totals import TableTotals


@dataclass(frozen=True)
class Standing:
    rank: int
    bot: str
    rating: float
    low: float
    high: float
    matches: int
    wins: int
    faults: int
    best_rank: int  # With worst_rank, the ranks that the matches leave possible.
    worst_rank: int
    win_rate: float  # From 0 to 1.
    margin: float  # Its score less the mean of the other sides', in a mean match that nobody forfeited.
    mean_ms: float
    worst_ms: float


@dataclass(slots=True)  # There are 40,000 for 200 bots, and frozen ones are slow to make.
class Meeting:
    bot: str
    against: str
    matches: int
    score: float


@dataclass(frozen=True)
class Leaderboard:
    name: str
    rules: Rules
    matches: int
    complete: bool
    standings: list[Standing]
    head_to_head: list[Meeting]
    unsandboxed_league: bool = False


def rank(totals: TableTotals, names: Mapping[int, str]) -> tuple[list[Standing], list[Meeting]]:
    """Standings and head-to-head scores, best first, from the matches among the bots that have names, by id."""
    size = len(names)
    if not size:
        return [], []
    tables = totals.among(list(names))
    fit = fit_ratings(size, tables.where(~tables.benched))
    ratings = np.round(fit.rating, 1)
    columns = {
        "rank": 1 + (ratings > ratings[:, None]).sum(axis=1),
        "rating": ratings,
        "low": np.round(fit.low, 1),
        "high": np.round(fit.high, 1),
        "best_rank": fit.best_rank,
        "worst_rank": fit.worst_rank,
        **_tallies(size, tables),
    }
    order = np.argsort(-ratings, kind="stable").tolist()
    called = list(names.values())
    standings = [
        Standing(bot=called[at], **{key: column[at].item() for key, column in columns.items()}) for at in order
    ]
    wins = tables.pairwise(size, tables.above)
    met, above = (wins + wins.T).astype(int).tolist(), wins.tolist()
    meetings = [
        Meeting(called[a], called[b], met[a][b], round(above[a][b] / met[a][b], 4))
        for a, b in permutations(order, 2)
        if met[a][b]
    ]
    return standings, meetings


def _tallies(size: int, tables: TableTotals) -> dict[str, NDArray[Any]]:
    def total(values: NDArray[Any]) -> NDArray[Any]:
        return tables.by_bot(size, values)

    matches, wins = total(tables.matches[:, None]), total(tables.firsts)
    margins = total(tables.leads) / (tables.sides - 1) / np.maximum(total(tables.faultless[:, None]), 1)
    worst_ms = np.zeros(size)
    np.maximum.at(worst_ms, tables.bots.ravel(), tables.worst_ms.ravel())
    return {
        "matches": matches.astype(int),
        "wins": wins.astype(int),
        "faults": total(tables.faults).astype(int),
        "win_rate": np.round(wins / np.maximum(matches, 1), 4),
        "margin": np.round(margins, 1) + 0.0,  # Never -0.0.
        "mean_ms": np.round(total(tables.total_ms) / np.maximum(total(tables.moves), 1), 3),
        "worst_ms": np.round(worst_ms, 3),
    }
