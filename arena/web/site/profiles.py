"""A bot's page shows its `Profile`: its meetings, faults, speed and history, and the matches worth watching."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from arena.dominoes.faults import FAULT_KINDS, Fault
from arena.dominoes.records import BENCHED
from arena.results.outcomes import Outcomes
from arena.results.standings import Meeting
from arena.web.site.charts import Point, time_bands
from arena.web.site.public_results import BotPage, PublicResults

PER_LIST = 5
_FAULTS_LISTED = 10


@dataclass(frozen=True)
class Highlights:
    """Each list holds numbers of one bot's matches, the most telling first."""

    closest: list[int]
    worst: list[int]
    best: list[int]
    forfeits: list[int]  # This list is whole, while the others are cut short.


@dataclass(frozen=True)
class Profile:
    meetings: list[Meeting]
    highlights: Highlights
    fault_kinds: Counter[str]
    faults: list[tuple[int, Fault]]  # These are the first few faults, each with its match.
    other_faults: int  # These faults were in matches that don't count, such as those of earlier versions.
    other_matches: int
    moves: int
    slowest_moves: list[tuple[str, int]]
    history: list[Point]


def find_highlights(own: Outcomes, bot: int) -> Highlights:
    """Pick the bot's highlights from `own`, which holds the matches that it played."""
    mine = own.sides["bot"] == bot
    scores, faults = own.sides["score"].astype(np.int64), own.sides["fault"]
    lead = scores[mine] - np.where(mine, -1, scores).max(axis=1)  # The lead is over the best of the others.
    whole = faults.sum(axis=1) == 0

    def first(kept: NDArray[np.bool_], key: NDArray[np.int64] | NDArray[np.bool_], most: int | None) -> list[int]:
        return list(own.match[kept][np.argsort(key[kept], kind="stable")[:most]].tolist())

    return Highlights(
        closest=first(whole, abs(lead), PER_LIST),
        worst=first(whole & (lead < 0), lead, PER_LIST),
        best=first(whole & (lead > 0), -lead, PER_LIST),
        forfeits=first(faults[mine] > 0, faults[mine] == BENCHED, None),
    )


def load_profile(results: PublicResults, entrant: BotPage) -> Profile:
    own, ids = results.counted_for(entrant.id), list(entrant.versions)
    sides = own.sides[own.sides["bot"] == entrant.id]
    ever = results.played_by(ids).sides
    ever_faults = int(np.count_nonzero(ever["fault"][np.isin(ever["bot"], ids)]))
    highlights = find_highlights(own, entrant.id)
    history = results.history.of(ids)
    if (now := entrant.standing) and now.rated:
        history.append(Point(results.counted_rounds[-1].number, entrant.id, now.rating, now.low, now.high))
    faults = []
    for match in highlights.forfeits[:_FAULTS_LISTED]:
        bots = own.sides["bot"][np.searchsorted(own.match, match)].tolist()
        record = results.store.matches.record(match)
        faults += [(match, fault) for fault in record.faults if bots[fault.seat % len(bots)] == entrant.id][:1]
    return Profile(
        meetings=[meeting for meeting in results.board.head_to_head if meeting.bot == entrant.name],
        highlights=highlights,
        fault_kinds=Counter(FAULT_KINDS[kind - 1] for kind in sides["fault"].tolist() if kind),
        faults=faults,
        other_faults=ever_faults - len(highlights.forfeits),
        other_matches=len(ever) - len(sides),
        moves=int(sides["moves"].sum()),
        slowest_moves=time_bands(sides["worst_ms"][sides["moves"] > 0]),
        history=history,
    )
