"""The real adaptive pairing, among bots of known strength whose matches are only dice."""

import numpy as np

from arena.pairing.adaptive import Adaptive
from arena.pairing.round import Round
from arena.pairing.series import SeriesStart, SeriesTerms
from arena.pairing.tables import all_tables
from arena.ratings.fit import MEAN, fit_ratings
from arena.ratings.totals import RunningTotals
from arena.records.outcomes import outcomes_of
from arena.settings.limits import Limits
from tests.ratings.fields import as_outcomes, simulate


def play_adaptively(dice, elos, sides=2, matches=None, top=None, earlier=None, alter=lambda sides: None):
    """Returns the totals of every match. `earlier` are outcomes to start from, and `alter` may change new ones."""
    totals = RunningTotals(outcomes_of([], sides) if earlier is None else earlier)
    terms = SeriesTerms("adaptive", str(dice.integers(2**60)), top=top, most_matches=matches)
    pairing = Adaptive(SeriesStart(terms, Round("", tuple(range(len(elos))), (), 0, Limits()), [], sides), totals)
    while plan := pairing.next_round():
        outcomes = as_outcomes(*simulate(dice, elos, plan.tables, plan.deals))
        alter(outcomes.sides)
        totals.add(outcomes)
    return totals.whole_deals


def round_robin(dice, elos, deals, sides=2):
    return as_outcomes(*simulate(dice, elos, all_tables(len(elos), sides), deals))


def has_top_right(elos, totals, top=3):
    return list(np.argsort(-fit_ratings(len(elos), totals).rating)[:top]) == list(np.argsort(-elos)[:top])


def covered(elos, totals):
    """By bot, from the best rated down: whether its interval holds its true rating."""
    fit, truth = fit_ratings(len(elos), totals), MEAN + elos - elos.mean()
    return ((fit.low <= truth) & (truth <= fit.high))[np.argsort(-fit.rating)]
