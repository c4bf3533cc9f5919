"""`PublicResults` holds the results as the public may see them at one moment, and answers what pages ask.

Each entrant that the public may know of has a `BotPage`, which names its page and its badge.
"""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.kinds import kind_of
from arena.results.export import Exporter
from arena.results.marking import BenchmarkScore, benchmark_scores
from arena.results.oddities import Burst, LopsidedPair, find_oddities
from arena.results.outcomes import Outcomes
from arena.results.schedule import private_names, public_history
from arena.results.short_names import short_names
from arena.results.snapshot import Snapshot
from arena.results.standings import Leaderboard, Standing
from arena.results.store import Act, Entry, Store
from arena.results.version_ratings import VersionRatings
from arena.text import slug
from arena.web.site.charts import RatingHistory


@dataclass(frozen=True)
class BotPage:
    number: int  # Entrants are numbered in order of arrival, so the number never changes.
    name: str
    short: str
    stem: str  # The page and the badge are called after this.
    versions: dict[int, Entry]  # The versions are keyed by bot id.
    id: int  # This is the bot id of the version in the standings, or else of the latest.
    standing: Standing | None

    @property
    def entry(self) -> Entry:
        return self.versions[self.id]

    @property
    def page(self) -> str:
        return f"bots/{self.stem}.html"

    @property
    def badge(self) -> str:
        return f"badges/{self.stem}.svg"

    @property
    def rated(self) -> bool:
        return self.standing is not None and self.standing.rated


class Finish(NamedTuple):
    """A finish is how one side came out of a match."""

    bot: str
    score: int
    rank: int
    forfeited: bool
    version: int | None


class PublicResults:
    """These results never change, so threads may share them. `snapshot` holds whole deals only."""

    def __init__(self, store: Store, earlier: "PublicResults | None" = None) -> None:
        """Read the store, which blocks. With `earlier`, only the ratings of the rounds since then are fitted."""
        self.store = store
        self.snapshot = snapshot = store.snapshot(whole_deals=True)
        self.board = board = snapshot.leaderboard()
        self.history: RatingHistory = (earlier.history if earlier else RatingHistory()).extended(snapshot)
        self.counted_rounds = snapshot.counted_rounds
        self._faults = sum(standing.faults for standing in board.standings)
        self.field = snapshot.field
        self.entrants = list_entrants(snapshot, board)
        self.account = kind_of(store).account(store)
        self.exporter = Exporter(board.rules, snapshot.entries, snapshot.rounds, public=True)
        self._last_counted: tuple[int, Outcomes] | None = None

    @cached_property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.board.standings if standing.rated and not standing.benchmark]

    @cached_property
    def public_acts(self) -> list[Act]:
        return public_history(self.snapshot)

    @cached_property
    def cancelled_rounds(self) -> list[int]:
        return [round.number for round in self.snapshot.rounds if round.cancelled]

    @cached_property
    def oddities(self) -> list[LopsidedPair | Burst]:
        """Return what the organiser should look at. No public page shows it."""
        return find_oddities(self.snapshot, self.store.matches.in_order_of_play())

    @cached_property
    def version_ratings(self) -> VersionRatings:
        return VersionRatings(self.snapshot)

    @cached_property
    def benchmark_scores(self) -> dict[str, dict[str, BenchmarkScore]]:
        return benchmark_scores(self.snapshot) if self.account.has_scores and self.board.complete else {}

    def entrant_of(self, bot: int) -> BotPage:
        return self.entrants[self.snapshot.entries[bot].name]

    def has_match(self, match: int) -> bool:
        numbers = self.snapshot.outcomes.match
        return bool(len(numbers) and 0 <= match <= numbers[-1] and numbers[np.searchsorted(numbers, match)] == match)

    def counts(self, match: int) -> bool:
        """Return whether the match counts towards the standings."""
        first = match - match % self.board.rules.sides
        return bool(self._counting(self.snapshot.outcomes.within(range(first, first + self.board.rules.sides))).any())

    def _counting(self, outcomes: Outcomes) -> NDArray[np.bool_]:
        in_field = np.isin(outcomes.sides["bot"], self.field).all(axis=1)
        return np.asarray(self.snapshot.counting.counts(outcomes) & in_field)

    def played_by(self, bots: Collection[int]) -> Outcomes:
        return self.snapshot.outcomes.with_any(bots)

    def counted_for(self, bot: int) -> Outcomes:
        """Return the bot's matches that count. The last answer is kept, since its pairs are published together."""
        last = self._last_counted
        if last is None or last[0] != bot:
            own = self.played_by([bot])
            last = self._last_counted = bot, own.where(self._counting(own))
        return last[1]

    def between(self, one: BotPage, other: BotPage) -> Outcomes:
        return self.counted_for(one.id).with_any([other.id])

    def has_margin(self, standing: Standing) -> bool:
        """Return whether the bot has a margin, which only a match that nobody forfeited can give."""
        if standing.margin or standing.matches > self._faults:
            return True
        if standing.matches == standing.faults:
            return False
        return not self.counted_for(self.entrants[standing.bot].id).sides["fault"].any(axis=1).all()

    def finishes(self, matches: list[int]) -> list[list[Finish]]:
        """Return the finishes of each match, best first."""
        outcomes, entries = self.snapshot.outcomes, self.snapshot.entries
        found = []
        for sides in outcomes.sides[np.searchsorted(outcomes.match, matches)].tolist():
            finishes = [
                Finish(entries[bot].name, score, rank, fault > 0, entries[bot].version)
                for bot, score, rank, fault, *_ in sides
            ]
            found.append(sorted(finishes, key=lambda finish: finish.rank))
        return found


def list_entrants(snapshot: Snapshot, board: Leaderboard) -> dict[str, BotPage]:
    """Return the entrants by name, in the standings' order. One that withdrew before it was scheduled is left out."""
    entries, private = snapshot.entries, private_names(snapshot)
    versions: dict[str, dict[int, Entry]] = defaultdict(dict)
    for number, entry in enumerate(entries):
        versions[entry.name][number] = entry
    numbers = {name: number for number, name in enumerate(versions, 1)}
    stems = _stems(versions)
    standings = {standing.bot: standing for standing in board.standings}
    playing = {entries[bot].name: bot for bot in snapshot.field}
    names = [name for name in dict.fromkeys([*standings, *versions]) if name not in private]
    return {
        name: BotPage(
            numbers[name],
            name,
            short,
            stems[name],
            versions[name],
            playing.get(name, max(versions[name])),
            standings.get(name),
        )
        for name, short in short_names(names).items()
    }


def _stems(names: Iterable[str]) -> dict[str, str]:
    """Give each name the stem of its files' names. One that loses letters, or came second, gets a hash too."""
    stems: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        plain = slug(name.replace("_", "-"))  # GitHub Pages hides a file that starts with an underscore.
        hashed = f"{plain}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
        stems[name] = plain if plain not in taken and _survives_in_ascii(name) else hashed
        taken.add(plain)
    return stems


def _survives_in_ascii(name: str) -> bool:
    letters = [char for char in unicodedata.normalize("NFKD", name) if char.isalnum()]
    return bool(letters) and all(map(str.isascii, letters))
