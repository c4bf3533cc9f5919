"""The ladder shares its workers' time among the entrants, so that a slow bot delays nobody but itself.

Most bots are never held back, and get the matches that the ranking needs. A bot that takes over twice the usual time
for a match runs up a debt of the excess, which is paid off at an equal share of the workers' time. While an entrant is
in debt it plays only if nobody else needs to. Nothing here does I/O.
"""

import math
import statistics
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

_FORGIVEN_SECONDS = 5.0  # Starting a bot in every worker can take this long.
_SLOW_SECONDS = 1.0  # A bot that is quicker than this in a match is never slow, whatever the others take.


class TimeShares:
    def __init__(self) -> None:
        self._paces: dict[int, float] = {}  # A bot takes this many seconds of a match, by its id.
        self._debts: dict[str, float] = {}  # These go by entrant, so that a new version doesn't clear one.
        self._names: Mapping[int, str] = {}
        self._workers = 1
        self._moment: float | None = None
        self._seated: Counter[int] = Counter()  # A bot is in this many of the rounds under way.

    def update(self, names: Mapping[int, str], workers: int, now: float) -> None:
        """Take the current versions' names by bot id, and pay off debts for the time that has passed."""
        paid = 0.0 if self._moment is None else (now - self._moment) * workers / max(1, len(names))
        self._debts = {name: debt - paid for name, debt in self._debts.items() if debt > paid}
        self._names, self._workers, self._moment = names, workers, now

    def expect(self, bot: int, pace: float) -> None:
        """Take a bot's pace from its stored matches, unless it has been timed since."""
        self._paces.setdefault(bot, pace)

    def charge(self, bot: int, seconds: float, matches: int) -> None:
        self._paces[bot] = seconds / matches
        if bot in self._names and (excess := seconds - 2 * self._usual_pace() * matches) > 0:
            self._debts[self._names[bot]] = self._debts.get(self._names[bot], 0.0) + excess

    def begin(self, bots: Collection[int]) -> None:
        self._seated.update(set(bots))

    def end(self, bots: Collection[int]) -> None:
        self._seated.subtract(set(bots))

    def choices(self, ready: Collection[int], sides: int) -> list[frozenset[int]]:
        """Return the sets of bots among which to look for a round that is needed, in order of preference.

        A slow bot, or one that hasn't been timed, has at most half of the workers. An untimed one first meets quick
        ones, so that a quick newcomer isn't held up by a slow one.
        """
        most, longest = max(1, self._workers // 2), max(_SLOW_SECONDS, 2 * self._usual_pace())
        quick = {bot for bot in ready if self._paces.get(bot, math.inf) <= longest}
        free = {bot for bot in ready if bot in quick or self._seated[bot] < most}
        solvent = {bot for bot in free if self._debts.get(self._names[bot], 0.0) <= _FORGIVEN_SECONDS}
        newcomer = sorted(solvent - self._paces.keys())[:1]
        choices = [{*newcomer, *quick & solvent} if newcomer else solvent, solvent, free]
        return [bots for bots in dict.fromkeys(map(frozenset, choices)) if len(bots) >= sides]

    def fitting(self, tables: Sequence[Sequence[int]], seconds: float) -> int:
        """Return how many of these deals to begin in so long. A bot that hasn't been timed may take all of it."""
        for count, bots in enumerate(tables, 1):
            seconds -= len(bots) * sum(self._paces.get(bot, seconds) for bot in bots)
            if seconds <= 0:
                return count
        return len(tables)

    def _usual_pace(self) -> float:
        return statistics.median_low([self._paces[bot] for bot in self._names if bot in self._paces] or [0.0])
