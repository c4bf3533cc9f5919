"""Who wins a hand, for how much, and how the sides rank at the end."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from arena.dominoes.rules import Rules


class Result(NamedTuple):
    end: str  # "domino" or "block"
    winner: int | None  # A side.
    points: int


def score_domino(rules: Rules, pips: Sequence[int], seat: int) -> Result:
    """`pips` is by seat, and `seat` went out."""
    sides = rules.sides
    winner = seat % sides
    return Result("domino", winner, sum(pips) - sum(pips[winner::sides]))


def score_block(rules: Rules, pips: Sequence[int], leader: int, blocker: int) -> Result:
    """`pips` is by seat, and `blocker` laid the last tile."""
    totals = [pips[0] + pips[2], pips[1] + pips[3]] if rules.teams else pips
    fewest = min(totals)
    winner = totals.index(fewest)
    if totals.count(fewest) > 1:
        if rules.tie == "none":
            return Result("block", None, 0)
        order = seats_from(leader if rules.tie == "leader" else blocker, rules.players)
        winner = next(side for side in map(rules.side_of, order) if totals[side] == fewest)
    others = sum(totals) - fewest
    return Result("block", winner, others - fewest if rules.subtract_own else others)


def rank_sides(scores: Sequence[int], forfeited: Collection[int] = ()) -> list[int]:
    """Level sides share a rank, and those that forfeited are level below all the others."""
    merits = [-1 if side in forfeited else score for side, score in enumerate(scores)]
    best_first = sorted(merits, reverse=True)
    return [best_first.index(merit) + 1 for merit in merits]


def seats_from(first: int, players: int) -> list[int]:
    return [(first + step) % players for step in range(players)]
