"""Which matches a published site has replays of."""

from collections.abc import Iterator
from itertools import chain, combinations, zip_longest

import numpy as np

from arena.render.site.highlights import PER_LIST, find_highlights
from arena.render.site.knockout import Knockout
from arena.render.site.results import Results
from arena.render.site.selecting import with_any


def choose_replays(results: Results, knockout: Knockout, reviewed: list[int], most: int) -> set[int]:
    """After the matches that decided ties, every pair gets one before any gets two. The rest are evenly spread."""
    bots = [entrant.id for entrant in results.entrants.values() if entrant.rated]
    highlights = [find_highlights(results.counted_for(bot), bot) for bot in bots]
    lists = [getattr(bot, kind)[:PER_LIST] for kind in ("closest", "forfeits", "worst", "best") for bot in highlights]
    notable = [match for match in chain.from_iterable(zip_longest(*lists)) if match is not None]
    deciding = [tie.deciding for tie in reversed(knockout.ties) if tie.deciding is not None]
    chosen, covered = dict[int, None](), set[tuple[str, str]]()
    for match in chain(deciding, notable, _closest_of_each_pair(results, bots)):
        if len(chosen) == most:
            break
        pairs = set(combinations(sorted(finish.bot for finish in results.finishes([match])[0]), 2))
        if match in deciding or not pairs <= covered:
            chosen[match] = None
            covered |= pairs
    wanted = list(dict.fromkeys([*chosen, *filter(results.has_match, reviewed), *notable]))[:most]
    in_ties = [match for tie in knockout.ties for match in tie.matches]
    others = np.setdiff1d(np.union1d(results.snapshot.counted().match, np.array(in_ties, int)), wanted)
    room = min(most - len(wanted), len(others))
    return {*wanted, *(int(others[at * len(others) // room]) for at in range(room))}


def _closest_of_each_pair(results: Results, bots: list[int]) -> Iterator[int]:
    """The leaders' pairs come first."""
    for at, bot in enumerate(bots):
        for other in bots[:at]:
            met = with_any(results.counted_for(bot), [other])
            yield from find_highlights(met, bot).closest[:1] or met.match[:1].tolist()
