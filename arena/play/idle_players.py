"""A worker keeps its players running between jobs, since starting a bot can cost more than its matches."""

import random
import resource
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import trio

from arena.play.launch import Conditions
from arena.play.player import Player
from arena.play.supervisor import Supervisor
from arena.programs.versions import Bot

FILES_FOR_ONE_TABLE = 40
_FILES_FOR_A_PLAYER = 3
_MOST_IDLE = 256
_MOST_DEALS = 50_000  # One process plays at most this many, so that remembering them takes little memory.
UNCLAIMED = ""  # This is the play id of a process that has only said ready, which any competition may take.


class PlayerKind(NamedTuple):
    """Players of one kind can stand in for each other."""

    play_id: str  # It stands for one competition's play. Two competitions never share a process.
    conditions: Conditions
    bot: Bot


class SeatLog(NamedTuple):
    """This is what a process wrote during a match or, if `afterwards`, between that match and its exit."""

    play_id: str
    bot: int
    match: int
    seat: int
    text: bytes
    first_stray: bytes
    afterwards: bool


@dataclass(eq=False)
class KeptPlayer:
    kind: PlayerKind
    player: Player
    deals: set[bytes] = field(default_factory=set)  # These are the keys of the deals that it has met.
    last_seat: tuple[int, int, int] = (0, 0, 0)  # This holds its bot's id, the match and the seat.

    def can_play(self, deal: bytes) -> bool:
        return deal not in self.deals and len(self.deals) < _MOST_DEALS

    def take_log(self, afterwards: bool = False) -> SeatLog:
        log = self.player.log
        stray, log.first_stray = log.first_stray, b""
        return SeatLog(self.kind.play_id, *self.last_seat, log.take(), stray, afterwards)


class IdlePlayers:
    def __init__(self, supervisor: Supervisor, most_bytes: int, on_log: Callable[[SeatLog], None]) -> None:
        self._supervisor = supervisor
        self._most_bytes = most_bytes
        self._on_log = on_log
        self._idle: list[KeptPlayer] = []
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        spare = _MOST_IDLE if files == resource.RLIM_INFINITY else (files - FILES_FOR_ONE_TABLE) // _FILES_FOR_A_PLAYER
        self._most = max(0, min(_MOST_IDLE, spare))

    def take(self, kind: PlayerKind, deal: bytes) -> KeptPlayer:
        """Return a player that has never met this deal. A new one starts its process with its first match."""
        suitable = kind, kind._replace(play_id=UNCLAIMED)
        for kept in reversed(self._idle):
            if kept.kind.bot.name == kind.bot.name and kept.kind in suitable and kept.can_play(deal):
                self._idle.remove(kept)
                kept.kind = kind
                kept.player.set_idle(False)
                return kept
        return KeptPlayer(kind, Player(kind.bot, kind.conditions, self._supervisor))

    def put_back(self, kept: KeptPlayer) -> None:
        if kept.player.connection:
            kept.player.set_idle(True)
            self._idle.append(kept)

    async def keep_within_budget(self) -> None:
        """Stop players at random until the rest fit the budget.

        Tables come round in a cycle, so stopping the longest idle would stop the next one needed.
        """
        staying = [kept for kept in self._idle if len(kept.deals) < _MOST_DEALS]
        while len(staying) > self._most or sum(kept.player.memory for kept in staying) > self._most_bytes:
            staying.remove(random.choice(staying))
        await self._stop(set(self._idle).difference(staying))

    async def stop_those_of(self, play_id: str, names: Collection[str] | None = None) -> None:
        """Stop one competition's idle players and the unclaimed ones, or only those of the bots that are named."""
        own = [kept for kept in self._idle if kept.kind.play_id in (play_id, UNCLAIMED)]
        await self._stop([kept for kept in own if names is None or kept.kind.bot.name in names])

    async def _stop(self, leaving: Iterable[KeptPlayer]) -> None:
        async def stop(kept: KeptPlayer) -> None:
            kept.player.set_idle(False)
            await kept.player.stop()
            self._on_log(kept.take_log(afterwards=True))

        async with trio.open_nursery() as nursery:
            for kept in leaving:
                self._idle.remove(kept)
                nursery.start_soon(stop, kept)
