"""A tournament of two bots that stops once it is clear whether the first is stronger."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from arena.ratings.judge import Finding, Judge
from arena.record import Record
from arena.results.store import Store, claim
from arena.schedule.round import Round
from arena.system import host
from arena.tournament.dispatch import Lane
from arena.tournament.pool import Pool
from arena.tournament.runner import Observer, Runner

_SHORTEST_LANE, _LONGEST_LANE = 16, 250


@dataclass(frozen=True)
class Comparison:
    """Its `play` takes the place of a tournament's."""

    jobs: int | None
    show_llr: Callable[[float], None]

    async def play(self, store: Store, plan: Round, pool: Pool, observer: Observer) -> None:
        hearing = _Hearing(store, plan)
        lanes = growing_lanes(plan.deals, self.jobs or len(host.usable_cores()))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(Runner(store, plan, observer, lanes, hearing.receive).run, pool)
            while not hearing.judge.finding:
                # A deal at a time, so that a backlog holds up neither the workers nor Ctrl-C.
                await (trio.lowlevel.checkpoint() if hearing.hear_next() else hearing.wait())
                self.show_llr(hearing.judge.llr)
            nursery.cancel_scope.cancel()
        hearing.close()


def growing_lanes(deals: int, jobs: int) -> Iterator[Lane]:
    """Both rotations of ever more deals. Short lanes restart the bots often, and long ones run past the verdict."""
    start = 0
    while start < deals:
        size = min(max(start // (2 * jobs), _SHORTEST_LANE), _LONGEST_LANE)
        for rotation in (0, 1):
            yield Lane(0, rotation, range(start, min(start + size, deals)))
        start += size


def load_finding(folder: Path) -> Finding:
    """For a comparison with no match left to play."""
    with Store.open(folder, writing=True) as store, claim(folder):
        if store.about("finding") is None:  # It was stopped between its last match and its verdict.
            hearing = _Hearing(store, store.rounds()[0])
            while not hearing.judge.finding and hearing.hear_next():
                pass
            hearing.close()
        return Finding(**store.about("finding"))


class _Hearing:
    """Gives the judge whole deals in order, whatever order their matches end in."""

    def __init__(self, store: Store, plan: Round) -> None:
        self._store = store
        self._plan = plan
        self._waiting: dict[int, Record] = {}
        self._news = trio.Event()
        self.judge = Judge(store.rules, store.about("elo0"), store.about("elo1"), plan.deals)
        self.receive(store.records())

    def receive(self, records: Iterable[Record]) -> None:
        self._waiting.update((record.match, record) for record in records)
        self._news.set()

    async def wait(self) -> None:
        self._news = trio.Event()
        await self._news.wait()

    def hear_next(self) -> bool:
        """Whether the next deal was ready."""
        index = self.judge.deals
        matches = [self._plan.match_number(0, index, rotation) for rotation in (0, 1)]
        if ready := all(match in self._waiting for match in matches):
            self.judge.hear(self._plan.deal(0, index), *map(self._waiting.pop, matches))
        return ready

    def close(self) -> None:
        """Leave a finished tournament of just the deals that were heard."""
        assert self.judge.finding
        self._store.cut_short(replace(self._plan, deals=self.judge.deals), {"finding": self.judge.finding})
