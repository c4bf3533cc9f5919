"""Sheds pips, because the pips left in a losing hand are the winner's points."""

from arena.sdk import Move, Turn, run


def choose(turn: Turn) -> Move:
    # The most pips, then the higher half, then the move that covers the higher end.
    return max(turn.moves, key=lambda move: (sum(move), max(move), move[0]))


if __name__ == "__main__":
    run(choose)
