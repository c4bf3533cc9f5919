"""Results in a published site."""

import io
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from arena.errors import InputError
from arena.pairing.round import Round, round_of
from arena.records.exported import ExportedMatch, read_as
from arena.storage.results.reading import read_matches, read_whole
from arena.storage.results.source import ResultsSource
from arena.storage.schedule_file import MOST_BOTS, RECORDS, SCHEDULE, Schedule

if TYPE_CHECKING:
    from arena.ratings.standings import Leaderboard, ListedTie


class MissingFile(InputError):
    """A site has no such file."""


class SiteSource(ResultsSource):
    def leaderboard(self) -> "Leaderboard":
        from arena.ratings.standings import Leaderboard

        source = self.address("leaderboard.json")
        board = read_as(Leaderboard, self.read("leaderboard.json"), source)
        if max(len(board.standings), len(board.bracket)) > MOST_BOTS:
            raise InputError(f"{source} has more than the limit of {MOST_BOTS:,} bots.")
        if not _is_a_tree(board.bracket):
            raise InputError(f"{source} is malformed: no knockout has its bracket.")
        return board

    def matches(self) -> Iterator[ExportedMatch]:
        return map(self._completed, self.published_matches())

    def published_matches(self) -> Iterator[ExportedMatch]:
        """Just as the file has them."""
        return read_matches(self.open(RECORDS), self.address(RECORDS))

    def match_count(self) -> int:
        return sum(listed.played for listed in self.schedule.rounds)

    def names(self) -> list[str]:
        return list(dict.fromkeys(bot.name for bot in self.schedule.bots))

    @cached_property
    def schedule(self) -> Schedule:
        return read_as(Schedule, self.read(SCHEDULE), self.address(SCHEDULE))

    def read(self, name: str) -> bytes:
        return read_whole(self.open(name), self.address(name))

    def address(self, name: str) -> str:
        return str(Path(self.path, name))

    def open(self, name: str) -> io.BufferedReader:
        if not (path := Path(self.path, name)).is_file():  # Nor a pipe, which would never end.
            raise MissingFile(f"The site {self.path} lacks its {name}.")
        return path.open("rb")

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


def _is_a_tree(ties: "list[ListedTie]") -> bool:
    """Anything else could take for ever to draw."""
    stages = range(1, MOST_BOTS.bit_length() + 1)
    paired = all(len(tie.bots) == len(tie.wins) == 2 and tie.stage in stages for tie in ties)
    return paired and len({(tie.stage, name) for tie in ties for name in tie.bots}) == 2 * len(ties)
