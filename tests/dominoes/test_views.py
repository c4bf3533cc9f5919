"""`match.turn()`, `guess_hand`, and the forms that the engine takes."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from arena.dominoes import TILES, Deal, Hand, IllegalMove, Match, Rules, guess_hand
from arena.dominoes.match import view_turn
from tests.games import any_rules


def turns(rules, seed):
    match, dice = Match(rules, Deal.from_seed(seed)), random.Random(seed)
    while not match.over:
        hand = match.next_hand()
        while hand.moves:
            yield match.turn()
            hand.play(dice.choice(hand.moves))
        match.score_hand()


@settings(max_examples=60)
@given(any_rules(), st.integers(0, 2**32))
def test_a_guess_looks_to_its_seat_just_like_the_real_hand(rules, seed):
    dice = np.random.default_rng(seed) if seed % 2 else random.Random(seed)
    for turn in list(turns(rules, seed))[:60]:
        guess = guess_hand(turn, dice)
        assert view_turn(guess, turn.scores, turn.move_ms, turn.bank_ms) == turn
        assert sorted(guess.deck) == list(range(28 if rules.tiles == "double-six" else 55))


def test_in_the_block_game_every_layout_that_fits_is_equally_likely():
    def lacking(turn, seat):
        return {end for event in turn.events if (event.seat, event.act) == (seat, "pass") for end in event.ends}

    def suits(turn):
        return (
            turn.seat == 0 and 1 < sum(turn.counts[1:]) <= 5 and set() != lacking(turn, 1) != lacking(turn, 2) != set()
        )

    turn = next(turn for seed in range(99) for turn in turns(Rules(3, hand_size=8), seed) if suits(turn))
    seen = {tuple(sorted(event.tile, reverse=True)) for event in turn.events if event.tile} | set(turn.hand)
    possible = [[t for t in TILES[::-1] if t not in seen and not lacking(turn, seat) & set(t)] for seat in (1, 2)]
    pairs = [
        (a, b) for a in combinations(possible[0], turn.counts[1]) for b in combinations(possible[1], turn.counts[2])
    ]
    layouts, dice = {(a, b) for a, b in pairs if not set(a) & set(b)}, random.Random(0)
    counts = Counter((h.tiles(1), h.tiles(2)) for h in (guess_hand(turn, dice) for _ in range(50 * len(layouts))))
    assert len(layouts) > 2
    assert set(counts) == layouts
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_nobody_is_guessed_to_hold_a_tile_that_outranks_a_forced_lead():
    rules = Rules(first_lead="double-six")
    turn = next(
        t for seed in range(99) for t in list(turns(rules, seed))[1:2] if t.events and t.events[0].tile == (4, 4)
    )
    guesses = [guess_hand(turn, random.Random(number)) for number in range(50)]
    assert all({(6, 6), (5, 5)} <= set(guess.boneyard) for guess in guesses)


def test_a_match_starts_from_given_scores():
    match = Match(Rules(), Deal.from_seed(7), scores=np.array([99, 40]))
    with pytest.raises(ValueError, match="start the next hand"):
        match.turn()
    match.next_hand()
    assert match.turn().scores == (99, 40)
    assert match.hands[0].deck == Deal.from_seed("7").deck(0)
    for scores in ([100, 0], [0], [-1, 0]):
        with pytest.raises(ValueError, match="a score from 0 to 99"):
            Match(Rules(), Deal.from_seed(7), scores=scores)


@pytest.mark.parametrize("form", [list, np.array])
def test_tiles_and_moves_may_be_lists_or_arrays(form):
    hand = Hand.from_position(Rules(), form([[[6, 5], [1, 1]], [[5, 3], [2, 2]]]), ends=form([6, 4]))
    for wrong in (form([5, 6]), form([6, 5, 0]), None):
        with pytest.raises(IllegalMove):
            hand.play(wrong)
    hand.play(form([6, 5]))
    assert (hand.ends, hand.moves, hand.events[0].tile) == ((5, 4), ((5, 3),), (6, 5))
