"""The `Runner` plays a pairing's rounds on a pool's workers, and stores what comes back.

The functions at the end keep a series' terms in the store, so that an interrupted series can be resumed.
"""

import contextlib
import math
import secrets
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

import trio

from arena.competitions.dispatch import Dispatcher
from arena.competitions.field import Field
from arena.competitions.pairing import Calculation, Pairing, Terms
from arena.competitions.recorder import Recorder
from arena.dominoes.records import Record, unpack_sides
from arena.errors import ungrouped_errors
from arena.play.idle_players import SeatLog
from arena.play.jobs import Batch, Call, PlayMatches, StopPlayers
from arena.play.pool import Pool, Receive, Retries, Worker, WorkerLost
from arena.programs.versions import Bot
from arena.progress import OnProgress, PlayEnded, RoundStarted, ignore
from arena.results.rounds import Round
from arena.results.store import Store, has_versions

_WITHDRAWAL_SECONDS = 1.0  # The store is asked this often whether a bot has been withdrawn.
_CLOCK_SECONDS = 5.0  # The time that a budget has used is saved this often.


class RunningBots:
    """These are the bots that one competition keeps paused in the workers, between its batches."""

    def __init__(self) -> None:
        self.play_id = secrets.token_hex(8)
        self._idle: dict[Worker, dict[int, Bot]] = {}  # These are the bots that each worker may have, by id.

    async def play(
        self,
        worker: Worker,
        batch: Batch,
        field: Field,
        staying: Collection[int],
        receive: Receive,
        most_seconds: float = math.inf,
    ) -> Counter[int]:
        """Play a batch as `PlayMatches` does. The worker first stops any of its bots that isn't `staying`."""
        idle = self._idle.pop(worker, {})  # Unless the job ends well, its bots are dead.
        retired = tuple(idle.pop(bot).name for bot in idle.keys() - set(staying))
        seated = {bot: field.bots[bot] for match in batch.matches for bot in match.bots}
        job = PlayMatches(field.conditions, seated, self.play_id, batch, retired, most_seconds)
        unrecorded = await worker.do(job, receive)
        self._idle[worker] = idle | seated
        return unrecorded

    async def stop(self, receive: Receive = ignore) -> None:
        """Give the bots their moment to exit. `receive` gets the last of their logs."""

        async def stop_in(worker: Worker) -> None:
            with contextlib.suppress(WorkerLost):  # Then they have stopped.
                await worker.do(StopPlayers(self.play_id), receive)

        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                while self._idle:
                    nursery.start_soon(stop_in, self._idle.popitem()[0])


class Runner:
    """A runner keeps every worker busy with the batches of each round. The caller holds the lock for play."""

    def __init__(self, store: Store, pool: Pool, progress: OnProgress) -> None:
        self._store = store
        self._pool = pool
        self._progress = progress
        self._bots = RunningBots()
        self._recorder = Recorder(store, self._bots.play_id, progress)
        self._retries = Retries(progress)
        self._withdrawals_due = 0.0

    async def play(self, pairing: Pairing, first: Round, field: Field, begin: Callable[[Round], Round]) -> None:
        """Play the stored round `first`, and then whatever the pairing chooses, which `begin` stores.

        What has finished is saved, however this ends. The bots stay paused in their workers until `stop_bots`.
        """
        started = time.monotonic()
        pairing.clock = lambda: pairing.terms.seconds_played + time.monotonic() - started

        def next_round() -> Round | None:
            chosen = pairing.next_round(self._store.snapshot())
            return begin(chosen) if chosen else None

        try:
            with ungrouped_errors():
                async with self._recorder.saving(), trio.open_nursery() as nursery:
                    nursery.start_soon(self._save_clock_often, pairing)
                    round: Round | None = first
                    while round:
                        await self._play_round(round, pairing, field)
                        await self._recorder.save()
                        round = await trio.to_thread.run_sync(next_round)
                    nursery.cancel_scope.cancel()
        finally:
            self._progress(PlayEnded())

    async def stop_bots(self) -> None:
        """Give the idle bots their moment to exit, and save the last of their logs."""
        await self._bots.stop(self._recorder.add_log)
        await self._recorder.save()

    async def _save_clock_often(self, pairing: Pairing) -> None:
        while pairing.terms.most_seconds is not None:
            await trio.sleep(_CLOCK_SECONDS)
            await trio.to_thread.run_sync(
                put_terms, self._store, replace(pairing.terms, seconds_played=pairing.clock())
            )

    async def _play_round(self, round: Round, pairing: Pairing, field: Field) -> None:
        dispatcher = Dispatcher(round, in_order_for=max(1, self._pool.size) if pairing.needs_deals_in_order else None)
        has_others = await trio.to_thread.run_sync(self._load_round, dispatcher) or pairing.is_series
        if not dispatcher.played:
            number = round.number if has_others else None
            self._progress(RoundStarted(number, round.describe_size(), round.seed_hash, round.commitment))
        await self._skip_withdrawn(dispatcher)
        self._progress(pairing.progress(dispatcher.round, len(dispatcher.played)))
        under_way, work_ended = 0, trio.Event()

        async def do(work: Callable[[], Awaitable[None]]) -> None:
            nonlocal under_way
            await work()
            under_way -= 1
            work_ended.set()

        async with trio.open_nursery() as nursery:
            while True:
                if trio.current_time() > self._withdrawals_due:
                    await self._skip_withdrawn(dispatcher)
                worker = await self._pool.acquire()
                # After a verdict, the batches under way are played out, since cancelling them would kill their bots.
                if not pairing.decided and (calculation := pairing.next_calculation()):
                    under_way += 1
                    nursery.start_soon(do, partial(self._calculate, worker, calculation))
                elif not pairing.decided and (batch := dispatcher.take(worker)):
                    under_way += 1
                    nursery.start_soon(do, partial(self._play_batch, worker, batch, dispatcher, pairing, field))
                else:
                    self._pool.release(worker)
                    if not under_way:
                        return
                    work_ended = trio.Event()
                    await work_ended.wait()

    def _load_round(self, dispatcher: Dispatcher) -> bool:
        """Tell the dispatcher what is already stored. Return whether the round is one of many, and so has a number."""
        round = dispatcher.round
        self._recorder.load_names()
        for match, sides in self._store.matches.outcomes(round.sides, round.matches).by_match():
            dispatcher.add_result(match, sides)
        return round.number > 1 or has_versions(self._store.entries())

    async def _skip_withdrawn(self, dispatcher: Dispatcher) -> None:
        self._withdrawals_due = trio.current_time() + _WITHDRAWAL_SECONDS
        round, withdrawn = dispatcher.round, await trio.to_thread.run_sync(self._store.withdrawn_bots)
        if leaving := withdrawn.intersection(round.field).difference(round.withdrawn):
            dispatcher.round = replace(round, withdrawn=(*round.withdrawn, *sorted(leaving)))
            await trio.to_thread.run_sync(self._store.change_round, dispatcher.round)

    async def _calculate(self, worker: Worker, calculation: Calculation[Any]) -> None:
        calculation.on_result(await self._pool.run(Call(calculation.compute), acquired=worker))

    async def _play_batch(
        self, worker: Worker, batch: Batch, dispatcher: Dispatcher, pairing: Pairing, field: Field
    ) -> None:
        def receive(update: Record | SeatLog) -> None:
            if isinstance(update, SeatLog):
                self._recorder.add_log(update)
            elif dispatcher.add_result(update.match, sides := unpack_sides(update.sides)):
                self._recorder.add_match(update, sides)
                pairing.add_matches([update])
                self._progress(pairing.progress(dispatcher.round, len(dispatcher.played)))

        started = trio.current_time()
        try:
            await self._bots.play(worker, batch, field, dispatcher.round.field, receive)
        except WorkerLost as lost:
            await self._retries.count(dispatcher.lost(worker, batch), lost)
        else:
            dispatcher.finished(worker, batch, trio.current_time() - started, worker.batch_seconds)
        finally:
            self._pool.release(worker)


def put_terms(store: Store, terms: Terms) -> None:
    """Store a series' terms. They stay for as long as more rounds may come."""
    store.database.put("series", terms, id=1)


def read_terms(store: Store) -> Terms | None:
    return next(iter(store.database.read(Terms, "series")), None)


def end_series(store: Store) -> None:
    with store.database.transaction() as db:
        db.execute("DELETE FROM series")
