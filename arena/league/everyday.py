"""A server's ladder plays everyday rounds, of a few seconds each, until the ranking is settled.

Each worker plays a round of its own, so none waits for another's slow table. A round stops after any whole deal, and
only then is it numbered and stored, with its matches, in one transaction. So the ladder's stored rounds are always
whole, whatever kills the server or breaks a bot. sharing.py says whose turn it is.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import trio

from arena.competitions.adaptive import everyday_tables
from arena.competitions.field import Field
from arena.competitions.recorder import Recorder
from arena.competitions.runner import RunningBots
from arena.dominoes.match import new_seed
from arena.dominoes.records import Record, unpack_sides
from arena.errors import ungrouped_errors
from arena.league.folder import League
from arena.league.ladder import Ladder
from arena.league.readiness import ready_versions, record_builds
from arena.league.sharing import TimeShares
from arena.play.idle_players import SeatLog
from arena.play.jobs import Batch, ScheduledMatch
from arena.play.launch import Conditions
from arena.play.pool import Pool, Retries, WorkerLost
from arena.programs.versions import Bot
from arena.progress import BotSkipped, MatchesPlayed, OnProgress, ignore
from arena.results.rounds import Round, Table
from arena.results.snapshot import Snapshot
from arena.results.store import Entry
from arena.results.totals import TableTotals

_ROUND_SECONDS = 4.0
_MOST_DEALS = 256  # A round has no more than this many.
_DEALS_SENT = 64  # A job is sent this many, and plays those that it has time for.
_LOOK_SECONDS = 1.0
_RECHECK_SECONDS = 60.0  # A bot's files are checked this often, and a broken one is launched again.
_LONGEST_RECHECK_SECONDS = 600.0
_DEALS_TO_RATE = 4  # A bot that must be rated gets this many in a round.


@dataclass
class _Played:
    """This is a round in play. Its matches are numbered from 0 until it is stored."""

    round: Round
    records: list[Record] = field(default_factory=list)
    logs: list[SeatLog] = field(default_factory=list)

    @property
    def deals(self) -> int:
        return len(self.records) // self.round.sides

    def bots_at(self, table: int) -> list[int]:
        return [self.round.field[place] for place in self.round.tables[table]]

    def receive(self, update: Record | SeatLog) -> None:
        if isinstance(update, Record):
            self.records.append(update)
        elif not update.afterwards:  # What a bot writes as it exits belongs to a match that has another number by now.
            self.logs.append(update)


class EverydayPlay:
    def __init__(self, pool: Pool, progress: OnProgress) -> None:
        self._pool = pool
        self._progress = progress
        self._running = RunningBots()
        self._shares = TimeShares()
        self._conditions: Conditions | None = None
        self._ready: dict[int, Bot] = {}
        self._check_due: dict[int, float] = {}
        self._settled_among: object = None

    async def play(self, league: League, must_have: Mapping[int, int] | None = None) -> bool:
        """Play until the ranking is settled, and return whether anything was played. The caller holds the lock.

        With `must_have`, play only those bots, until each has that many matches among them or is found broken.
        """
        if await trio.to_thread.run_sync(league.store.is_unfinished):
            await Ladder(league.settings, self._pool, self._progress, league.folder, league).resume()
            return True
        if self._conditions != league.conditions():
            self._conditions, self._ready, self._check_due = league.conditions(), {}, {}
        checking: set[int] = set()
        rounds_under_way, has_played, changed = 0, False, trio.Event()

        async def check(bot: int, entry: Entry) -> None:
            await self._check(league, {bot: entry}, list(self._ready.values()))
            checking.remove(bot)
            changed.set()

        async def play_round(round: Round, bots: Collection[int]) -> None:
            nonlocal rounds_under_way
            try:
                await self._play_round(league, _Played(round))
            finally:
                self._shares.end(bots)
            rounds_under_way -= 1
            changed.set()

        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                while True:
                    changed, was_busy = trio.Event(), bool(rounds_under_way or checking)
                    current = await trio.to_thread.run_sync(league.current)
                    for bot, entry in current.items():
                        if bot not in checking and self._check_due.get(bot, -math.inf) < trio.current_time():
                            checking.add(bot)
                            nursery.start_soon(check, bot, entry)
                    self._ready = {bot: ready for bot, ready in self._ready.items() if bot in current}
                    self._check_due = {bot: due for bot, due in self._check_due.items() if bot in current}
                    has_room = rounds_under_way < max(1, self._pool.size)
                    if has_room and (round := await self._choose(league, current, must_have)):
                        self._shares.begin(bots := {round.field[place] for table in round.tables for place in table})
                        rounds_under_way, has_played = rounds_under_way + 1, True
                        nursery.start_soon(play_round, round, bots)
                    elif was_busy or checking:
                        with trio.move_on_after(_LOOK_SECONDS):
                            await changed.wait()
                    else:
                        return has_played

    async def stop_bots(self) -> None:
        await self._running.stop()

    async def _check(self, league: League, entries: Mapping[int, Entry], started: Collection[Bot]) -> None:
        """See that the bots start. One that doesn't sits out until it is next checked."""
        began = trio.current_time()
        ready, broken = await ready_versions(league, entries, league.conditions(), self._pool, self._progress, started)
        for bot, reason in broken.items():
            if self._ready.pop(bot, None) or bot not in self._check_due:
                self._progress(BotSkipped(reason))
        self._ready |= ready.bots
        # A bot that hangs as it starts is tried seldom, so that it takes little of anyone's time.
        pause = min(_RECHECK_SECONDS * max(1.0, trio.current_time() - began), _LONGEST_RECHECK_SECONDS)
        self._check_due |= dict.fromkeys(entries, trio.current_time() + pause)

    async def _choose(
        self, league: League, current: Mapping[int, Entry], must_have: Mapping[int, int] | None
    ) -> Round | None:
        settings, shares, bots = league.settings, self._shares, tuple(sorted(current))
        shares.update({bot: entry.name for bot, entry in current.items()}, self._pool.size, trio.current_time())
        so_far, taking_part = (
            await trio.to_thread.run_sync(league.store.snapshot),
            current.keys() & (must_have or current),
        )
        totals = await trio.to_thread.run_sync(_totals_among, so_far, taking_part, bots)
        matches, ms = totals.by_bot(len(bots), totals.matches[:, None]), totals.by_bot(len(bots), totals.total_ms)
        for place in np.flatnonzero(matches):
            shares.expect(bots[place], ms[place] / matches[place] / 1000)
        choices = shares.choices(self._ready.keys() & taking_part, totals.sides)

        def choose_tables() -> list[Table]:
            among, dice = (bots, choices, settings, len(so_far.rounds), so_far.entries), np.random.default_rng()
            if must_have is not None:
                free = [place for place, bot in enumerate(bots) if choices and bot in choices[-1]]
                short = [place for place in free if matches[place] < must_have.get(bots[place], 0)]
                return _tables_for(short, free, totals.sides, dice)
            top = settings.top if settings.pairing == "adaptive" else None
            for present in choices if among != self._settled_among else ():
                if tables := everyday_tables(totals, np.isin(bots, list(present)), top, _MOST_DEALS, dice):
                    return tables
            self._settled_among = among
            return []

        if not (tables := await trio.to_thread.run_sync(choose_tables)):
            return None
        count = shares.fitting([[bots[place] for place in table] for table in tables], _ROUND_SECONDS)
        sandboxed = league.sandbox() is not None
        return Round(new_seed(), bots, tuple(tables[:count]), 1, settings.limits, sandbox=sandboxed, pairing="everyday")

    async def _play_round(self, league: League, played: _Played) -> None:
        retries, seconds = Retries(self._progress), 0.0
        while seconds < _ROUND_SECONDS and (tables := self._next_tables(played)):
            worker = await self._pool.acquire()
            before, logs_before, began = len(played.records), len(played.logs), trio.current_time()
            try:
                if not (tables := self._next_tables(played)):  # A bot may have left during the wait.
                    break
                ready = Field(dict(self._ready), league.conditions())
                batch = _batch_of(played.round, tables)
                unrecorded = await self._running.play(
                    worker, batch, ready, ready.bots, played.receive, worker.batch_seconds
                )
            except WorkerLost as lost:
                del played.records[before:], played.logs[logs_before:]
                await retries.count(before, lost)
                continue
            finally:
                self._pool.release(worker)
            seconds += trio.current_time() - began
            self._charge(played.records[before:], unrecorded)
            self._progress(MatchesPlayed(len(played.records), None))
            if any(fault.kind == "start" for record in played.records[before:] for fault in record.faults):
                break
        # A bot that has stopped starting sits out, and doesn't forfeit. Its toolchain may have gone.
        if unstarted := _failed_to_start(played.records):
            entries = await trio.to_thread.run_sync(league.store.entries)
            await self._check(league, {bot: entries[bot] for bot in unstarted}, ())
        await trio.to_thread.run_sync(self._store, league, played, set(self._ready))

    def _next_tables(self, played: _Played) -> range:
        """Return the round's next tables, up to the first whose bots can't all play."""
        tables = range(played.deals, min(played.deals + _DEALS_SENT, len(played.round.tables)))
        return range(tables.start, _first_without(self._ready, played, tables))

    def _charge(self, records: Sequence[Record], unrecorded_ms: Counter[int]) -> None:
        sides = [side for record in records for side in unpack_sides(record.sides)]
        for bot, matches in Counter(side.bot for side in sides).items():
            ms = unrecorded_ms[bot] + sum(side.total_ms for side in sides if side.bot == bot)
            self._shares.charge(bot, ms / 1000, matches)

    def _store(self, league: League, played: _Played, ready: set[int]) -> None:
        """Store the round's deals as the ladder's next round, up to the first that has a bot which has since left."""
        store = league.store
        with store.database.transaction():
            bots, rounds = sorted(league.current()), store.rounds()
            if store.info().rules != league.settings.rules:  # They were changed while it was played.
                return
            if not (deals := _first_without(ready.intersection(bots), played, range(played.deals))):
                return
            places = {bot: place for place, bot in enumerate(bots)}
            tables = tuple(tuple(places[bot] for bot in played.bots_at(table)) for table in range(deals))
            numbered = replace(played.round, number=len(rounds) + 1, first_deal=store.next_deal(), afresh=not rounds)
            matches = store.begin_round(replace(numbered, field=tuple(bots), tables=tables)).matches
            recorder = Recorder(store, self._running.play_id, ignore)
            recorder.load_names()
            for log in played.logs:
                if log.match < len(matches):
                    recorder.add_log(log._replace(match=matches[log.match]))
            for record in played.records[: len(matches)]:
                recorder.add_match(record._replace(match=matches[record.match]), unpack_sides(record.sides))
            recorder.save_now()
            record_builds(store, self._pool)


def _totals_among(so_far: Snapshot, taking_part: Collection[int], field: Sequence[int]) -> TableTotals:
    return so_far.totals.where(np.asarray(np.isin(so_far.totals.bots, list(taking_part)).all(axis=1))).among(field)


def _batch_of(round: Round, tables: range) -> Batch:
    matches = [
        ScheduledMatch(
            round.match_number(table, 0, rotation), round.deal(table, 0).key, round.seating(table, 0, rotation)
        )
        for table in tables
        for rotation in range(round.sides)
    ]
    return Batch(matches, frozenset())


def _first_without(bots: Collection[int], played: _Played, tables: range) -> int:
    """Return the first of the tables that has a bot which isn't among these, or else the range's end."""
    return next((table for table in tables if not all(bot in bots for bot in played.bots_at(table))), tables.stop)


def _failed_to_start(records: Sequence[Record]) -> set[int]:
    faults = ((unpack_sides(record.sides), fault) for record in records for fault in record.faults)
    return {sides[fault.seat % len(sides)].bot for sides, fault in faults if fault.kind == "start"}


def _tables_for(short: Sequence[int], free: Sequence[int], sides: int, dice: np.random.Generator) -> list[Table]:
    """Seat each place that is short of matches with others, drawn at random."""
    return [
        tuple(
            sorted(
                [place, *dice.choice([other for other in free if other != place], sides - 1, replace=False).tolist()]
            )
        )
        for _ in range(_DEALS_TO_RATE)
        for place in short
    ]
