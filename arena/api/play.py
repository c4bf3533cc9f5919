"""`run` and `compare`, for callers inside trio and outside it."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import trio

from arena.api.blocking import run_in_own_thread
from arena.api.function_bots import write_function_bot
from arena.api.results import Comparison, Results, as_arena_errors
from arena.errors import InputError
from arena.execution.open_pool import open_pool
from arena.execution.pool import Pool
from arena.progress import OnProgress, ignore
from arena.render.text.leaderboard import save_leaderboard
from arena.render.text.progress import TerminalProgress
from arena.sdk import Turn
from arena.settings import values
from arena.settings.comparison import COMPARE_READERS, merge_comparison
from arena.settings.tournament import RULE_READERS, RUN_READERS, NamedBot, Settings, merge, read_config
from arena.storage.database import DATABASE
from arena.storage.store import require_unused
from arena.system.cleanup import remove_folder
from arena.tournaments.comparison import play_comparison, prepare_comparison
from arena.tournaments.tournament import ReadyTournament, play_tournament, prepare_tournament

R = TypeVar("R", bound=Results)
BotSource = str | os.PathLike[str] | Callable[[Turn], Any]
Bots = Iterable[BotSource] | Mapping[str, BotSource]


def run(bots: Bots, *, progress: bool = False, **settings: Any) -> Results:
    """Play a tournament. `settings` are the keys of a config file."""
    return run_in_own_thread(partial(run_async, bots, progress=progress, **settings))


def compare(new: BotSource, old: BotSource, *, progress: bool = False, **settings: Any) -> Comparison:
    """Play until it is clear whether `new` is stronger."""
    return run_in_own_thread(partial(compare_async, new, old, progress=progress, **settings))


async def run_async(bots: Bots, *, progress: bool = False, **settings: Any) -> Results:
    return await _play(
        Results, bots, merge([_read(settings, RUN_READERS, "run")]), prepare_tournament, play_tournament, progress
    )


async def compare_async(new: BotSource, old: BotSource, *, progress: bool = False, **settings: Any) -> Comparison:
    merged, question = merge_comparison([_read(settings, COMPARE_READERS, "compare")])
    return await _play(Comparison, [new, old], merged, prepare_comparison, partial(play_comparison, question), progress)


async def _play(
    results: type[R],
    bots: Bots,
    settings: Settings,
    prepare: Callable[[Settings, Pool, OnProgress], Awaitable[ReadyTournament]],
    play: Callable[[ReadyTournament, Pool, OnProgress], Awaitable[Path]],
    progress: bool,
) -> R:
    if settings.dry_run:
        raise InputError("dry_run gives no results, so it is only for the command line.")
    report = TerminalProgress() if progress else ignore
    with as_arena_errors(), _results_folder(settings.out) as folder:
        named = await trio.to_thread.run_sync(_name_bots, bots, folder / "functions")
        async with open_pool(settings.jobs, settings.cluster, report) as pool:
            ready = await prepare(dataclasses.replace(settings, bots=named, out=folder), pool, report)
            await play(ready, pool, report)
        await trio.to_thread.run_sync(save_leaderboard, folder)
        return await trio.to_thread.run_sync(results, folder, settings.out is None)


@contextlib.contextmanager
def _results_folder(out: Path | None) -> Iterator[Path]:
    """After an error, it is kept only if it is the caller's and can be resumed."""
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


def _read(keywords: Mapping[str, Any], readers: Mapping[str, values.Reader], function: str) -> dict[str, Any]:
    if rule := next((key for key in keywords if key in RULE_READERS), None):
        raise InputError(f"{rule} is a rule, so give it as rules={{{rule!r}: ...}}.")
    table = {key: _as_in_toml(value) for key, value in keywords.items() if value is not None}
    return read_config(table, readers, Path(f"{function}()"))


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
