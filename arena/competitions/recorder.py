"""The `Recorder` saves matches and logs as they come in, in a thread, so that the workers are never kept waiting."""

import contextlib
from collections.abc import AsyncIterator, Sequence

import trio

from arena.dominoes.records import Record, Side
from arena.errors import ArenaError
from arena.play.idle_players import SeatLog
from arena.progress import FirstForfeit, FirstStrayOutput, OnProgress, ProgressEvent
from arena.results.logs import HEADING, LogFolder, MatchLog, add_logs
from arena.results.store import Store

_MOST_SEATS = 4
_SAVE_SECONDS = 1.0
_LAST_SAVE_SECONDS = 2.0  # Once play has been stopped, the last save waits this long for a lock.


class Recorder:
    def __init__(self, store: Store, play_id: str, progress: OnProgress) -> None:
        self._store = store
        self._play_id = play_id
        self._progress = progress
        self._names: list[str] = []
        self._records: list[Record] = []
        self._logs: list[SeatLog] = []
        self._unfinished: dict[tuple[int, int], SeatLog] = {}  # Logs wait here for their record, by match and seat.
        self._match_logs: list[MatchLog] = []
        self._log_folder = LogFolder(store.folder, [])
        self._told: set[tuple[int, str]] = set()
        self._one_save = trio.Lock()

    def load_names(self) -> None:
        self._names = [entry.name for entry in self._store.entries()]
        self._log_folder = LogFolder(self._store.folder, self._names)

    def add_match(self, record: Record, sides: Sequence[Side]) -> None:
        self._records.append(record)
        if self._unfinished:
            faults = {fault.seat: fault.kind for fault in record.faults}
            for seat in range(_MOST_SEATS):
                # A benched seat has no process, and its logs would push out those that say why.
                if (log := self._unfinished.pop((record.match, seat), None)) and faults.get(seat) != "benched":
                    self._match_logs.append(MatchLog(log.bot, log.match, seat, log.text, faulted=seat in faults))
        for fault in record.faults:
            bot = sides[fault.seat % len(sides)].bot
            self._tell_once(bot, fault.kind, FirstForfeit(self._names[bot], record.match, fault.kind, fault.detail()))

    def add_log(self, log: SeatLog) -> None:
        if log.play_id == self._play_id:  # A worker may stop another competition's idle bots to make room.
            self._logs.append(log)
            if log.text and log.afterwards:
                self._match_logs.append(MatchLog(log.bot, log.match, log.seat, log.text, afterwards=True))
            elif log.text:
                self._unfinished[log.match, log.seat] = log
            elif self._unfinished and not log.afterwards:
                self._unfinished.pop((log.match, log.seat), None)  # It is from a try whose worker was lost.
            if log.first_stray:
                self._tell_once(log.bot, "stray", FirstStrayOutput(self._names[log.bot], log.first_stray))

    @contextlib.asynccontextmanager
    async def saving(self) -> AsyncIterator[None]:
        """Save every second, and when the block ends."""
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
            await trio.to_thread.run_sync(self._write, self._records[:], self._match_logs[:], self._logs[:])

    def save_now(self) -> None:
        """Save in this thread, as part of any transaction that it holds."""
        self._write(self._records[:], self._match_logs[:], self._logs[:])

    def _write(self, records: list[Record], match_logs: list[MatchLog], logs: list[SeatLog]) -> None:
        if records or match_logs:
            with self._store.database.transaction():
                self._store.matches.add(records)
                add_logs(self._store, match_logs)
            del self._records[: len(records)], self._match_logs[: len(match_logs)]
        del self._logs[: len(logs)]
        folder = self._log_folder
        for log in logs:
            folder.add(log.bot, log.text if log.afterwards else HEADING % (log.match, log.seat) + log.text)
        folder.flush()

    async def _save_often(self) -> None:
        while True:
            await trio.sleep(_SAVE_SECONDS)
            await self.save()

    def _tell_once(self, bot: int, topic: str, event: ProgressEvent) -> None:
        if (bot, topic) not in self._told:
            self._told.add((bot, topic))
            self._progress(event)
