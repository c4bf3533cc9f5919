"""A knockout's ties are worked out from its rounds and their outcomes.

Each stage is one round. Every stage's field is all those who entered, the best seed first, so a place is a seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.results.outcomes import Outcomes
from arena.results.rounds import Round, Table


@dataclass(frozen=True)
class Tie:
    stage: int
    places: Table  # The better seed comes first. The next three fields follow this order.
    bots: tuple[int, ...]
    wins: tuple[int, ...]
    points: tuple[int, ...]
    matches: range
    winner: int | None  # The winner is a place, once the tie is over.
    decided_by: str  # This is "wins", "points", "seed" or "withdrawal".


def last_knockout(rounds: Sequence[Round]) -> list[Round]:
    """Return the last knockout's stages so far, in order. A cancelled knockout has none."""
    stages = [round for round in rounds if round.stage]
    stages = stages[max((at for at, round in enumerate(stages) if round.stage == 1), default=0) :]
    return [] if any(round.cancelled for round in stages) else stages


def stage_count(entrants: int) -> int:
    return (entrants - 1).bit_length()


def stage_name(stage: int, entrants: int) -> str:
    places = 2 ** (stage_count(entrants) - stage + 1)
    return {2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}.get(places, f"Last {places}")


def first_lineup(entrants: int) -> list[int | None]:
    """List the places from the top of the bracket down. Neighbours meet. None is a bye, which the best seeds get."""
    order = [0]
    while len(order) < entrants:
        order = [place for seed in order for place in (seed, 2 * len(order) - 1 - seed)]
    return [place if place < entrants else None for place in order]


def next_lineup(lineup: Sequence[int | None], ties: Sequence[Tie]) -> list[int | None]:
    """Return the next stage's lineup. `ties` are those of the stage that `lineup` played."""
    winners = {place: tie.winner for tie in ties for place in tie.places}
    return [one if other is None else winners[other] for one, other in zip(lineup[::2], lineup[1::2], strict=True)]


def tables_of(lineup: Sequence[int | None]) -> tuple[Table, ...]:
    pairs = zip(lineup[::2], lineup[1::2], strict=True)
    return tuple((min(one, other), max(one, other)) for one, other in pairs if one is not None and other is not None)


def ties_of(round: Round, outcomes: Outcomes) -> list[Tie]:
    """Return a stage's ties. Each goes to the most match wins, then to the most points, and then to the better seed."""
    ties = []
    for table, places in enumerate(round.tables):
        span, bots = round.table_matches(table), tuple(round.field[place] for place in places)
        sides = outcomes.within(span).sides
        own = [sides[sides["bot"] == bot] for bot in bots]
        wins = tuple(int(((side["rank"] == 1) & (side["fault"] == 0)).sum()) for side in own)
        points = tuple(int(side["score"][side["fault"] == 0].sum()) for side in own)
        tests = {"wins": wins, "points": points, "seed": (1, 0)}
        if table in round.skipped:
            tests = {"withdrawal": (1, 0) if bots[1] in round.withdrawn else (0, 1)}
        rule, (first, second) = next((rule, pair) for rule, pair in tests.items() if pair[0] != pair[1])
        ahead = places[0] if first > second else places[1]
        winner = ahead if len(sides) == len(span) or table in round.skipped else None
        ties.append(Tie(round.stage, places, bots, wins, points, span, winner, rule))
    return ties


def knockout_ties(rounds: Sequence[Round], outcomes: Outcomes) -> list[Tie]:
    """Return the last knockout's ties, stage by stage."""
    return [tie for round in last_knockout(rounds) for tie in ties_of(round, outcomes)]
