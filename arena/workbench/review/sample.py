"""Which of a bot's matches are reviewed, and how they are shared among the coach's processes."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from arena.errors import InputError
from arena.records.exported import ExportedMatch
from arena.storage.entries import current_entries
from arena.storage.results import FolderSource, ResultsSource
from arena.workbench.review.coach import ReviewedSeat

T = TypeVar("T")
_SEATS_FOR_A_PROCESS = 10


def sample_matches(results: ResultsSource, bot: str, most: int) -> list[ExportedMatch]:
    """Spread evenly over those of its latest version, so that every opponent is met."""
    results.require_bot(bot)
    if isinstance(results, FolderSource):  # It can find them without reading them.
        numbers = results.store.matches.numbers([current_entries(results.store.entries())[bot]])
        matches = list(map(results.match, _spread(numbers, most)))
    else:
        versions = {match.match: _version(match, bot) for match in results.matches_of(bot)}
        latest = next(reversed(versions.values()), None)
        chosen = set(_spread([number for number, version in versions.items() if version == latest], most))
        matches = list(islice((match for match in results.matches_of(bot) if match.match in chosen), len(chosen)))
    if not matches:
        raise InputError(f"{bot} has played no match yet in {results.path}.")
    if len({match.rules for match in matches}) > 1:
        raise InputError(f"{results.path} mixes matches of different rules. Review each tournament apart.")
    return matches


def batches(matches: Iterable[ExportedMatch], bot: str) -> list[list[ReviewedSeat]]:
    """No batch holds a deal twice: a coach that had sat in another seat would know its tiles."""
    met: Counter[object] = Counter()
    groups: dict[int, list[ReviewedSeat]] = {}
    for match in matches:
        for seat in (seat for seat, name in enumerate(match.bots) if name == bot and match.hands):
            met[deal := tuple(map(tuple, match.hands[0].dealt))] += 1
            groups.setdefault(met[deal], []).append(ReviewedSeat(match, seat))
    size = _SEATS_FOR_A_PROCESS
    return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]


def _version(match: ExportedMatch, bot: str) -> int | None:
    return dict(zip(match.bots, match.versions or (), strict=False)).get(bot)


def _spread(items: list[T], most: int) -> list[T]:
    return items if len(items) <= most else [items[place * len(items) // most] for place in range(most)]
