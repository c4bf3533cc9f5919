"""From a store to a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arena.dominoes import Rules
from arena.ratings.fit import fit_ratings, pairwise_wins
from arena.ratings.scale import Integers
from arena.record import BENCHED
from arena.results.outcomes import Outcomes
from arena.results.store import Entry
from arena.schedule.round import Round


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


@dataclass(frozen=True)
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


def counted_rounds(rounds: Sequence[Round]) -> Sequence[Round]:
    """From the last one that started the standings over."""
    return rounds[max((at for at, plan in enumerate(rounds) if plan.afresh), default=0) :]


def counted_matches(outcomes: Outcomes, rounds: Sequence[Round], field: Sequence[int]) -> Outcomes:
    """Those among the bots of `field`, as things stood after the last of `rounds`."""
    first, end = (counted_rounds(rounds)[0].matches.start, rounds[-1].matches.stop) if rounds else (0, 0)
    among = np.isin(outcomes.sides["bot"], field).all(axis=1)
    return outcomes.where(among & (outcomes.match >= first) & (outcomes.match < end))


def rank(outcomes: Outcomes, field: Sequence[int], entries: Sequence[Entry]) -> tuple[list[Standing], list[Meeting]]:
    """Standings and head-to-head scores, best first. Every bot in `outcomes` must be in `field`."""
    size = len(field)
    if not size:
        return [], []
    place_of = np.zeros(len(entries), np.int64)
    place_of[list(field)] = np.arange(size)
    sides = outcomes.sides
    places = place_of[sides["bot"]]
    rated = ~(sides["fault"] == BENCHED).any(axis=1)
    fit = fit_ratings(size, places[rated], sides["rank"][rated], outcomes.deal[rated])
    ratings = np.round(fit.rating, 1)
    columns = {
        "rank": 1 + (ratings > ratings[:, None]).sum(axis=1),
        "rating": ratings,
        "low": np.round(fit.low, 1),
        "high": np.round(fit.high, 1),
        "best_rank": fit.best_rank,
        "worst_rank": fit.worst_rank,
        **_tallies(size, places, sides),
    }
    order = np.argsort(-ratings, kind="stable").tolist()
    names = [entries[bot].bot.name for bot in field]
    standings = [Standing(bot=names[at], **{key: column[at].item() for key, column in columns.items()}) for at in order]
    wins = pairwise_wins(size, places, sides["rank"])
    met, above = (wins + wins.T).astype(int).tolist(), wins.tolist()
    meetings = [
        Meeting(names[a], names[b], met[a][b], round(above[a][b] / met[a][b], 4))
        for a, b in permutations(order, 2)
        if met[a][b]
    ]
    return standings, meetings


def _tallies(size: int, places: Integers, sides: NDArray[np.void]) -> dict[str, NDArray[Any]]:
    def total(values: ArrayLike) -> NDArray[Any]:
        return np.bincount(places.ravel(), np.broadcast_to(values, places.shape).ravel(), size)

    matches, wins = total(1), total(sides["rank"] == 1)
    whole = ~sides["fault"].any(axis=1, keepdims=True)
    scores = sides["score"].astype(float)
    leads = scores - (scores.sum(axis=1, keepdims=True) - scores) / (places.shape[1] - 1)
    worst_ms = np.zeros(size)
    np.maximum.at(worst_ms, places.ravel(), sides["worst_ms"].astype(float).ravel())
    return {
        "matches": matches.astype(int),
        "wins": wins.astype(int),
        "faults": total(sides["fault"] > 0).astype(int),
        "win_rate": np.round(wins / np.maximum(matches, 1), 4),
        "margin": np.round(total(leads * whole) / np.maximum(total(whole), 1), 1) + 0.0,  # Never -0.0.
        "mean_ms": np.round(total(sides["total_ms"]) / np.maximum(total(sides["moves"]), 1), 3),
        "worst_ms": np.round(worst_ms, 3),
    }
