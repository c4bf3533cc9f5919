"""This module reads results in the same way from a folder, a published site, an exported file or a server.

`open_results` gives a `ResultsReader` for any of them. A stranger's files are read within the limits of
untrusted_files.py.
"""

import contextlib
import io
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

from msgspec import Struct

from arena.dominoes.exported import (
    ExportedMatch,
    MatchSummary,
    packed_sides,
    read_as,
    read_match,
    require_sound_summary,
)
from arena.dominoes.limits import Limits
from arena.dominoes.records import pack_side
from arena.dominoes.replay import SequenceCheck
from arena.errors import ArenaError, InputError, suggest
from arena.results import format_1
from arena.results.database import DATABASE
from arena.results.export import Exporter, exported_matches
from arena.results.http import ask, is_url
from arena.results.league_results import leaderboard_of, read_competitions
from arena.results.numbered import LADDER, ListedCompetition, find_competition
from arena.results.outcomes import MatchFilter, outcomes_of
from arena.results.rounds import MOST_BOTS, Round, sharing_parts
from arena.results.schedule import (
    EARLIER_ROUNDS,
    LADDER_JSON,
    RECORDS,
    SCHEDULE,
    ListedRound,
    Schedule,
)
from arena.results.snapshot import Snapshot
from arena.results.standings import Leaderboard, ListedTie
from arena.results.store import CompetitionInfo, Entry, Store
from arena.results.untrusted_files import (
    LARGEST_FILE,
    MOST_EARLIER_ROUNDS,
    MOST_EARLIER_TABLES,
    read_lines,
    read_matches,
    read_whole,
)

_PAGE_SIZE = 1000  # A server lists no more matches than this at once.


class ResultsReader(ABC):
    def __init__(self, path: Path | str) -> None:
        self.path = path  # A path that is a str is a URL.

    @abstractmethod
    def leaderboard(self, competition: int | str | None = None) -> Leaderboard:
        """Return the standings. For a league, `competition` may choose a number or the ladder."""

    def competitions(self) -> list[ListedCompetition]:
        """Return a league's competitions, whose matches aren't among its own."""
        return []

    @abstractmethod
    def matches(self) -> Iterator[ExportedMatch]:
        """Yield the matches in order of number."""

    def match_count(self) -> int:
        return sum(1 for _ in self.matches())

    def names(self) -> list[str]:
        return list(dict.fromkeys(name for match in self.matches() for name in match.bots))

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        return (match for match in self.matches() if bot in match.bots)

    def summaries(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        """Yield the matches that fit, in order of number."""
        for match in self.matches():
            sides = range(match.rules.sides)
            packed = b"".join(
                pack_side(side, 0, 1 if match.ranks[side] == 1 else 2, "crash" if match.forfeited(side) else None, ())
                for side in sides
            )
            if len(wanted.find(outcomes_of([[(0, packed)]], len(sides)), match.bots[: len(sides)])):
                yield match.summary()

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


class FolderReader(ResultsReader):
    def __init__(self, store: Store) -> None:
        super().__init__(store.folder)
        self.store = store

    def leaderboard(self, competition: int | str | None = None) -> Leaderboard:
        return leaderboard_of(self.store, competition)

    def competitions(self) -> list[ListedCompetition]:
        return [one.listed for one in read_competitions(self.store) if not one.ladder_part]

    def matches(self) -> Iterator[ExportedMatch]:
        return exported_matches(self.store)

    def match_count(self) -> int:
        return self.store.matches.count()

    def names(self) -> list[str]:
        return list(dict.fromkeys(entry.name for entry in self.store.entries()))

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        numbers = self.numbers(MatchFilter(bot))
        return map(Exporter.of(self.store).export, map(self.store.matches.record, numbers))

    def summaries(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        numbers = self.numbers(wanted)
        exporter = Exporter.of(self.store)
        return (exporter.summary(self.store.matches.record(number)) for number in numbers)

    def match(self, number: int) -> ExportedMatch:
        record = self.store.matches.record(number)
        return Exporter.of(self.store).export(record)

    def numbers(self, wanted: MatchFilter) -> list[int]:
        snapshot = self.store.snapshot()
        return list(wanted.find(snapshot.outcomes, [entry.name for entry in snapshot.entries]).tolist())


class ExportReader(ResultsReader):
    def leaderboard(self, competition: int | str | None = None) -> Leaderboard:
        """Rate all the matches among each name's last version, since a file doesn't say which rounds count."""
        if competition is not None:
            raise InputError(f"{self.path} is an exported file, which has no ladder or competitions to choose from.")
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
        sides, info = match.rules.sides, CompetitionInfo("tournament", Path(self.path).name, match.rules)
        as_one_round = Round(None, tuple(current.values()), (tuple(range(sides)),), match.deal + 1, Limits())
        entries = [Entry(name, "") for name, _ in ids]
        return Snapshot(info, [as_one_round], entries, outcomes_of([rows], sides)).leaderboard()

    def matches(self) -> Iterator[ExportedMatch]:
        return read_matches(Path(self.path).open("rb"), str(self.path))


class MissingFile(InputError):
    """A site has no such file."""


class SiteReader(ResultsReader):
    def leaderboard(self, competition: int | str | None = None) -> Leaderboard:
        if isinstance(competition, int):
            chosen = find_competition(self.competitions(), competition)
            if not chosen.revealed or chosen.state not in ("playing", "finished"):
                raise InputError(
                    f"{self.path} doesn't show the results of {chosen.title}, which is {_standing(chosen)}."
                )
            return self.competition(chosen).leaderboard()
        name = LADDER_JSON if competition == LADDER and self.competitions() else "leaderboard.json"
        board = read_as(Leaderboard, self.read(name), source := self.address(name))
        if max(len(board.standings), len(board.bracket)) > MOST_BOTS:
            raise InputError(f"{source} has more than the limit of {MOST_BOTS:,} bots.")
        if not _is_a_tree(board.bracket):
            raise InputError(f"{source} is malformed: no knockout has its bracket.")
        return board

    def competitions(self) -> list[ListedCompetition]:
        return self.schedule.competitions

    def competition(self, listed: ListedCompetition) -> Self:
        """Return a reader of one competition, which is a site within the league's."""
        return type(self)(self.address(listed.folder))

    def matches(self) -> Iterator[ExportedMatch]:
        return (format_1.with_limits_and_seeds(match, self.schedule.rounds) for match in self.published_matches())

    def published_matches(self) -> Iterator[ExportedMatch]:
        """Yield the matches just as the file has them."""
        return read_matches(self.open(RECORDS), self.address(RECORDS))

    def match_count(self) -> int:
        return sum(listed.played for listed in self.rounds())

    def names(self) -> list[str]:
        return list(dict.fromkeys(bot.name for bot in self.schedule.bots))

    @cached_property
    def schedule(self) -> Schedule:
        return read_as(Schedule, self.read(SCHEDULE), self.address(SCHEDULE))

    def rounds(self) -> list[ListedRound]:
        """Return every round, with those that a long ladder keeps outside its schedule.json."""
        rounds: list[ListedRound] = []
        parts: dict[Hashable, Any] = {}
        if self.schedule.earlier_rounds:
            source, tables = self.address(EARLIER_ROUNDS), 0
            for line, place in read_lines(self.open(EARLIER_ROUNDS), source, LARGEST_FILE):
                rounds.append(sharing_parts(read_as(ListedRound, line, place), parts))
                tables += len(rounds[-1].tables)
                if len(rounds) > MOST_EARLIER_ROUNDS or tables > MOST_EARLIER_TABLES:
                    limits = f"{MOST_EARLIER_ROUNDS:,} rounds or {MOST_EARLIER_TABLES:,} tables"
                    raise InputError(f"{source} has more than the limit of {limits}.")
        return rounds + self.schedule.rounds

    def read(self, name: str) -> bytes:
        return read_whole(self.open(name), self.address(name))

    def address(self, name: str) -> str:
        return str(Path(self.path, name))

    def open(self, name: str) -> io.BufferedReader:
        if not (path := Path(self.path, name)).is_file():  # This also refuses a pipe, which would never end.
            raise MissingFile(f"The site {self.path} lacks its {name}.")
        return path.open("rb")


class ServerReader(SiteReader):
    """A server has a site's files too. They answer whatever its API doesn't."""

    def __init__(self, url: str) -> None:
        super().__init__(url.partition("#")[0].partition("?")[0].removesuffix("/index.html").rstrip("/"))
        self._edition: str | None = None  # Once the schedule is read, a server gives its files as of that moment.

    def match(self, number: int) -> ExportedMatch:
        try:
            return read_match(self.read(route := f"api/matches/{number}"), self.address(route))
        except MissingFile:
            if self._has_api():
                raise InputError(f"{self.path} has no match {number}, or its deal is still being played.") from None
            return super().match(number)

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        if not self._has_api():
            return super().matches_of(bot)
        return (self.match(summary.match) for summary in self._listed(MatchFilter(bot)))

    def summaries(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        return self._listed(wanted) if self._has_api() else super().summaries(wanted)

    def address(self, name: str) -> str:
        return f"{self.path}/{name}"

    def open(self, name: str) -> io.BufferedReader:
        url = self.address(name)
        query = f"?{urlencode({'edition': self._edition})}" if self._edition and "/" not in name else ""
        answer = ask("GET", url + query, follow_redirects=True)
        if answer.status != 200:
            answer.close()
            if answer.status == 404:
                raise MissingFile(f"There is nothing at {url}. Give the address of a server or a site's folder.")
            raise ArenaError(f"Can't read {url}: it answered {answer.status} {answer.reason:.80}.")
        if name == SCHEDULE:
            self._edition = answer.headers.get("Arena-Edition")
        return io.BufferedReader(answer)

    def _has_api(self) -> bool:
        try:
            self.open("api/matches?limit=1").close()
        except MissingFile:
            return False
        return True

    def _listed(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        query, last = {key: value for key, value in asdict(wanted).items() if value is not None}, -1
        while True:
            route = f"api/matches?limit={_PAGE_SIZE}&{urlencode(query)}"
            page = read_as(_Page, self.read(route), self.address(route))
            for match in page.matches:
                if match.match <= last:  # Otherwise the pages might never end.
                    raise InputError(f"{self.path} lists match {match.match} twice, or out of order.")
                require_sound_summary(match)
                last = match.match
                yield match
            if page.next is None or not page.matches:
                return
            query["after"] = page.next


@contextlib.contextmanager
def open_results(place: str | Path) -> Iterator[ResultsReader]:
    """Open the results at a path or a URL. A URL must be a str, because a Path would drop one of its slashes."""
    path = Path(place)
    if is_url(place):
        yield ServerReader(str(place))
    elif path.exists() and not path.is_dir():
        yield ExportReader(path)
    elif (path / SCHEDULE).exists() and not (path / DATABASE).exists():
        yield SiteReader(path)
    else:
        with Store.open(path) as store:
            yield FolderReader(store)


class _Page(Struct):
    matches: list[MatchSummary]
    next: int | str | None = None


def _standing(competition: ListedCompetition) -> str:
    return "not yet revealed" if competition.state == "finished" else competition.state


def _is_a_tree(ties: list[ListedTie]) -> bool:
    """Say whether the ties form a knockout's tree. Anything else could take for ever to draw."""
    stages = range(1, MOST_BOTS.bit_length() + 1)
    paired = all(len(tie.bots) == len(tie.wins) == 2 and tie.stage in stages for tie in ties)
    return paired and len({(tie.stage, name) for tie in ties for name in tie.bots}) == 2 * len(ties)
