"""An observation is a turn as numbers. Trained models depend on this layout, so it never changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.dominoes import Move
from arena.dominoes.tiles import NUMBER
from arena.sdk import Turn

ACTIONS: tuple[Move, ...] = tuple((against, opened) for against in range(7) for opened in range(7))
# Each part starts at one of these places. The parts that go by seat have room for four, counted from the observer.
_HAND, _PLAYED, _ENDS, _LACKS, _COUNTS, _SCORES = 0, 28, 140, 154, 182, 186
_BONEYARD, _PLAYERS, _TEAMS, _DRAW = 190, 191, 194, 195
SIZE = 196


def observe(turn: Turn) -> dict[str, NDArray[Any]]:
    """Return the turn as `observation`, of numbers from 0 to 1, and `action_mask`, with a 1 for each legal action."""
    rules, own = turn.rules, turn.seat
    players = rules.players
    # Filling bytes is several times quicker than indexing an array.
    flags, mask = bytearray(SIZE), bytearray(len(ACTIONS))
    for tile in turn.hand:
        flags[_HAND + NUMBER[tile]] = 1
    for seat, act, played, ends in turn.events:
        place = (seat - own) % players
        if ends:
            lacks = _LACKS + 7 * place
            if act == "draw":  # The new tile may show any number.
                flags[lacks : lacks + 7] = bytes(7)
            flags[lacks + ends[0]] = flags[lacks + ends[1]] = 1
        elif played:
            flags[_PLAYED + 28 * place + NUMBER[played]] = 1
    if turn.ends:
        flags[_ENDS + turn.ends[0]] = flags[_ENDS + 7 + turn.ends[1]] = 1
    flags[_PLAYERS + players - 2], flags[_TEAMS], flags[_DRAW] = 1, rules.teams, rules.game == "draw"
    for against, opened in turn.moves:
        mask[7 * against + opened] = 1
    observation, counts, scores = np.frombuffer(flags, np.uint8).astype(np.float32), turn.counts, turn.scores
    for place in range(players):
        observation[_COUNTS + place] = counts[(own + place) % players] / 28
        observation[_SCORES + place] = min(1, scores[(own + place) % len(scores)] / rules.target)
    observation[_BONEYARD] = turn.boneyard / 28
    return {"observation": observation, "action_mask": np.frombuffer(mask, np.int8)}
