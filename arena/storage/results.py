"""Reading results the same way from a folder, a published site or an exported file."""

import contextlib
import gzip
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from arena.errors import InputError, suggest
from arena.pairing.round import Round, round_of
from arena.records.exported import ExportedMatch, packed_sides, read_as, read_match
from arena.records.replay import replay
from arena.storage.database import DATABASE
from arena.storage.export import Exporter, exported_matches
from arena.storage.schedule_file import RECORDS, SCHEDULE, Schedule
from arena.storage.store import Store

if TYPE_CHECKING:  # The ratings are slow to import, and most readers don't need them.
    from arena.ratings.standings import Leaderboard

_LONGEST_LINE = 2**28


class ResultsSource(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path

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
        return list(self.store.latest_entries())

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        numbers = self.store.matches.numbers([at for at, e in enumerate(self.store.entries()) if e.bot.name == bot])
        return map(Exporter.of(self.store).export, map(self.store.matches.record, numbers))

    def match(self, number: int) -> ExportedMatch:
        record = self.store.matches.record(number)
        return Exporter.of(self.store).export(record)


class SiteSource(ResultsSource):
    def leaderboard(self) -> "Leaderboard":
        from arena.ratings.standings import Leaderboard

        return read_as(Leaderboard, self._read("leaderboard.json"), str(self.path / "leaderboard.json"))

    def matches(self) -> Iterator[ExportedMatch]:
        return map(self._completed, read_matches(self._file(RECORDS)))

    def match_count(self) -> int:
        return sum(listed.played for listed in self.schedule.rounds)

    def names(self) -> list[str]:
        return list(dict.fromkeys(bot.name for bot in self.schedule.bots))

    @cached_property
    def schedule(self) -> Schedule:
        return read_as(Schedule, self._read(SCHEDULE), str(self.path / SCHEDULE))

    @cached_property
    def _rounds(self) -> list[Round]:
        return [listed.plan() for listed in self.schedule.rounds]

    def _completed(self, match: ExportedMatch) -> ExportedMatch:
        """An older site's matches lack their limits and seeds, which its schedule gives."""
        if match.limits or not (plan := round_of(self._rounds, match.match)):
            return match
        deal = plan.deal(*plan.locate(match.match)[:2])
        seeds = list(map(deal.bot_seed, range(match.rules.players))) if plan.seed else None
        return msgspec.structs.replace(match, limits=plan.limits, seeds=seeds)

    def _read(self, name: str) -> bytes:
        return self._file(name).read_bytes()

    def _file(self, name: str) -> Path:
        if not (self.path / name).is_file():
            raise InputError(f"The site {self.path} lacks its {name}.")
        return self.path / name


class ExportSource(ResultsSource):
    def leaderboard(self) -> "Leaderboard":
        """From all the matches among each name's last version, since a file doesn't say which rounds count."""
        from arena.ratings.standings import RATING_METHOD, Leaderboard, rank
        from arena.ratings.totals import totals_of
        from arena.records.outcomes import outcomes_of

        ids: dict[tuple[str, int | None], int] = {}
        current: dict[str, int] = {}
        rows, match = [], None
        for match in self.matches():
            replay(match)
            versions = zip(match.bots, match.versions or [None] * len(match.bots), strict=False)
            bots = [ids.setdefault(version, len(ids)) for version in versions][: match.rules.sides]
            current.update(zip(match.bots, bots, strict=False))
            rows.append((match.match, packed_sides(match, bots)))
        if match is None:
            raise InputError(f"{self.path} holds no matches.")
        sides = match.rules.sides
        standings, meetings = rank(totals_of(outcomes_of([rows], sides)), {bot: name for name, bot in current.items()})
        counted, whole = sum(row.matches for row in standings) // sides, len(rows) == (match.deal + 1) * sides
        return Leaderboard(
            self.path.name, match.rules, counted, whole, standings, meetings, rating_method=RATING_METHOD
        )

    def matches(self) -> Iterator[ExportedMatch]:
        return read_matches(self.path)


@contextlib.contextmanager
def open_results(path: Path) -> Iterator[ResultsSource]:
    if path.exists() and not path.is_dir():
        yield ExportSource(path)
    elif (path / SCHEDULE).exists() and not (path / DATABASE).exists():
        yield SiteSource(path)
    else:
        with Store.open(path) as store:
            yield FolderSource(store)


def read_matches(path: Path) -> Iterator[ExportedMatch]:
    """From a file of `arena export`, plain or gzipped."""
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
                if not line.isspace():
                    yield read_match(line, f"Line {number} of {path}")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{path} is cut short or damaged: {error}.") from None
