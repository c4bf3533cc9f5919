"""What every place that holds results can tell. The defaults go through all its matches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import InputError, suggest
from arena.records.exported import ExportedMatch, MatchSummary
from arena.records.match_filter import MatchFilter

if TYPE_CHECKING:  # The ratings are slow to import, and most readers don't need them.
    from arena.ratings.standings import Leaderboard


class ResultsSource(ABC):
    def __init__(self, path: Path | str) -> None:
        self.path = path  # A str is a URL.

    @abstractmethod
    def leaderboard(self) -> "Leaderboard": ...

    @abstractmethod
    def matches(self) -> Iterator[ExportedMatch]:
        """In order of number."""

    def match_count(self) -> int:
        return sum(1 for _ in self.matches())

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for match in self.matches() for name in match.bots))

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        return (match for match in self.matches() if bot in match.bots)

    def summaries(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        """In order of number."""
        return (match.summary() for match in self.matches() if wanted.accepts(match))

    def match(self, number: int) -> ExportedMatch:
        last = None
        for match in self.matches():
            if (last := match.match) == number:
                return match
        held = "It has none yet." if last is None else f"Its matches are numbered from 0 to {last}."
        raise InputError(f"{self.path} has no match {number}. {held}")

    def require_bot(self, name: str) -> None:
        if name not in (names := self.names()):
            raise InputError(f"{self.path} has no bot called {name!r}. {suggest(name, names) if names else ''}".strip())
