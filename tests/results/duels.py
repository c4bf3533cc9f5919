"""Duplicate deals between bots that live in this process, and sequential tests made from them."""

import random
import runpy

import numpy as np
from scipy.optimize import root
from scipy.special import softmax

from arena.competitions.sequential_test import Sprt
from arena.dominoes import Deal, Match
from arena.dominoes.luck import LuckAdjuster, Start, luck
from arena.results.scale import score_of
from tests.support import ROOT

heavy, tracker, careless = (
    runpy.run_path(str(ROOT / "bots" / name / "bot.py"))["choose"] for name in ("heavy", "tracker", "random")
)


def slipping_heavy(turn):
    return careless(turn) if random.random() < 0.1 else heavy(turn)


def play(rules, deal, by_side):
    """The winning side, and how each hand started."""
    match, starts = Match(rules, deal), []
    while not match.over:
        hand = match.next_hand()
        starts.append(Start(hand.deck, hand.leader, tuple(match.scores)))
        while moves := hand.moves:
            hand.play(by_side[rules.side_of(hand.seat)](match.turn()) if moves[1:] else moves[0])
        match.score_hand()
    return match.ranks().index(1), starts


def duel(rules, new, old, deals, measure=luck):
    """Each deal's score for `new`, and its luck."""
    random.seed(0)
    scores, figures = [], []
    for index in range(deals):
        deal = Deal.from_seed("duel", index)
        (first, as_side_0), (second, as_side_1) = play(rules, deal, (new, old)), play(rules, deal, (old, new))
        scores.append((1 - first + second) / 2)
        figures.append(measure(rules, deal, as_side_0, as_side_1))
    return np.array(scores), np.array(figures)


def allowances(scores, figures):
    return np.array(list(map(LuckAdjuster().allowance, scores, figures)))


def comparisons(scores, figures, truth, elo0, elo1, trials, max_deals=20_000):
    """Yield finished tests, each with its number of deals.

    Deals are drawn from those given, weighted so that the true Elo is `truth` and the mean luck is 0.
    """
    dice = np.random.default_rng(abs(truth))
    weights = _centring_weights(np.column_stack([scores - score_of(truth), figures]))
    for _ in range(trials):
        test, adjuster, deals = Sprt(elo0, elo1), LuckAdjuster(), 0
        for at in dice.choice(len(scores), max_deals, p=weights):
            score = scores[at] - adjuster.allowance(scores[at], figures[at])
            test.add(score, score, score)
            deals += 1
            if test.verdict:
                break
        yield test, deals


def share_held(tests, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in (test.estimate() for test, _ in tests)])


def _centring_weights(rows):
    found = root(lambda tilt: softmax(rows @ tilt) @ rows, np.zeros(rows.shape[1]))
    assert found.success
    return softmax(rows @ found.x)
