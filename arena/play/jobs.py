"""A job is a frozen dataclass that is pickled, sent to a worker and run there.

Any layer may define one. The jobs that call a function, play a batch and stop idle players are here.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import trio

from arena.dominoes import Deal
from arena.play.idle_players import IdlePlayers, KeptPlayer, PlayerKind
from arena.play.launch import Conditions
from arena.play.referee import Referee
from arena.play.supervisor import Supervisor
from arena.programs.versions import Bot

T = TypeVar("T")


class WorkerContext(Protocol):
    """This is the part of a worker that a job can use."""

    supervisor: Supervisor
    idle_players: IdlePlayers

    def send(self, update: object) -> None:
        """Send the update to the caller, together with others, within a quarter of a second."""

    def send_now(self, update: object) -> None: ...

    async def ask(self, question: object) -> Any:
        """Wait for the caller's answer. Only a local worker can do this."""


class Job(ABC, Generic[T]):
    @abstractmethod
    async def run(self, worker: WorkerContext) -> T:
        """Do the work in a worker.

        An InputError or SandboxUnavailable reaches the caller as itself. After any other error, the job may be retried.
        """


@dataclass(frozen=True)
class BotJob(Job[T]):
    """On a cluster, its bots' files are sent ahead of it, and it gets the copies in their place."""

    conditions: Conditions
    bots: dict[int, Bot]


@dataclass(frozen=True)
class Call(Job[T]):
    function: Callable[[], T]

    async def run(self, worker: WorkerContext) -> T:
        return self.function()


class ScheduledMatch(NamedTuple):
    number: int
    key: bytes  # This is the deal's key.
    bots: list[int]  # These are the bots' ids, by side.


class Batch(NamedTuple):
    """A batch holds matches in the order that they are to be played. Most have one table and one rotation."""

    matches: list[ScheduledMatch]
    benched: frozenset[int]


@dataclass(frozen=True)
class PlayMatches(BotJob[Counter[int]]):
    """This job plays a batch. For each match, it sends a SeatLog for every seat and then the Record.

    It returns the milliseconds that each bot took beyond those in the records, by the bot's id.
    """

    play_id: str
    batch: Batch
    retired: tuple[str, ...] = ()  # The bots of these names have left, so their idle processes are stopped first.
    most_seconds: float = math.inf  # After this long, it begins no other deal.

    async def run(self, worker: WorkerContext) -> Counter[int]:
        rules, idle, ends = self.conditions.rules, worker.idle_players, monotonic() + self.most_seconds
        if self.retired:
            await idle.stop_those_of(self.play_id, self.retired)
        seated: dict[tuple[int, int], KeptPlayer] = {}  # The key is a bot, and which of its side's seats this is.
        unrecorded, deal = Counter[int](), self.batch.matches[0].key

        def unseat(role: tuple[int, int]) -> None:
            kept = seated.pop(role)
            unrecorded[role[0]] += kept.player.take_unrecorded_ms()
            idle.put_back(kept)

        for match in self.batch.matches:
            if deal != (deal := match.key) and monotonic() > ends:
                break
            roles = [(bot, partner) for partner in range(rules.players // rules.sides) for bot in match.bots]
            if lacking := [role for role in roles if role not in seated or not seated[role].can_play(match.key)]:
                for role in [role for role in seated if role in lacking or role not in roles]:
                    unseat(role)
                for role in lacking:
                    bot = self.bots[role[0]].pair[-role[1]]
                    seated[role] = idle.take(PlayerKind(self.play_id, self.conditions, bot), match.key)
                await idle.keep_within_budget()
            await self._play(match, [seated[role] for role in roles], worker)
        for role in list(seated):
            unseat(role)
        return unrecorded

    async def _play(self, match: ScheduledMatch, seats: list[KeptPlayer], worker: WorkerContext) -> None:
        for seat, kept in enumerate(seats):
            kept.deals.add(match.key)
            kept.last_seat = match.bots[seat % len(match.bots)], match.number, seat
        referee = Referee(self.conditions.rules, Deal(match.key), [kept.player for kept in seats])
        try:
            await referee.play([side for side, bot in enumerate(match.bots) if bot in self.batch.benched])
            for fault in referee.faults:
                seats[fault.seat].player.log.mark(f"{fault.kind}: {fault.detail()}")
        finally:
            for kept in seats:
                worker.send(kept.take_log())
        worker.send(referee.record(match.number, match.bots))
        # Asking a bot lets trio run now and then, but a match may have asked nobody.
        if monotonic() > worker.supervisor.check_due:
            worker.supervisor.enforce_limits()
            await trio.lowlevel.checkpoint()


@dataclass(frozen=True)
class StopPlayers(Job[None]):
    """This job gives a competition's bots their moment to exit, and sends the last of their logs."""

    play_id: str

    async def run(self, worker: WorkerContext) -> None:
        await worker.idle_players.stop_those_of(self.play_id)
