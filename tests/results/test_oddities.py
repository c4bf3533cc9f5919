"""Lopsided pairs and bursts of forfeits."""

from dataclasses import replace

import numpy as np

from arena.dominoes import Rules
from arena.results.oddities import Burst, find_oddities, lopsided
from arena.results.store import Store
from tests.results.collusion import field_of_wins, rates
from tests.simulation import Character, field_of, tournament


def oddities(folder, change=lambda snapshot: snapshot):
    with Store.open(folder) as store:
        return find_oddities(change(store.snapshot()), store.matches.in_order_of_play())


def test_a_thrower_is_found_and_an_honest_field_of_40_is_seldom_questioned():
    found, questioned = rates(fields=100)
    assert found >= 0.95
    assert questioned <= 0.05


def test_each_of_two_throwers_is_found_and_nobody_else():
    wins = field_of_wins(np.random.default_rng(1), 12, 100, spread=60)
    for thrower, rival in ((3, 7), (5, 7)):
        wins[rival, thrower], wins[thrower, rival] = 200, 0
    assert sorted((gainer, loser) for gainer, loser, _ in lopsided(wins)) == [(7, 3), (7, 5)]
    assert not lopsided(np.array([[0.0, 200], [0, 0]]))


def test_the_podium_is_given_without_either():
    folder = tournament("out", [replace(one, skill=0.5) for one in field_of(5)], Rules(target=5), deals=40)
    assert oddities(folder) == []

    def throw(snapshot):
        sides = snapshot.outcomes.sides.copy()
        pair = np.isin(sides["bot"], [1, 3]).all(axis=1)
        sides["rank"][pair] = np.where(sides["bot"][pair] == 3, 1, 2)
        return replace(snapshot, outcomes=replace(snapshot.outcomes, sides=sides))

    (pair,) = oddities(folder, throw)
    assert (pair.gainer, pair.loser, pair.matches, pair.score) == ("bot-3", "bot-1", 80, 1)
    assert 0.3 < pair.expected < 0.7
    assert pair.podiums["bot-1"] != pair.podiums["bot-3"]
    assert set(pair.podiums["bot-3 and bot-1"]) == {"bot-0", "bot-2", "bot-4"}


def test_forfeits_close_together_are_a_burst_and_scattered_ones_arent():
    field = [
        Character("sound"),
        Character("rare", fails="start", failure_rate=0.03),
        Character("gone", fails="start", failure_rate=1),
    ]
    assert oddities(tournament("rare", field[:2], Rules(target=5), deals=100)) == []
    assert oddities(tournament("gone", field[::2], Rules(target=5), deals=3)) == [Burst(("gone",), 6, 0)]
