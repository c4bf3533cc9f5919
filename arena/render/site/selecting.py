"""Picking a few matches out of a million, quickly."""

from collections.abc import Collection

import numpy as np

from arena.records.outcomes import Outcomes


def within(outcomes: Outcomes, span: range) -> Outcomes:
    rows = slice(*np.searchsorted(outcomes.match, [span.start, span.stop]))
    return Outcomes(outcomes.match[rows], outcomes.sides[rows])


def with_any(outcomes: Outcomes, bots: Collection[int]) -> Outcomes:
    """The matches of any of these bots, no two of which ever meet."""
    seated = outcomes.sides["bot"].reshape(-1)
    found = np.isin(seated, list(bots)) if len(bots) != 1 else seated == next(iter(bots))
    rows = np.flatnonzero(found) // outcomes.sides.shape[1]
    return Outcomes(outcomes.match[rows], outcomes.sides.take(rows, axis=0))
