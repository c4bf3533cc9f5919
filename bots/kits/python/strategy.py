"""Your strategy: edit here. sdk.py lists all that a turn tells you."""

import random

from sdk import Move, Turn, run


def worth(move: Move, turn: Turn) -> float:
    """The pips left in a losing hand are the winner's points, so shed them. The dice break ties."""
    against, left_open = move
    return against + left_open + random.random()


def choose(turn: Turn) -> tuple[Move, str]:
    """One of turn.moves, and a note for the replay. `random` is seeded for each match, so matches repeat."""
    best = max(turn.moves, key=lambda move: worth(move, turn))
    return best, f"sheds {sum(best)} pips"


if __name__ == "__main__":
    run(choose)
