"""Your strategy: edit here. sdk.py lists all that a turn tells you."""

import random  # It is seeded for each match, so matches repeat.

from sdk import Move, Turn, run


def worth(move: Move, turn: Turn) -> float:
    """A loser's pips are the winner's points, so shed them."""
    against, left_open = move
    return against + left_open + random.random()  # The dice break ties.


def choose(turn: Turn) -> tuple[Move, str]:
    """Return one of turn.moves, and a note for the replay."""
    best = max(turn.moves, key=lambda move: worth(move, turn))
    return best, f"sheds {sum(best)} pips"


if __name__ == "__main__":
    run(choose)
