"""Saving matches and logs as they come in, off the loop that feeds the workers."""

import contextlib
from collections.abc import AsyncIterator, Sequence

import trio

from arena.errors import ArenaError
from arena.execution.idle_players import SeatLog
from arena.progress import FirstForfeit, FirstStrayOutput, OnProgress, ProgressEvent
from arena.records.stored import Record, Side
from arena.storage.logs import LogFolder
from arena.storage.store import Store

_SAVE_SECONDS = 1.0
_LAST_SAVE_SECONDS = 2.0  # How long to wait for a lock, once play has been stopped.


class Recorder:
    def __init__(self, store: Store, event: str, report: OnProgress) -> None:
        self._store = store
        self._event = event
        self._report = report
        self._names: list[str] = []
        self._records: list[Record] = []
        self._logs: list[SeatLog] = []
        self._told: set[tuple[int, str]] = set()
        self._one_save = trio.Lock()

    def load_names(self) -> None:
        self._names = [entry.bot.name for entry in self._store.entries()]

    def add_match(self, record: Record, sides: Sequence[Side]) -> None:
        self._records.append(record)
        for fault in record.faults:
            bot = sides[fault.seat % len(sides)].bot
            self._tell_once(bot, fault.kind, FirstForfeit(self._names[bot], record.match, fault.kind, fault.detail()))

    def add_log(self, log: SeatLog) -> None:
        if log.event == self._event:  # A worker may stop another event's idle bots to make room.
            self._logs.append(log)
            if log.first_stray:
                self._tell_once(log.bot, "stray", FirstStrayOutput(self._names[log.bot], log.first_stray))

    @contextlib.asynccontextmanager
    async def saving(self) -> AsyncIterator[None]:
        """Every second, and when the block ends."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._save_often)
                yield
                await self.save()
                nursery.cancel_scope.cancel()
        except BaseException:
            scope = trio.CancelScope(shield=True, deadline=trio.current_time() + _LAST_SAVE_SECONDS)
            with scope, contextlib.suppress(ArenaError, OSError):  # What stopped play matters more.
                await self.save()
            raise

    async def save(self) -> None:
        async with self._one_save:
            await trio.to_thread.run_sync(self._write, self._records[:], self._logs[:])

    def _write(self, records: list[Record], logs: list[SeatLog]) -> None:
        if records:
            self._store.matches.add(records)
            del self._records[: len(records)]
        del self._logs[: len(logs)]
        folder = LogFolder(self._store.folder, self._names)
        for log in logs:
            folder.add(log.bot, log.text if log.afterwards else b"=== match %d, seat %d ===\n%b" % log[2:5])
        folder.flush()

    async def _save_often(self) -> None:
        while True:
            await trio.sleep(_SAVE_SECONDS)
            await self.save()

    def _tell_once(self, bot: int, topic: str, event: ProgressEvent) -> None:
        if (bot, topic) not in self._told:
            self._told.add((bot, topic))
            self._report(event)
