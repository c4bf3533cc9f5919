"""A person plays one unrated match against some bots.

The match is played in a worker like any other, and the person's seat passes each turn back to the caller.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import trio

from arena.dominoes import Deal, Hand, Move
from arena.dominoes.faults import Fault, FaultError
from arena.dominoes.limits import NO_LIMIT_MS
from arena.dominoes.match import HandEnd, view_hand_end, view_turn
from arena.dominoes.records import Record
from arena.errors import InputError
from arena.play.build import build_if_stale
from arena.play.build_commands import BuildFailed
from arena.play.jobs import BotJob, WorkerContext
from arena.play.player import Player
from arena.play.pool import Pool
from arena.play.referee import Referee, Seat
from arena.play.supervisor import CHECK_SECONDS
from arena.progress import OnProgress, ProgressEvent
from arena.sdk import Turn


class Person(Protocol):
    """A person is shown only what a bot in that seat would be, and the faults so far."""

    def begin_match(self) -> None: ...
    async def choose(self, turn: Turn, faults: Sequence[Fault]) -> Move: ...
    def end_hand(self, view: HandEnd, faults: Sequence[Fault]) -> None: ...


@dataclass(frozen=True)
class PersonMatch(BotJob[Record]):
    """`bots` is by seat, and the person takes the one that is left. In the record, a side's bot id is its number."""

    deal: Deal

    async def run(self, worker: WorkerContext) -> Record:
        rules = self.conditions.rules
        players = {at: Player(bot, self.conditions, worker.supervisor) for at, bot in self.bots.items()}
        await self._start(list(players.values()), worker)
        person = _PersonSeat(worker)
        seats: list[Seat] = [players.get(seat, person) for seat in range(rules.players)]
        referee = Referee(rules, self.deal, seats)
        person.faults = referee.faults
        await referee.play()
        async with trio.open_nursery() as nursery:
            for player in players.values():
                nursery.start_soon(player.stop)
        return referee.record(0, range(rules.sides))

    async def _start(self, players: Sequence[Player], worker: WorkerContext) -> None:
        broken = []
        for player in players:
            try:
                await build_if_stale(player.bot, self.conditions, worker.supervisor, worker.send_now)
                await player.start()
            except (BuildFailed, FaultError) as failure:
                broken.append(f"{player.bot.name} is broken. {failure}")
        if broken:
            raise InputError("\n".join(broken))


async def play_with_person(game: PersonMatch, person: Person, pool: Pool, progress: OnProgress) -> Record:
    """Play the match, holding one of a local pool's workers. `person.choose` must return one of the turn's moves."""

    def receive(update: _Shown | ProgressEvent) -> None:
        if isinstance(update, ProgressEvent):
            progress(update)
        elif isinstance(update.view, HandEnd):
            person.end_hand(update.view, update.faults)
        else:
            person.begin_match()

    worker = await pool.acquire()
    try:
        return await worker.do(game, receive, lambda shown: person.choose(*shown))
    finally:
        pool.release(worker)


class _Shown(NamedTuple):
    view: Turn | HandEnd | None  # It is None at the start of the match.
    faults: tuple[Fault, ...]


class _PersonSeat:
    seconds = 0.0
    note = ""

    def __init__(self, worker: WorkerContext) -> None:
        self.faults: list[Fault] = []  # This is the referee's own list, which grows.
        self._worker = worker

    async def begin_match(self, seat: int, seed: int) -> None:
        self._seat = seat
        self._worker.send(_Shown(None, ()))

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._enforce_limits)
            move: Move = await self._worker.ask(_Shown(view_turn(hand, scores, NO_LIMIT_MS, 0), tuple(self.faults)))
            nursery.cancel_scope.cancel()
        return move

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        self._worker.send(_Shown(view_hand_end(hand, scores, self._seat), tuple(self.faults)))

    def check_limits(self) -> None:
        """Do nothing, since a person has no limits."""

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        """Do nothing, since the record says how the match ended."""

    async def _enforce_limits(self) -> None:
        while True:
            self._worker.supervisor.enforce_limits()
            await trio.sleep(CHECK_SECONDS)
