"""An observation is a turn as numbers. Trained models depend on each set's layout, so it never changes."""

from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.dominoes import Move, Rules
from arena.dominoes.tiles import NUMBER, tile_set
from arena.sdk import Turn

_SEATS = 4  # The parts that go by seat have room for this many, counted from the observer.


class Layout(NamedTuple):
    """Each part of an observation starts at one of these places. The observer's tiles come first."""

    played: int
    ends: int
    lacks: int
    counts: int
    scores: int
    boneyard: int
    players: int
    teams: int
    draw: int
    size: int


@cache
def layout_of(tiles: str) -> Layout:
    count, numbers = len(tile_set(tiles).tiles), len(tile_set(tiles).numbers)
    return Layout(*accumulate([count, _SEATS * count, 2 * numbers, _SEATS * numbers, _SEATS, _SEATS, 1, 3, 1, 1]))


@cache
def actions(tiles: str = Rules().tiles) -> tuple[Move, ...]:
    """Return every move of that set, by its action's number."""
    numbers = tile_set(tiles).numbers
    return tuple((against, opened) for against in numbers for opened in numbers)


ACTIONS = actions()


def observe(turn: Turn) -> dict[str, NDArray[Any]]:
    """Return the turn as `observation`, of numbers from 0 to 1, and `action_mask`, with a 1 for each legal action."""
    rules, own = turn.rules, turn.seat
    players, at, whole = rules.players, layout_of(rules.tiles), tile_set(rules.tiles)
    count, numbers = len(whole.tiles), len(whole.numbers)
    # Filling bytes is several times quicker than indexing an array.
    flags, mask = bytearray(at.size), bytearray(numbers * numbers)
    for tile in turn.hand:
        flags[NUMBER[tile]] = 1
    for seat, act, played, ends in turn.events:
        place = (seat - own) % players
        if ends:
            lacks = at.lacks + numbers * place
            if act == "draw":  # The new tile may show any number.
                flags[lacks : lacks + numbers] = bytes(numbers)
            flags[lacks + ends[0]] = flags[lacks + ends[1]] = 1
        elif played:
            flags[at.played + count * place + NUMBER[played]] = 1
    if turn.ends:
        flags[at.ends + turn.ends[0]] = flags[at.ends + numbers + turn.ends[1]] = 1
    flags[at.players + players - 2], flags[at.teams], flags[at.draw] = 1, rules.teams, rules.game == "draw"
    for against, opened in turn.moves:
        mask[numbers * against + opened] = 1
    observation, counts, scores = np.frombuffer(flags, np.uint8).astype(np.float32), turn.counts, turn.scores
    for place in range(players):
        observation[at.counts + place] = counts[(own + place) % players] / count
        observation[at.scores + place] = min(1, scores[(own + place) % len(scores)] / rules.target)
    observation[at.boneyard] = turn.boneyard / count
    return {"observation": observation, "action_mask": np.frombuffer(mask, np.int8)}
