import itertools
import random
import subprocess

import pytest

from arena.dominoes import Deal, Match, Rules
from tests.bots.talk import answers, choices, opening, turn_of
from tests.support import needs

pytestmark = [needs("cargo"), pytest.mark.xdist_group("rust")]


def turns_with_a_choice(rules, late):
    """Positions from random play, in which the seat to move has `late` tiles or fewer."""
    dice = random.Random(1)
    for number in itertools.count():
        hand = Match(rules, Deal.from_seed("positions", number)).next_hand()
        while hand.moves:
            if len(hand.moves) > 1 and len(hand.tiles(hand.seat)) <= late:
                yield hand.copy()
            hand.play(dice.choice(hand.moves))


class NotForced(Exception):
    pass


def best_result(hand, move, seat):
    """By the Python engine: the points that the seat gains, if the other never has a choice."""
    hand = hand.copy()
    hand.play(move)
    if hand.result:
        return hand.result.points if hand.result.winner == seat else -hand.result.points
    if hand.seat != seat and len(hand.moves) > 1:
        raise NotForced
    return max(best_result(hand, reply, seat) for reply in hand.moves)


def sure_endings(rules):
    for hand in turns_with_a_choice(rules, late=4):
        try:
            results = {move: best_result(hand, move, hand.seat) for move in hand.moves}
        except NotForced:
            continue
        if len(set(results.values())) > 1:
            yield hand, results


@pytest.mark.parametrize("options", [{}, {"subtract_own": True}, {"tie": "leader"}, {"tie": "blocker"}], ids=str)
def test_with_nothing_hidden_it_finds_the_engines_best_ending(rust_programs, options):
    rules = Rules(hand_size=14, **options)
    endings = list(itertools.islice(sure_endings(rules), 1000))
    chosen = choices([rust_programs["solver"]], rules, [turn_of(hand) | {"move_ms": 5} for hand, _ in endings])
    gained = [results[move] for (_, results), move in zip(endings, chosen, strict=True)]
    assert gained == [max(results.values()) for _, results in endings]


def test_the_score_changes_its_play(rust_programs):
    rules = Rules()
    hands = list(itertools.islice((h for h in turns_with_a_choice(rules, late=5) if h.seat == 0), 100))
    # The seed is the same, so only the stakes differ: one point wins the match, or one point loses it.
    ahead, behind = (
        choices([rust_programs["solver"]], rules, [turn_of(hand, scores) for hand in hands])
        for scores in ([99, 60], [60, 99])
    )
    assert ahead != behind


def test_a_match_does_not_depend_on_the_one_before(rust_programs):
    rules = Rules(game="draw")
    hello, match = opening(rules)
    turns = list(map(turn_of, itertools.islice(turns_with_a_choice(rules, late=5), 30)))
    alone = answers([rust_programs["solver"]], [hello, match, *turns])[1:]
    twice = answers([rust_programs["solver"]], [hello, match | {"seed": 2}, *turns, match, *turns])[1:]
    assert twice[:30] != alone
    assert twice[30:] == alone


def test_its_own_unit_tests_pass(rust_programs):
    folder = rust_programs["solver"].parents[2]
    command = ["cargo", "test", "--release", "--target-dir", "target"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "running 0 tests" not in done.stdout, done.stdout + done.stderr
