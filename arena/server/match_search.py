"""Finding public matches by who played and how they did, among the outcomes that the site holds in memory."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from arena.records.match_filter import RESULTS, MatchFilter
from arena.render.site.results import Results
from arena.server.refusals import Refusal
from arena.settings.values import plain_name


def read_filter(query: Mapping[str, str]) -> MatchFilter:
    bot, against = (plain_name(query[key]) if key in query else None for key in ("bot", "against"))
    result = next((known for known in RESULTS if known == query.get("result")), None)
    if "result" in query and result is None:
        raise Refusal(400, "result must be won, lost or fault.")
    return MatchFilter(bot, against, result)


def find_matches(results: Results, wanted: MatchFilter) -> NDArray[np.int64]:
    """In order of number."""
    own, others = (None if name is None else _versions(results, name) for name in (wanted.bot, wanted.against))
    outcomes = results.played_by(either) if (either := own or others) else results.snapshot.outcomes
    sides = outcomes.sides
    if either is None:
        return outcomes.match[np.unique(sides["fault"].nonzero()[0])] if wanted.result else outcomes.match
    is_other = np.isin(sides["bot"], others or [])
    chosen = np.isin(sides["bot"], own) if own else ~is_other
    if wanted.result:
        won = (sides["rank"] == 1) & (sides["fault"] == 0)
        chosen &= {"won": won, "lost": ~won, "fault": sides["fault"] > 0}[wanted.result]
    return outcomes.match[chosen.any(axis=1) & (is_other.any(axis=1) if others else True)]


def _versions(results: Results, name: str) -> list[int]:
    if name not in results.entrants:
        raise Refusal(404, f"There is no bot called {name!r}.")
    return list(results.entrants[name].versions)
