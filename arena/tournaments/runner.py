"""Plays what a pairing asks for on a pool's workers, and stores what comes back."""

import contextlib
import math
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import trio

from arena.errors import ungrouped_errors
from arena.execution.idle_players import SeatLog
from arena.execution.jobs import Call
from arena.execution.match_jobs import PlayMatches, StopPlayers
from arena.execution.pool import Pool, Retries, Worker, WorkerLost
from arena.pairing.dispatch import Dispatcher
from arena.pairing.interface import Calculation, Pairing
from arena.pairing.round import Round, seed_hash
from arena.programs.bot import Bot
from arena.progress import MatchesPlayed, OnProgress, PlayEnded, RoundStarted
from arena.records.stored import Record, unpack_sides
from arena.runtime.conditions import Conditions
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.storage.store import Store
from arena.tournaments.recorder import Recorder

_WITHDRAWAL_SECONDS = 1.0  # How often a league is asked whether an entrant has left.


class Runner:
    """The caller holds the folder's lock for play."""

    def __init__(self, store: Store, pool: Pool, report: OnProgress) -> None:
        self.store = store
        self._pool = pool
        self._report = report
        self._info = store.info()
        self._event = secrets.token_hex(8)
        self._recorder = Recorder(store, self._event, report)
        self._retries = Retries(report)
        self._workers_with_bots: set[Worker] = set()
        self._withdrawals_due = math.inf

    async def play(
        self, pairing: Pairing, bots: Mapping[int, Bot], sandbox: Sandbox | None, keep_bots: bool = False
    ) -> None:
        """`bots` is by id. What has finished is saved, however this ends. Kept bots serve the next `play`."""
        try:
            with ungrouped_errors():
                async with self._recorder.saving():
                    while not pairing.decided and (plan := await trio.to_thread.run_sync(pairing.next_round)):
                        await self._play_round(plan, pairing, bots, Conditions(self._info.rules, plan.limits, sandbox))
                        await self._recorder.save()
                    if not keep_bots:
                        await self.stop_bots()
        finally:
            self._report(PlayEnded())

    async def _play_round(self, plan: Round, pairing: Pairing, bots: Mapping[int, Bot], conditions: Conditions) -> None:
        if not plan.started:
            plan = await trio.to_thread.run_sync(self.store.begin_round, plan)
        dispatcher = Dispatcher(plan, in_order_for=max(1, self._pool.size) if pairing.needs_deals_in_order else None)
        await trio.to_thread.run_sync(self._load_round, dispatcher)
        if not dispatcher.played:
            alone = self._info.kind != "league" and plan.number == 1 and plan.pairing == "round-robin"
            self._report(
                RoundStarted(
                    None if alone else plan.number, plan.describe_size(), seed_hash(plan.seed), plan.commitment
                )
            )
        await self._skip_withdrawn(dispatcher, pairing)
        self._count(dispatcher, pairing)
        under_way, work_ended = 0, trio.Event()

        async def do(work: Callable[[], Awaitable[None]]) -> None:
            nonlocal under_way
            await work()
            under_way -= 1
            work_ended.set()
            if pairing.decided:
                nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            while True:
                if trio.current_time() > self._withdrawals_due:
                    await self._skip_withdrawn(dispatcher, pairing)
                worker = await self._pool.acquire()
                if calculation := pairing.next_calculation():
                    under_way += 1
                    nursery.start_soon(do, partial(self._calculate, worker, calculation))
                elif block := dispatcher.take(worker):
                    under_way += 1
                    job = PlayMatches(conditions, {bot: bots[bot] for bot in block.matches[0].bots}, self._event, block)
                    nursery.start_soon(do, partial(self._play_block, worker, job, dispatcher, pairing))
                else:
                    self._pool.release(worker)
                    if not under_way:
                        return
                    work_ended = trio.Event()
                    await work_ended.wait()

    def _load_round(self, dispatcher: Dispatcher) -> None:
        self._recorder.load_names()
        for match, sides in self.store.matches.sides(dispatcher.plan.matches):
            dispatcher.add_result(match, sides)

    async def _skip_withdrawn(self, dispatcher: Dispatcher, pairing: Pairing) -> None:
        self._withdrawals_due = trio.current_time() + _WITHDRAWAL_SECONDS if self._info.kind == "league" else math.inf
        plan, withdrawn = dispatcher.plan, await trio.to_thread.run_sync(self.store.withdrawn_bots)
        if leaving := withdrawn.intersection(plan.field).difference(plan.withdrawn):
            dispatcher.plan = plan = replace(plan, withdrawn=(*plan.withdrawn, *sorted(leaving)))
            await trio.to_thread.run_sync(self.store.change_round, plan)
            pairing.update_round(plan)

    async def _calculate(self, worker: Worker, calculation: Calculation[Any]) -> None:
        calculation.on_result(await self._pool.run(Call(calculation.compute), acquired=worker))

    async def _play_block(self, worker: Worker, job: PlayMatches, dispatcher: Dispatcher, pairing: Pairing) -> None:
        def receive(update: Record | SeatLog) -> None:
            if isinstance(update, SeatLog):
                self._recorder.add_log(update)
            elif dispatcher.add_result(update.match, sides := unpack_sides(update.sides)):
                self._recorder.add_match(update, sides)
                pairing.add_matches([update])
                self._count(dispatcher, pairing)

        started = trio.current_time()
        self._workers_with_bots.discard(worker)  # Unless the job ends well, its bots are dead.
        try:
            await worker.do(job, receive)
        except WorkerLost as lost:
            await self._retries.count(dispatcher.lost(worker, job.block), lost)
        else:
            self._workers_with_bots.add(worker)
            dispatcher.finished(worker, job.block, trio.current_time() - started, worker.block_seconds)
        finally:
            self._pool.release(worker)

    def _count(self, dispatcher: Dispatcher, pairing: Pairing) -> None:
        self._report(MatchesPlayed(*pairing.progress(dispatcher.plan, len(dispatcher.played)), pairing.status))

    async def stop_bots(self) -> None:
        async def stop(worker: Worker) -> None:
            with contextlib.suppress(WorkerLost):  # Then they have stopped.
                await worker.do(StopPlayers(self._event), self._recorder.add_log)

        async with trio.open_nursery() as nursery:
            while self._workers_with_bots:
                nursery.start_soon(stop, self._workers_with_bots.pop())
