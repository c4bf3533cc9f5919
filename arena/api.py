"""Scripts and notebooks play competitions and read results through this module.

`run` and `compare` read their keywords as a config file's keys, and play in a thread of their own. Without `out`, the
results go to a temporary folder that lasts as long as the `Results`. docs/python.md describes the names in `__all__`.
"""

import contextlib
import dataclasses
import html
import json
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import trio
from tabulate import tabulate

from arena import values
from arena.blocking import run_in_own_thread
from arena.competitions import comparison
from arena.competitions.comparison import compared_names, read_result, result_as_text
from arena.competitions.competition import Competition
from arena.competitions.tournament import Tournament
from arena.dominoes import Move
from arena.dominoes.exported import format_for, json_line
from arena.dominoes.transcript import decisions
from arena.errors import ArenaError, InputError, describe
from arena.files import remove_folder
from arena.play.pool import open_pool
from arena.programs.functions import write_function_bot
from arena.progress import ignore
from arena.results.database import DATABASE
from arena.results.formatting import as_table, standings_rows
from arena.results.http import is_url
from arena.results.readers import FolderReader, open_results
from arena.results.store import Store, require_unused
from arena.sdk import Turn
from arena.settings import COMPARE, RULE_READERS, RUN, CommandKeys, NamedBot, Settings, load_settings
from arena.terminal_progress import TerminalProgress

__all__ = ["ArenaError", "Comparison", "Results", "compare", "compare_async", "load", "run", "run_async"]

BotSource = str | os.PathLike[str] | Callable[[Turn], Any]
Bots = Iterable[BotSource] | Mapping[str, BotSource]
R = TypeVar("R", bound="Results")


class Results:
    """The keys of leaderboard.json are attributes of the results, except that its `matches` is `match_count`."""

    def __init__(self, path: Path | str, temporary: bool = False) -> None:
        """Read the results at `path`. This is internal: callers get results from `run`, `compare` and `load`."""
        self._path = path
        with open_results(path) as source:
            self._board = board = source.leaderboard()
            self.match_count = source.match_count()
        self.format = format_for(board.rules)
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
        self.competition, self.kind, self.rounds = board.competition, board.kind, board.rounds
        self.disqualified, self.partners = board.disqualified, board.partners
        if temporary:
            weakref.finalize(self, _remove_unless_forked, Path(path), os.getpid())

    def matches(self) -> Iterator[dict[str, Any]]:
        """Yield the matches as `arena export` writes them."""
        with as_arena_errors(), open_results(self._path) as source:
            for match in source.matches():
                yield json.loads(json_line(match))

    def decisions(self, bot: str) -> Iterator[tuple[Turn, Move]]:
        """Yield each turn that the bot was asked for, as the bot saw it, with its answer."""
        with as_arena_errors(), open_results(self._path) as source:
            source.require_bot(bot)
            for match in source.matches_of(bot):
                own = (made for made in decisions(match) if match.bots[made.turn.seat] == bot)
                yield from ((made.turn, made.move) for made in own if made.move)

    def __repr__(self) -> str:
        return as_table(self._board).rstrip()

    def _repr_html_(self) -> str:
        header, *rows = standings_rows(self._board, [standing.bot for standing in self.standings])
        return str(tabulate(rows, header, "html", disable_numparse=True))


class Comparison(Results):
    """A comparison's results also have the keys of `compare --format json` as attributes."""

    def __init__(self, path: Path | str, temporary: bool = False) -> None:
        super().__init__(path, temporary)
        with Store.open(Path(path)) as store:
            result = read_result(store)
            self.new, self.old = compared_names(store)
        assert result
        self._result = result
        self.verdict, self.reason, self.deals, self.llr = result.verdict, result.reason, result.deals, result.llr
        self.elo, self.low, self.high, self.los = result.elo, result.low, result.high, result.los
        self.elo0, self.elo1, self.wins, self.faults = result.elo0, result.elo1, result.wins, result.faults

    def __repr__(self) -> str:
        return result_as_text(self._result, self.new, self.old)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>{super()._repr_html_()}"


def run(bots: Bots, *, progress: bool = False, **settings: Any) -> Results:
    """Play a tournament. `settings` are the keys of a config file."""
    return run_in_own_thread(partial(run_async, bots, progress=progress, **settings))


def compare(new: BotSource, old: BotSource, *, progress: bool = False, **settings: Any) -> Comparison:
    """Play until it is clear whether `new` is stronger."""
    return run_in_own_thread(partial(compare_async, new, old, progress=progress, **settings))


async def run_async(bots: Bots, *, progress: bool = False, **settings: Any) -> Results:
    return await _play(Tournament, Results, bots, _read(settings, RUN, "run"), progress)


async def compare_async(new: BotSource, old: BotSource, *, progress: bool = False, **settings: Any) -> Comparison:
    return await _play(comparison.Comparison, Comparison, [new, old], _read(settings, COMPARE, "compare"), progress)


def load(path: str | os.PathLike[str]) -> Results:
    """Read results from a tournament's or a league's folder, a published site, an exported file or a server's URL."""
    with as_arena_errors():
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Give a path or a URL, not {path!r}.")
        place = path if isinstance(path, str) and is_url(path) else Path(path).expanduser().absolute()
        with open_results(place) as source:
            decided = isinstance(source, FolderReader) and read_result(source.store)
        return Comparison(place) if decided else Results(place)


@contextlib.contextmanager
def as_arena_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArenaError(describe(error)) from error


async def _play(kind: type[Competition], results: type[R], bots: Bots, settings: Settings, progress: bool) -> R:
    if settings.dry_run:
        raise InputError("dry_run gives no results, so it is only for the command line.")
    report = TerminalProgress() if progress else ignore
    with as_arena_errors(), _results_folder(settings.out) as folder:
        named = await trio.to_thread.run_sync(_name_bots, bots, folder / "functions")
        paired = await trio.to_thread.run_sync(_name_partners, settings.partners, folder / "functions")
        async with open_pool(settings.jobs, settings.cluster, report) as pool:
            await kind(dataclasses.replace(settings, bots=named, partners=paired, out=folder), pool, report).start()
        return await trio.to_thread.run_sync(results, folder, settings.out is None)


@contextlib.contextmanager
def _results_folder(out: Path | None) -> Iterator[Path]:
    """Yield a folder for the results. After an error, keep it only if it is the caller's and can be resumed."""
    if out:
        require_unused(out)
    folder = out.resolve() if out else Path(tempfile.mkdtemp(prefix="arena-results-"))
    made = [path for path in (folder, folder / "functions") if not out or not path.exists()]
    try:
        yield folder
    except BaseException:
        if made and not (out and (folder / DATABASE).exists()):
            remove_folder(made[0])
        raise


def _remove_unless_forked(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        remove_folder(folder)


def _name_bots(bots: Bots, functions: Path) -> tuple[str | NamedBot, ...]:
    if isinstance(bots, str | os.PathLike) or not isinstance(bots, Iterable):
        raise InputError(f"Give the bots as a list or a dict, not {bots!r}.")
    named: list[str | NamedBot] = []
    for name, source in bots.items() if isinstance(bots, Mapping) else ((None, source) for source in bots):
        if callable(source):
            name = name if name is not None else getattr(source, "__name__", type(source).__name__).strip("<>")
            source = write_function_bot(source, str(name), functions)
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"A bot is a name, a path, a command or a function, not {source!r}.")
        spec = os.fspath(source)
        named.append(spec if name is None else NamedBot(values.read_value(name, values.name, "A bot's name"), spec))
    if not named:
        raise InputError("There are no bots to play: the list is empty.")
    return tuple(named)


def _name_partners(partners: Mapping[str, Any], functions: Path) -> dict[str, str | NamedBot]:
    return {bot: _name_bots([other], functions)[0] for bot, other in partners.items()}


def _read(keywords: Mapping[str, Any], takes: CommandKeys, function: str) -> Settings:
    if rule := next((key for key in keywords if key in RULE_READERS), None):
        raise InputError(f"{rule} is a rule, so give it as rules={{{rule!r}: ...}}.")
    table = {key: _as_in_toml(value) for key, value in keywords.items() if value is not None}
    partners = keywords.get("partners")
    if isinstance(partners, Mapping):  # A partner may be a function, which no config file could hold.
        table["partners"] = dict.fromkeys(map(str, partners), "a bot")
    settings = load_settings({}, Path(f"{function}()"), takes, table)
    return dataclasses.replace(settings, partners=dict(zip(settings.partners, (partners or {}).values(), strict=True)))


def _as_in_toml(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return {str(key): _as_in_toml(inner) for key, inner in value.items()}
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}"
    return value.tolist() if hasattr(value, "tolist") else value
