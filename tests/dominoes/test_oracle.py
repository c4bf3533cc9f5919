"""Agreement with the `dominoes` package, an engine that shares nothing with ours."""

import random

import dominoes
import pytest

from arena.dominoes import Deal, Match, Rules
from arena.dominoes.rules import SEATINGS


def their_game(hand, players):
    held = [hand.tiles(seat) if seat < players else () for seat in range(4)]
    hands = [dominoes.Hand(dominoes.Domino(*tile) for tile in tiles) for tiles in held]
    leads = tuple((tile, True) for tile in hands[hand.leader])
    return dominoes.Game(dominoes.Board(), hands, [], hand.leader, leads, hand.leader, None)


def their_moves(game):
    moves = {}
    for tile, left in game.valid_moves:
        pips = tile.first + tile.second
        if len(game.board):
            end = game.board.left_end() if left else game.board.right_end()
        else:
            end = max(tile.first, tile.second)
        moves[end, pips - end] = (tile, left)
    return moves


@pytest.mark.parametrize("score", ["others", "all"])
@pytest.mark.parametrize("seating", ["duel", "teams"])
def test_three_thousand_hands_agree(seating, score):
    rules = Rules(**SEATINGS[seating], score=score)
    dice = random.Random(5)
    for number in range(3000):
        hand = Match(rules, Deal.from_seed("oracle", number)).next_hand()
        game = their_game(hand, rules.players)
        while hand.moves:
            options = their_moves(game)
            assert (game.result, game.turn, sorted(options, reverse=True)) == (None, hand.seat, list(hand.moves))
            move = dice.choice(hand.moves)
            hand.play(move)
            game.make_move(*options[move])
        end, winner, points = hand.result
        assert game.result.won == (end == "domino")
        if winner is None:
            assert game.result.points == 0
        else:
            # They sign the points by side, and count the winner's own pips too.
            own = 0 if score == "all" else sum(hand.pips()[winner::2])
            assert game.result.points == (points + own) * (-1) ** winner
