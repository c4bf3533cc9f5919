"""From a store to a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from arena.dominoes import Rules
from arena.faults import KINDS
from arena.ratings.fit import fit_ratings
from arena.results.outcomes import Outcomes, load_outcomes
from arena.results.store import Entry, Store
from arena.schedule.round import Round

_BENCHED = KINDS.index("benched") + 1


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


def load_leaderboard(store: Store) -> Leaderboard:
    # Rounds first, and matches last: a run that is under way may add to either between the reads.
    rounds, entries = store.rounds(), store.entries()
    outcomes = load_outcomes(store)
    field = [bot for bot in rounds[-1].field if not entries[bot].withdrawn] if rounds else []
    counted = counted_matches(outcomes, rounds, field)
    standings, meetings = rank(counted, field, entries)
    complete = bool(rounds) and int(np.sum(outcomes.match >= rounds[-1].matches.start)) == len(rounds[-1].matches)
    exposed = store.kind == "league" and not all(plan.sandbox for plan in counted_rounds(rounds))
    return Leaderboard(store.name, store.rules, len(counted.match), complete, standings, meetings, exposed)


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
    places, ranks, faults = place_of[outcomes.sides["bot"]], outcomes.sides["rank"], outcomes.sides["fault"]
    rated = ~(faults == _BENCHED).any(axis=1)
    fit = fit_ratings(size, places[rated], ranks[rated], outcomes.deal[rated])
    ratings = np.round(fit.rating, 1)
    matches, wins, forfeits = (
        np.bincount(p.ravel(), minlength=size) for p in (places, places[ranks == 1], places[faults > 0])
    )
    order = np.argsort(-ratings, kind="stable").tolist()
    names = [entries[bot].bot.name for bot in field]
    standings = [
        Standing(
            1 + int(np.sum(ratings > ratings[at])),
            names[at],
            float(ratings[at]),
            round(float(fit.low[at]), 1),
            round(float(fit.high[at]), 1),
            int(matches[at]),
            int(wins[at]),
            int(forfeits[at]),
        )
        for at in order
    ]
    met, above = np.zeros((size, size)), np.zeros((size, size))
    for one, other in permutations(range(places.shape[1]), 2):
        pair = (places[:, one], places[:, other])
        np.add.at(met, pair, 1)
        np.add.at(above, pair, (ranks[:, one] < ranks[:, other]) + (ranks[:, one] == ranks[:, other]) / 2)
    meetings = [
        Meeting(names[a], names[b], int(met[a, b]), round(float(above[a, b] / met[a, b]), 4))
        for a, b in permutations(order, 2)
        if met[a, b]
    ]
    return standings, meetings
