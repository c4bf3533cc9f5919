"""Simulations of the two answers to "is it better?": a trial's verdict, and versions' ratings in a changing field."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.league.submissions import MOST_DEALS, TrialScore
from arena.league.trial import is_clear
from arena.results.betting import lasting_interval
from arena.results.rounds import Round
from arena.results.snapshot import Snapshot
from arena.results.store import CompetitionInfo, Entry
from arena.results.version_ratings import VersionRatings
from tests.results.fields import as_outcomes, simulate


def trial(dice, chance, sides=2):
    """Look after every round, as a trial of quick bots does. Return its last score, and whether every interval held."""
    deals, held = np.empty(0), True
    while True:
        more = min(max(8, len(deals)), 150) if len(deals) else 1
        deals = np.append(deals, dice.binomial(sides, chance, more) / sides)
        score = TrialScore(len(deals) * sides, deals.mean(), *lasting_interval(deals))
        held &= score.low <= chance <= score.high
        if is_clear(score) or len(deals) >= MOST_DEALS:
            return score, held


def changing_field(dice, own_gain, rivals=12, deals=12, field_gain=150, benchmarks=1):
    """Each rival is replaced in turn by a better version, and then the entrant, bot 0, is.

    Return the ratings of the entrant's two versions, and the last snapshot.
    """
    elos = list(dice.normal(0, 100, 1 + benchmarks + rivals))
    names, field = [f"bot {bot}" for bot in range(len(elos))], list(range(len(elos)))
    tables = list(combinations(field, 2))
    for place in [*range(1 + benchmarks, len(field)), 0]:
        elos.append(elos[place] + (field_gain if place else own_gain))
        names.append(names[place])
        field[place] = len(elos) - 1
        tables += [(other, field[place]) for other in field if other != field[place]]
    outcomes = as_outcomes(*simulate(dice, elos, tables, deals))
    round = Round("seed", tuple(field), ((0, 1),), len(outcomes.match) // 2, Limits())
    entries = [replace(Entry(name, ""), version=1 + (names.index(name) < bot)) for bot, name in enumerate(names)]
    snapshot = Snapshot(CompetitionInfo("league", "", Rules()), [round], entries, outcomes)
    return *VersionRatings(snapshot).of([0, field[0]]).values(), snapshot
