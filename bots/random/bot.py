"""Plays any legal move. The bottom rung of the ladder."""

import random

from arena.sdk import Move, Turn, run


def choose(turn: Turn) -> Move:
    return random.choice(turn.moves)


if __name__ == "__main__":
    run(choose)
