"""Results in a file from `arena export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import InputError
from arena.records.exported import ExportedMatch, packed_sides
from arena.records.sequence import SequenceCheck
from arena.storage.results.reading import read_matches
from arena.storage.results.source import ResultsSource
from arena.storage.schedule_file import MOST_BOTS

if TYPE_CHECKING:
    from arena.ratings.standings import Leaderboard


class ExportSource(ResultsSource):
    def leaderboard(self) -> "Leaderboard":
        """From all the matches among each name's last version, since a file doesn't say which rounds count."""
        from arena.ratings.standings import RATING_METHOD, Leaderboard, rank
        from arena.ratings.totals import totals_of
        from arena.records.outcomes import outcomes_of

        ids: dict[tuple[str, int | None], int] = {}
        current: dict[str, int] = {}
        rows, match, check = [], None, SequenceCheck()
        for match in self.matches():
            check.add(match)
            versions = zip(match.bots, match.versions or [None] * len(match.bots), strict=True)
            bots = [ids.setdefault(version, len(ids)) for version in versions][: match.rules.sides]
            current.update(zip(match.bots, bots, strict=False))
            rows.append((match.match, packed_sides(match, bots)))
            if len(current) > MOST_BOTS:
                raise InputError(f"{self.path} has more than the limit of {MOST_BOTS:,} bots.")
        if match is None:
            raise InputError(f"{self.path} holds no matches.")
        sides = match.rules.sides
        standings, meetings = rank(totals_of(outcomes_of([rows], sides)), {bot: name for name, bot in current.items()})
        counted, whole = sum(row.matches for row in standings) // sides, len(rows) == (match.deal + 1) * sides
        name = Path(self.path).name
        return Leaderboard(name, match.rules, counted, whole, standings, meetings, rating_method=RATING_METHOD)

    def matches(self) -> Iterator[ExportedMatch]:
        return read_matches(Path(self.path).open("rb"), str(self.path))
