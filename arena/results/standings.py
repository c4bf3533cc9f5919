"""This module turns the totals of some matches into the standings of a leaderboard."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.dominoes import Rules
from arena.results.ratings import Ratings, fit_ratings
from arena.results.totals import TableTotals
from arena.settings import Anchor

RATING_METHOD = 2  # format_1.py has method 1.


@dataclass(frozen=True)
class Standing:
    rank: int | None  # A benchmark has no rank.
    bot: str
    rating: float
    low: float
    high: float
    matches: int
    wins: int
    faults: int
    best_rank: int  # The matches leave possible every rank from best_rank to worst_rank.
    worst_rank: int
    win_rate: float  # The rate runs from 0 to 1.
    margin: float  # This is its score less the mean of the other sides', in a mean match that nobody forfeited.
    mean_ms: float
    worst_ms: float
    benchmark: bool = False
    rated: bool = True  # An unrated bot's rank and rating mean nothing.


@dataclass(slots=True)  # There are 40,000 for 200 bots, and frozen ones are slow to make.
class Meeting:
    bot: str
    against: str
    matches: int
    score: float


@dataclass(frozen=True)
class ListedTie:
    stage: int
    bots: list[str]
    wins: list[int]
    winner: str | None  # There is no winner until the tie is over.
    walkover: bool = False  # In a walkover, the loser withdrew.


@dataclass(frozen=True)
class Leaderboard:
    name: str
    rules: Rules
    matches: int
    complete: bool
    standings: list[Standing]
    head_to_head: list[Meeting]
    unsandboxed_league: bool = False
    rating_method: int = 1  # Files of the first release don't say.
    anchor: Anchor | None = None
    champion: str | None = None
    bracket: list[ListedTie] = field(default_factory=list)
    competition: int | None = None  # In a league, the standings are this competition's, or else the ladder's.
    kind: str = ""
    rounds: int | None = None  # So many rounds had been stored.
    disqualified: list[str] = field(default_factory=list)
    partners: dict[str, str] = field(default_factory=dict)  # These are the bots' partners, by the bots' names.


def rank(
    totals: TableTotals, names: Mapping[int, str], benchmarks: Collection[str] = (), anchor: Anchor | None = None
) -> tuple[list[Standing], list[Meeting]]:
    """Return the standings and the head-to-head scores, best first, from the matches among the bots that are named."""
    if not names:
        return [], []
    tables = totals.among(list(names))
    rated = tables.by_bot(len(names), tables.matches[:, None]) > 0
    return rank_by_fit(fit_ratings(len(names), tables), rated, tables, list(names.values()), benchmarks, anchor)


def rank_by_fit(
    fit: Ratings,
    rated: NDArray[np.bool_],
    tables: TableTotals,
    called: Sequence[str],
    benchmarks: Collection[str],
    anchor: Anchor | None,
) -> tuple[list[Standing], list[Meeting]]:
    """Rank as `rank` does, by a given fit. The bots in `fit` and `tables` are numbered by their places in `called`."""
    size = len(called)
    tallies = _tallies(size, tables)
    ranked = np.array([name not in benchmarks for name in called])
    shift = 0.0
    if anchor and anchor.bot in called and rated[at := called.index(anchor.bot)]:
        shift = anchor.rating - fit.rating[at]
    ratings = np.round(fit.rating + shift, 1)
    merits = np.where(rated, ratings, -np.inf)
    columns = {
        "rank": np.where(ranked, 1 + ((merits > merits[:, None]) & ranked).sum(axis=1), np.array(None)),
        "rating": ratings,
        "low": np.round(fit.low + shift, 1),
        "high": np.round(fit.high + shift, 1),
        "best_rank": 1 + fit.surely_above[ranked].sum(axis=0),
        "worst_rank": (ranked & ~fit.surely_above).sum(axis=1) + ~ranked,
        "benchmark": ~ranked,
        "rated": rated,
        **tallies,
    }
    order = np.argsort(-merits, kind="stable").tolist()
    standings = [Standing(bot=called[at], **{key: column.item(at) for key, column in columns.items()}) for at in order]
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

    matches, wins = total(tables.matches[:, None]), total(tables.wins)
    margins = total(tables.leads) / (tables.sides - 1) / np.maximum(total(tables.faultless[:, None]), 1)
    worst_ms = np.zeros(size)
    np.maximum.at(worst_ms, tables.bots.ravel(), tables.worst_ms.ravel())
    return {
        "matches": matches.astype(int),
        "wins": wins.astype(int),
        "faults": total(tables.faults).astype(int),
        "win_rate": np.round(wins / np.maximum(matches, 1), 4),
        "margin": np.round(margins, 1) + 0.0,  # Adding 0.0 turns -0.0 into 0.0.
        "mean_ms": np.round(total(tables.total_ms) / np.maximum(total(tables.moves), 1), 3),
        "worst_ms": np.round(worst_ms, 3),
    }
