"""Which of a bot's matches are worth watching."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.records.outcomes import Outcomes
from arena.records.stored import BENCHED

PER_LIST = 5


@dataclass(frozen=True)
class Highlights:
    """One bot's match numbers, the most telling first."""

    closest: list[int]
    worst: list[int]
    best: list[int]
    forfeits: list[int]  # All of them.


def find_highlights(own: Outcomes, bot: int) -> Highlights:
    """`own` holds the matches that the bot played."""
    mine = own.sides["bot"] == bot
    scores, faults = own.sides["score"].astype(np.int64), own.sides["fault"]
    lead = scores[mine] - np.where(mine, -1, scores).max(axis=1)  # Over the best of the others.
    whole = faults.sum(axis=1) == 0

    def first(kept: NDArray[np.bool_], key: NDArray[np.int64] | NDArray[np.bool_], most: int | None) -> list[int]:
        return list(own.match[kept][np.argsort(key[kept], kind="stable")[:most]].tolist())

    return Highlights(
        closest=first(whole, abs(lead), PER_LIST),
        worst=first(whole & (lead < 0), lead, PER_LIST),
        best=first(whole & (lead > 0), -lead, PER_LIST),
        forfeits=first(faults[mine] > 0, faults[mine] == BENCHED, None),
    )
