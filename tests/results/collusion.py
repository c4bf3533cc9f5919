"""Simulated finals, for the test and the benchmark of lopsided pairs."""

import numpy as np

from arena.results.oddities import lopsided
from arena.results.scale import ELO, logistic


def field_of_wins(dice, bots, deals, spread=150, styles=15):
    """Strengths have a deviation of `spread` Elo, and each pair departs from them by one of `styles` Elo."""
    strength, style = dice.normal(0, spread, bots), np.triu(dice.normal(0, styles, (bots, bots)), 1)
    chance = logistic((strength[:, None] - strength + style - style.T) / ELO)
    above = np.triu(dice.binomial(2 * deals, chance), 1)
    return (above + np.triu(2 * deals - above, 1).T).astype(float)


def rates(fields, bots=40, deals=100, **options):
    """Return how often a bot that throws its matches to a random rival is found, and an honest field is questioned."""
    dice, found, questioned = np.random.default_rng(21), 0, 0
    for _ in range(fields):
        wins = field_of_wins(dice, bots, deals, **options)
        questioned += bool(lopsided(wins))
        thrower, rival = dice.choice(bots, 2, replace=False)
        wins[rival, thrower], wins[thrower, rival] = 2 * deals, 0
        found += (rival, thrower) in [pair[:2] for pair in lopsided(wins)]
    return found / fields, questioned / fields
