"""Bots' choices in the same positions are compared here, to find the pairs that are worth a look. It does no I/O.

An entrant that plays like a house bot or a starter is paired with that one alone. Otherwise a class that all had the
same first idea would be paired each with each. docs/methods.md has the measurements behind the thresholds.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

NO_ANSWER = 255
LEAST_POSITIONS = 50
CAUTION = "Agreement is a lead, and not proof. Two people can have the same idea, so read the code and ask them."
_ALIKE = 0.85  # Changing one of a bot's weights by a half can cost 14% of its choices.
# Two entrants must agree on this much more of their positions than either does with a shipped bot. With few
# positions that share could be chance, so there is a least number too.
_MORE_SHARE, _MORE_POSITIONS = 0.05, 10
_CROWD = 5  # If this many depart from a shipped bot in the same way, that is only a usual way to write it.


class Choices(NamedTuple):
    moves: bytes  # Each is the move's place among the position's legal moves, or NO_ANSWER.
    problem: str = ""  # This says why some positions have no answer.

    @property
    def answered(self) -> int:
        return len(self.moves) - self.moves.count(NO_ANSWER)


class ComparedBot(NamedTuple):
    name: str
    bot_id: int | None  # A shipped bot, which is a house bot or a starter, has none.
    moves: bytes
    files: str = ""  # An entrant has this hash of its files' contents.


class Pair(NamedTuple):
    one: ComparedBot  # This is always an entrant.
    other: ComparedBot
    agreement: float
    positions: int  # Both answered this many.

    @property
    def same_files(self) -> bool:
        return bool(self.one.files) and self.one.files == self.other.files


def pairs_worth_a_look(entrants: Sequence[ComparedBot], shipped: Sequence[ComparedBot]) -> list[Pair]:
    """Return the pairs, most alike first. Of shipped bots that are equally near an entrant, the first is taken."""
    nearest = {one: _nearest(one, shipped) for one in entrants}
    grouped = {one: pair for one, pair in nearest.items() if pair and pair.agreement >= _ALIKE}

    def is_a_lead(pair: Pair) -> bool:
        explained = max((near.agreement for bot in (pair.one, pair.other) if (near := nearest[bot])), default=0)
        more = round((pair.agreement - explained) * pair.positions)
        if pair.agreement >= _ALIKE and more >= max(_MORE_POSITIONS, _MORE_SHARE * pair.positions):
            return True
        return pair.same_files and pair.one not in grouped  # A bot that goes by the clock differs even from itself.

    leads = [pair for two in combinations(entrants, 2) if (pair := _compare(*two)) and is_a_lead(pair)]
    partners = Counter(bot for pair in leads for bot in (pair.one, pair.other))
    crowd = {bot for bot in grouped if partners[bot] + 1 >= _CROWD}
    leads = [pair for pair in leads if not {pair.one, pair.other} <= crowd]
    return sorted([*leads, *grouped.values()], key=lambda pair: (-pair.agreement, -pair.positions))


def _nearest(entrant: ComparedBot, shipped: Sequence[ComparedBot]) -> Pair | None:
    pairs = (pair for other in shipped if (pair := _compare(entrant, other)))
    return max(pairs, key=lambda pair: pair.agreement, default=None)


def _compare(one: ComparedBot, other: ComparedBot) -> Pair | None:
    """Compare them on the positions that both answered, or return None if those are too few."""
    ours, theirs = np.frombuffer(one.moves, np.uint8), np.frombuffer(other.moves, np.uint8)
    both = (ours != NO_ANSWER) & (theirs != NO_ANSWER)
    if (positions := int(np.count_nonzero(both))) < LEAST_POSITIONS:
        return None
    return Pair(one, other, int(np.count_nonzero(both & (ours == theirs))) / positions, positions)
