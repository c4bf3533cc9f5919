"""The jobs that play rated matches."""

from dataclasses import dataclass
from time import monotonic

import trio

from arena.dominoes import Deal
from arena.execution.idle_players import KeptPlayer, PlayerKind
from arena.execution.jobs import BotJob, Job, WorkerContext
from arena.execution.referee import Referee
from arena.pairing.dispatch import Block, ScheduledMatch


@dataclass(frozen=True)
class PlayMatches(BotJob[None]):
    """For each match, it sends a SeatLog for every seat and then the Record."""

    event: str
    block: Block

    async def run(self, worker: WorkerContext) -> None:
        rules, idle = self.conditions.rules, worker.idle_players
        seated: dict[tuple[int, int], KeptPlayer] = {}  # By bot, and which of its side's seats.
        for match in self.block.matches:
            roles = [(bot, partner) for partner in range(rules.players // rules.sides) for bot in match.bots]
            if lacking := [role for role in roles if role not in seated or not seated[role].can_play(match.key)]:
                for role in lacking:
                    if role in seated:
                        idle.put_back(seated[role])
                    seated[role] = idle.take(PlayerKind(self.event, self.conditions, self.bots[role[0]]), match.key)
                await idle.keep_within_budget()
            await self._play(match, [seated[role] for role in roles], worker)
        for kept in seated.values():
            idle.put_back(kept)

    async def _play(self, match: ScheduledMatch, seats: list[KeptPlayer], worker: WorkerContext) -> None:
        for seat, kept in enumerate(seats):
            kept.deals.add(match.key)
            kept.last_seat = match.bots[seat % len(match.bots)], match.number, seat
        referee = Referee(self.conditions.rules, Deal(match.key), [kept.player for kept in seats])
        try:
            await referee.play([side for side, bot in enumerate(match.bots) if bot in self.block.benched])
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
    """Gives an event's bots their moment to exit, and sends the last of their logs."""

    event: str

    async def run(self, worker: WorkerContext) -> None:
        await worker.idle_players.stop_those_of(self.event)
