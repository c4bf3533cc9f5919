"""The `Dispatcher` cuts a round into batches of matches, and hands them to workers as they come free.

A batch comes from a range of deals at one table and one rotation. A worker keeps to its own range if it can, since its
bots are already running. When no range is left to open, a long one is split. Nothing here does I/O.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from arena.dominoes.records import Side
from arena.play.jobs import Batch, ScheduledMatch
from arena.results.benching import BenchingRule
from arena.results.rounds import Round

_PAGE = 1024

_LARGEST_BATCH = 2000
_STRETCH = 1.5  # A batch grows this much to finish its range, since each costs about as much as a quick match.
_MOST_LEFT = 4  # So many ranges may be left for each busy worker. Until they are played, no deal of theirs is whole.
_WORTH_SPLITTING = 0.5  # Fewer seconds of play than this aren't worth starting new bots for.
_FEWEST_IN_ORDER, _MOST_IN_ORDER = 16, 250  # These bound the deals in a range, when early deals must be played first.


@dataclass(eq=False)
class _DealRange:
    table: int
    rotation: int
    deals: range  # These indexes at the table are still to be handed out.
    batch_size: int = 1
    pace: float | None = None  # A match takes this many seconds.
    last_worker: object = None


class Dispatcher:
    def __init__(self, round: Round, in_order_for: int | None = None) -> None:
        """Begin the round. If `in_order_for` gives a number of workers, early deals are played first."""
        self.round = round
        self.played = MatchSet()
        self._benching = BenchingRule(round)
        self._unopened = _ranges_in_order(round, in_order_for) if in_order_for else _whole_ranges(round)
        self._waiting: list[_DealRange] = []  # These ranges are open, and have no worker at them.
        self._playing: dict[object, _DealRange] = {}
        self._met: set[tuple[object, int]] = set()  # Each is a worker and a table at which it has played.

    def add_result(self, match: int, sides: Sequence[Side]) -> bool:
        """Count a finished match, and return whether it is new."""
        if new := self.played.add(match):
            self._benching.add_result(match, [side.bot for side in sides if side.fault])
        return new

    def take(self, worker: object) -> Batch | None:
        """Return the worker's next batch, or None if nothing can start until other batches are in."""
        while part := self._range_for(worker):
            if batch := self._cut_batch(part):
                self._waiting.remove(part)
                self._playing[worker] = part
                self._met.add((worker, part.table))
                return batch
        return None

    def finished(self, worker: object, batch: Batch, seconds: float, target: float) -> None:
        """Size the next batch to last about `target` seconds."""
        part = self._playing.pop(worker)
        part.pace, part.last_worker = seconds / len(batch.matches), worker
        part.batch_size = max(1, min(int(target / max(part.pace, 1e-6)), part.batch_size * 8, _LARGEST_BATCH))
        self._waiting.insert(0, part)

    def lost(self, worker: object, batch: Batch) -> int:
        """Put a lost worker's batch back, and return the number of the match that was under way."""
        part = self._playing.pop(worker)
        first, last = (self.round.locate(batch.matches[end].number)[1] for end in (0, -1))
        self._waiting[:0] = [_DealRange(part.table, part.rotation, range(first, last + 1)), part]
        return next((match.number for match in batch.matches if match.number not in self.played), -1)

    def _range_for(self, worker: object) -> _DealRange | None:
        self._waiting = [part for part in self._waiting if part.deals and part.table not in self.round.skipped]
        own_first = sorted(self._waiting, key=lambda part: part.last_worker is not worker)
        for part in filter(self._can_start, chain(own_first, iter(self._open_range, None))):
            # A deal's other rotation needs other processes, so that is left to a busy worker, unless too many wait.
            if part.last_worker is worker or (worker, part.table) not in self._met:
                return part
            if len(self._waiting) > _MOST_LEFT * len(self._playing):
                break
        return next(filter(self._can_start, self._waiting), None) or self._split_range()

    def _open_range(self) -> _DealRange | None:
        for part in self._unopened:
            self._waiting.append(part)
            if self._can_start(part):
                return part
        return None

    def _split_range(self) -> _DealRange | None:
        def seconds_left(part: _DealRange) -> float:
            return len(part.deals) * (_WORTH_SPLITTING if part.pace is None else part.pace)

        for part in sorted(self._playing.values(), key=seconds_left, reverse=True):
            if part.deals and seconds_left(part) >= _WORTH_SPLITTING and self._can_start(part):
                middle = len(part.deals) // 2 if self._benching.benched(part.table) is not None else 0
                part.deals, far = part.deals[:middle], part.deals[middle:]
                self._waiting.append(_DealRange(part.table, part.rotation, far, pace=part.pace))
                return self._waiting[-1]
        return None

    def _can_start(self, part: _DealRange) -> bool:
        benching = self._benching
        if part.table in self.round.skipped:
            return False
        return benching.is_trial(part.deals[0], part.rotation) or benching.benched(part.table) is not None

    def _cut_batch(self, part: _DealRange) -> Batch | None:
        round, table, rotation = self.round, part.table, part.rotation
        benched = self._benching.benched(table)
        size = len(part.deals) if len(part.deals) <= _STRETCH * part.batch_size else part.batch_size
        matches = []
        for index in part.deals:
            part.deals = part.deals[1:]
            if (number := round.match_number(table, index, rotation)) not in self.played:
                matches.append(
                    ScheduledMatch(number, round.deal(table, index).key, round.seating(table, index, rotation))
                )
            if len(matches) == size or benched is None:
                break
        return Batch(matches, benched or frozenset()) if matches else None


class MatchSet:
    """This set of match numbers stays small for millions of them."""

    def __init__(self) -> None:
        self._pages: dict[int, bytearray] = {}
        self._count = 0

    def add(self, match: int) -> bool:
        """Add the match, and return whether it is new."""
        if match in self:
            return False
        page, place = divmod(match, _PAGE)
        if page not in self._pages:
            self._pages[page] = bytearray(_PAGE)
        self._pages[page][place] = 1
        self._count += 1
        return True

    def __contains__(self, match: object) -> bool:
        assert isinstance(match, int)
        page = self._pages.get(match // _PAGE)
        return page is not None and page[match % _PAGE] == 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        for page, marks in self._pages.items():
            yield from (page * _PAGE + place for place, mark in enumerate(marks) if mark)


def _whole_ranges(round: Round) -> Iterator[_DealRange]:
    for table in range(len(round.tables)):
        for rotation in range(round.sides):
            yield _DealRange(table, rotation, range(round.deals))


def _ranges_in_order(round: Round, workers: int) -> Iterator[_DealRange]:
    """Yield ever longer ranges. Short ones mean many small batches, and long ones run past a verdict."""
    start = 0
    while start < round.deals:
        size = min(max(start // (2 * workers), _FEWEST_IN_ORDER), _MOST_IN_ORDER)
        for table in range(len(round.tables)):
            for rotation in range(round.sides):
                yield _DealRange(table, rotation, range(start, min(start + size, round.deals)))
        start += size
