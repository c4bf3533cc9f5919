"""Results in a tournament's or a league's own folder."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from arena.records.exported import ExportedMatch, MatchSummary
from arena.records.match_filter import MatchFilter
from arena.records.stored import pack_hands
from arena.storage.export import Exporter, exported_matches
from arena.storage.results.source import ResultsSource
from arena.storage.store import Store

if TYPE_CHECKING:
    from arena.ratings.standings import Leaderboard

_NO_HANDS = pack_hands([])


class FolderSource(ResultsSource):
    def __init__(self, store: Store) -> None:
        super().__init__(store.folder)
        self.store = store

    def leaderboard(self) -> "Leaderboard":
        from arena.storage.leaderboard import load_leaderboard

        return load_leaderboard(self.store)

    def matches(self) -> Iterator[ExportedMatch]:
        return exported_matches(self.store)

    def match_count(self) -> int:
        return self.store.matches.count()

    def names(self) -> list[str]:
        return list(dict.fromkeys(entry.bot.name for entry in self.store.entries()))

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        numbers = self.numbers(MatchFilter(bot))
        return map(Exporter.of(self.store).export, map(self.store.matches.record, numbers))

    def summaries(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        numbers = self.numbers(wanted)
        exporter = Exporter.of(self.store)
        return (self.summary(number, exporter) for number in numbers)

    def match(self, number: int) -> ExportedMatch:
        record = self.store.matches.record(number)
        return Exporter.of(self.store).export(record)

    def numbers(self, wanted: MatchFilter, after: int = -1) -> list[int]:
        names = [entry.bot.name for entry in self.store.entries()]
        own, others = ([at for at, name in enumerate(names) if n in (None, name)] for n in (wanted.bot, wanted.against))
        return self.store.matches.numbers(own, None if wanted.against is None else others, wanted.result, after)

    def summary(self, number: int, exporter: Exporter) -> MatchSummary:
        return exporter.export(self.store.matches.record(number)._replace(hands=_NO_HANDS)).summary()
