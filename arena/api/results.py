"""Results as Python objects."""

import contextlib
import html
import json
import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabulate import tabulate

from arena.dominoes import Move
from arena.errors import ArenaError, InputError, describe
from arena.records.decisions import decisions
from arena.records.exported import FORMAT, json_line
from arena.render.text.comparison import result_as_text
from arena.render.text.leaderboard import as_table, standings_rows
from arena.sdk import Turn
from arena.storage.comparisons import read_result
from arena.storage.results import FolderSource, is_url, open_results
from arena.storage.store import Store
from arena.system.cleanup import remove_folder


class Results:
    """The keys of leaderboard.json are attributes, but its `matches` is `match_count`."""

    def __init__(self, path: Path | str, temporary: bool = False) -> None:
        """Internal: results come from `run`, `compare` and `load`."""
        self._path = path
        with open_results(path) as source:
            self._board = board = source.leaderboard()
            self.match_count = source.match_count()
        self.format = FORMAT
        self.name = board.name
        self.rules = board.rules
        self.complete = board.complete
        self.standings = board.standings
        self.head_to_head = board.head_to_head
        self.unsandboxed_league = board.unsandboxed_league
        self.rating_method = board.rating_method
        self.anchor = board.anchor
        self.champion = board.champion
        self.bracket = board.bracket
        if temporary:
            weakref.finalize(self, _remove_unless_forked, Path(path), os.getpid())

    def matches(self) -> Iterator[dict[str, Any]]:
        """As `arena export` has them."""
        with as_arena_errors(), open_results(self._path) as source:
            for match in source.matches():
                yield json.loads(json_line(match))

    def decisions(self, bot: str) -> Iterator[tuple[Turn, Move]]:
        """Each turn on which it was asked, as it saw it, and its answer."""
        with as_arena_errors(), open_results(self._path) as source:
            source.require_bot(bot)
            for match in source.matches_of(bot):
                yield from ((made.turn, made.move) for made in decisions(match) if match.bots[made.turn.seat] == bot)

    def __repr__(self) -> str:
        return as_table(self._board).rstrip()

    def _repr_html_(self) -> str:
        header, *rows = standings_rows(self._board, [standing.bot for standing in self.standings])
        return str(tabulate(rows, header, "html", disable_numparse=True))


class Comparison(Results):
    """Also has the keys of `compare --format json`."""

    def __init__(self, path: Path | str, temporary: bool = False) -> None:
        super().__init__(path, temporary)
        with Store.open(Path(path)) as store:
            result = read_result(store)
            self.new, self.old = (entry.bot.name for entry in store.entries()[:2])
        assert result
        self._result = result
        self.verdict, self.reason, self.deals, self.llr = result.verdict, result.reason, result.deals, result.llr
        self.elo, self.low, self.high, self.los = result.elo, result.low, result.high, result.los
        self.elo0, self.elo1, self.wins, self.faults = result.elo0, result.elo1, result.wins, result.faults

    def __repr__(self) -> str:
        return result_as_text(self._result, self.new, self.old)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>{super()._repr_html_()}"


def load(path: str | os.PathLike[str]) -> Results:
    """From a tournament's or a league's folder, a published site, an exported file or a server's URL."""
    with as_arena_errors():
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Give a path or a URL, not {path!r}.")
        place = path if isinstance(path, str) and is_url(path) else Path(path).expanduser().absolute()
        with open_results(place) as source:
            decided = isinstance(source, FolderSource) and read_result(source.store)
        return Comparison(place) if decided else Results(place)


@contextlib.contextmanager
def as_arena_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArenaError(describe(error)) from error


def _remove_unless_forked(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        remove_folder(folder)
