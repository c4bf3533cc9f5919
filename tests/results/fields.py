"""Tournaments between bots of known strength."""

import numpy as np
from scipy.special import log_ndtr

from arena.results.outcomes import SIDE_DTYPE, Outcomes
from arena.results.ratings import MEAN
from arena.results.ratings import fit_ratings as fit_totals
from arena.results.scale import ELO
from arena.results.totals import totals_of


def as_outcomes(places, ranks, deals):
    sides = np.zeros(places.shape, SIDE_DTYPE)
    sides["bot"], sides["rank"] = places, ranks
    return Outcomes(deals * places.shape[1] + np.arange(len(deals)) % places.shape[1], sides)


def fit_ratings(bots, places, ranks, deals):
    return fit_totals(bots, totals_of(as_outcomes(places, ranks, deals)))


def simulate(dice, elos, tables, deals, shared=0.4, sticky=False):
    """Places, ranks and deals, as `fit_ratings` takes them.

    Each match is a Plackett-Luce draw, in which every pair's odds are Bradley-Terry's. A share of the luck is the
    same for all of a deal's matches. It stays with the seat as tiles do, or if `sticky` with the bot.
    """
    tables = np.repeat(tables, deals, axis=0)
    count, sides = tables.shape
    turned = (np.arange(sides) - np.arange(sides)[:, None]) % sides
    places = tables[:, turned]
    of_deal = dice.standard_normal((count, sides))
    of_deal = of_deal[:, turned] if sticky else of_deal[:, None, :]
    normal = shared**0.5 * of_deal + (1 - shared) ** 0.5 * dice.standard_normal(places.shape)
    form = np.asarray(elos)[places] / ELO - np.log(-log_ndtr(normal))
    ranks = 1 + (form[:, :, None, :] > form[:, :, :, None]).sum(axis=3)
    return places.reshape(-1, sides), ranks.reshape(-1, sides), np.arange(count).repeat(sides)


def coverage(tables, deals, trials, **luck):
    """How often intervals hold the true rating, and rank ranges the true rank."""
    return tuple(map(np.mean, coverage_by_trial(tables, deals, trials, **luck)))


def coverage_by_trial(tables, deals, trials, spread=120, **luck):
    """Each trial has new strengths. Trials are independent, and the bots within one aren't."""
    dice = np.random.default_rng([len(tables), deals])
    bots = np.max(tables) + 1
    ratings_held, ranks_held = [], []
    for _ in range(trials):
        elos = dice.normal(0, spread, bots)
        truth, rank = MEAN + elos - elos.mean(), 1 + (elos > elos[:, None]).sum(axis=1)
        fit = fit_ratings(bots, *simulate(dice, elos, tables, deals, **luck))
        ratings_held.append((fit.low <= truth) & (truth <= fit.high))
        ranks_held.append((fit.best_rank <= rank) & (rank <= fit.worst_rank))
    return np.mean(ratings_held, axis=1), np.mean(ranks_held, axis=1)
