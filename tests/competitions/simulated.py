"""The real adaptive pairing, among bots of known strength whose matches are only dice."""

from types import SimpleNamespace

import numpy as np

from arena.competitions.adaptive import Adaptive
from arena.competitions.pairing import RoundSetup, Terms
from arena.dominoes.limits import Limits
from arena.results.outcomes import outcomes_of
from arena.results.ratings import MEAN, fit_ratings
from arena.results.rounds import all_tables
from arena.results.totals import totals_of
from tests.results.fields import as_outcomes, simulate


def play_adaptively(dice, elos, sides=2, matches=None, top=None, earlier=None, alter=lambda sides: None):
    """Returns the totals of every match. `earlier` are outcomes to start from, and `alter` may change new ones."""
    totals, rounds = totals_of(outcomes_of([], sides) if earlier is None else earlier), []
    terms = Terms("adaptive", str(dice.integers(2**60)), afresh=earlier is None, top=top, most_matches=matches)
    pairing = Adaptive(terms, RoundSetup(tuple(range(len(elos))), sides, Limits()))
    while round := pairing.next_round(SimpleNamespace(rounds=rounds, totals=totals, is_complete=lambda round: True)):
        outcomes = as_outcomes(*simulate(dice, elos, round.tables, round.deals))
        alter(outcomes.sides)
        totals = totals.plus(totals_of(outcomes))
        rounds.append(round)
    return totals


def round_robin(dice, elos, deals, sides=2):
    return as_outcomes(*simulate(dice, elos, all_tables(len(elos), sides), deals))


def has_top_right(elos, totals, top=3):
    return list(np.argsort(-fit_ratings(len(elos), totals).rating)[:top]) == list(np.argsort(-elos)[:top])


def covered(elos, totals):
    """By bot, from the best rated down: whether its interval holds its true rating."""
    fit, truth = fit_ratings(len(elos), totals), MEAN + elos - elos.mean()
    return ((fit.low <= truth) & (truth <= fit.high))[np.argsort(-fit.rating)]
