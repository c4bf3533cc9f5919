"""Keeps the workers busy, and stores what they send back."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Protocol

import trio

from arena.errors import ArenaError
from arena.record import Record
from arena.results.logs import LogFolder
from arena.results.store import Store
from arena.schedule.round import Round
from arena.text import quote
from arena.tournament.benching import Bench
from arena.tournament.dispatch import Dispatcher, Lane, whole_lanes
from arena.tournament.jobs import Audition, Block, Report
from arena.tournament.pool import Pool, Slot, WorkerLost

_SAVE_SECONDS = 1.0
_TRIES = 3


class Observer(Protocol):
    def warn(self, message: str) -> None: ...
    def counting(self, done: int, total: int) -> AbstractContextManager[None]: ...
    def advance(self, matches: int) -> None: ...


async def audition(pool: Pool, bots: Iterable[int], observer: Observer) -> dict[int, str]:
    """Launch each bot once. Returns what is wrong with those that didn't say ready."""
    waiting = list(bots)[::-1]
    broken: dict[int, str] = {}
    setbacks = _Setbacks(observer)

    def receive(report: Report) -> None:
        broken.update(report.broken)
        for notice in report.notices:
            observer.warn(notice)

    async def feed(slot: Slot) -> None:
        while waiting and slot.alive:
            job = Audition(waiting.pop())
            try:
                await slot.do(job, receive)
            except WorkerLost as lost:
                waiting.append(job.bot)
                await setbacks.note(job, lost)

    while waiting:
        await pool.serve(feed)
    return dict(sorted(broken.items()))


class Runner:
    """Plays whatever a round still lacks. `on_records` sees each batch of new matches."""

    def __init__(
        self,
        store: Store,
        plan: Round,
        observer: Observer,
        lanes: Iterable[Lane] | None = None,
        on_records: Callable[[list[Record]], None] | None = None,
    ) -> None:
        self._store = store
        self._plan = plan
        self._observer = observer
        self._on_records = on_records
        self._names = [entry.bot.name for entry in store.entries()]
        self._logs = LogFolder(store.folder, self._names)
        self._played = store.played(plan.matches)
        self._bench = Bench(plan)
        faulted = store.faulted_bots(plan.matches)
        for match in self._played:
            self._bench.observe(match, faulted.get(match, ()))
        self._dispatcher = Dispatcher(plan, lanes or whole_lanes(plan), self._played, self._bench)
        self._setbacks = _Setbacks(observer)
        self._unsaved: list[Record] = []
        self._warned: set[tuple[int, str]] = set()
        self._news = trio.Event()

    async def run(self, pool: Pool) -> None:
        """Closes the pool. What has finished is saved, however this ends."""
        gently = False
        try:
            with self._observer.counting(len(self._played), len(self._plan.matches)):
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._save_often)
                    await pool.serve(self._feed)
                    gently = True
                    nursery.cancel_scope.cancel()
        finally:
            try:
                self._save()
            finally:
                await pool.close(self._receive, gently)
            self._save()

    async def _feed(self, slot: Slot) -> None:
        while len(self._played) < len(self._plan.matches) and slot.alive:
            if block := self._dispatcher.take(slot):
                await self._play(slot, block)
                self._announce()
            else:
                await self._news.wait()
        self._dispatcher.release(slot)
        self._announce()

    def _announce(self) -> None:
        """Wake the slots that had nothing to do."""
        self._news.set()
        self._news = trio.Event()

    async def _play(self, slot: Slot, block: Block) -> None:
        started = trio.current_time()
        try:
            await slot.do(block, self._receive)
        except WorkerLost as lost:
            self._dispatcher.lost(slot, block)
            unplayed = (pairing.match for pairing in block.pairings if pairing.match not in self._played)
            await self._setbacks.note(next(unplayed, block.pairings[0].match), lost)
        else:
            self._dispatcher.finished(slot, block, trio.current_time() - started, slot.block_seconds)

    def _receive(self, report: Report) -> None:
        records = [record for record in report.records if self._played.add(record.match)]
        self._unsaved += records
        for record in records:
            self._note_faults(record)
        for bot, text in report.logs.items():
            self._logs.add(bot, text)
        for bot, line in report.strays.items():
            advice = f"Its log has the rest; debug text belongs on standard error. It began {quote(line)}."
            self._warn_once(bot, "stray", f"wrote stray text to standard output. {advice}")
        for notice in report.notices:
            self._observer.warn(notice)
        self._observer.advance(len(records))
        if records and self._on_records:
            self._on_records(records)

    def _note_faults(self, record: Record) -> None:
        faulted = []
        for fault in record.faults:
            faulted.append(self._plan.seating(*self._plan.locate(record.match))[fault.seat % self._plan.sides])
            self._warn_once(faulted[-1], fault.kind, f"forfeits match {record.match} ({fault.kind}). {fault.detail()}")
        self._bench.observe(record.match, faulted)

    def _warn_once(self, bot: int, topic: str, message: str) -> None:
        if (bot, topic) not in self._warned:
            self._warned.add((bot, topic))
            self._observer.warn(f"{self._names[bot]} {message}")

    async def _save_often(self) -> None:
        while True:
            await trio.sleep(_SAVE_SECONDS)
            self._save()

    def _save(self) -> None:
        self._store.add_matches(self._unsaved)
        self._unsaved = []
        self._logs.flush()


class _Setbacks:
    """Work that a lost worker dropped is tried again, but not for ever."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._counts: dict[object, int] = {}

    async def note(self, work: object, lost: WorkerLost) -> None:
        self._counts[work] = self._counts.get(work, 0) + 1
        cause = str(lost).rstrip(".")
        if self._counts[work] >= _TRIES:
            raise ArenaError(f"{cause}. That is {_TRIES} times on the same work, and no bot is blamed.")
        self._observer.warn(f"{cause}. Trying again.")
        await trio.sleep(0.2 * self._counts[work])
