"""What a bot's page tells."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from arena.protocol.faults import KINDS, Fault
from arena.ratings.standings import Meeting
from arena.render.site.charts import time_bands
from arena.render.site.entrants import Entrant
from arena.render.site.highlights import Highlights, find_highlights
from arena.render.site.history import Point
from arena.render.site.results import Results

_FAULTS_LISTED = 10


@dataclass(frozen=True)
class Profile:
    meetings: list[Meeting]
    highlights: Highlights
    fault_kinds: Counter[str]
    faults: list[tuple[int, Fault]]  # The first few, each with its match.
    other_faults: int  # In matches that don't count, such as those of its earlier versions.
    other_matches: int
    moves: int
    slowest_moves: list[tuple[str, int]]
    history: list[Point]


def load_profile(results: Results, entrant: Entrant) -> Profile:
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
        fault_kinds=Counter(KINDS[kind - 1] for kind in sides["fault"].tolist() if kind),
        faults=faults,
        other_faults=ever_faults - len(highlights.forfeits),
        other_matches=len(ever) - len(sides),
        moves=int(sides["moves"].sum()),
        slowest_moves=time_bands(sides["worst_ms"][sides["moves"] > 0]),
        history=history,
    )
