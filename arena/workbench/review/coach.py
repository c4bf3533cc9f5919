"""The job that asks a coach about stored turns. The match goes on as it was played, whatever the coach answers."""

from dataclasses import dataclass
from typing import NamedTuple

from arena.dominoes import Deal, Match, Move
from arena.errors import InputError
from arena.execution.jobs import BotJob, WorkerContext
from arena.programs.house import installed
from arena.protocol.faults import FaultError
from arena.protocol.reader import Message
from arena.records.exported import ExportedMatch
from arena.records.replay import RecordedDeal
from arena.runtime.connection import Connection
from arena.runtime.player import Player
from arena.runtime.supervisor import RunningBot


class Opinion(NamedTuple):
    move: Move
    values: dict[Move, float] | None


class ReviewedSeat(NamedTuple):
    match: ExportedMatch
    seat: int


@dataclass(frozen=True)
class AskCoach(BotJob[list[list[Opinion]]]):
    """One fresh process gives its opinions for each seat. They must be of different deals, or it could know tiles."""

    seats: list[ReviewedSeat]
    asking: int  # Each asking gives the coach other dice.

    async def run(self, worker: WorkerContext) -> list[list[Opinion]]:
        (bot,) = map(installed, self.bots.values())
        coach = _Coach(bot, self.conditions, worker.supervisor)
        opinions = [await self._ask(coach, *seat) for seat in self.seats]
        await coach.stop()
        return opinions

    async def _ask(self, coach: "_Coach", record: ExportedMatch, seat: int) -> list[Opinion]:
        match, opinions = Match(record.rules, RecordedDeal(record)), []
        place = f"match {record.match}"
        try:
            await coach.begin_match(seat, Deal.from_seed(f"review {self.asking}", record.match).bot_seed(seat))
            for number, recorded in enumerate(record.hands):
                hand = match.next_hand()
                for at, event in enumerate(recorded.events):
                    if event.seat == seat and event.ms is not None:
                        place = f"match {record.match}, hand {number + 1}, move {at + 1}"
                        move = await coach.choose(hand, match.scores)
                        opinions.append(Opinion(move, read_values(coach.answer, hand.moves)))
                    if event.act == "play" and event.tile:
                        hand.play(event.tile)
                if hand.result:
                    match.score_hand()
                    coach.end_hand(hand, match.scores)
            coach.check_limits()
        except FaultError as fault:
            raise InputError(f"The coach, {coach.bot.name}, faulted in {place} ({fault.kind}). {fault}") from None
        coach.end_match(record.scores, record.ranks)
        return opinions


def read_values(answer: Message, moves: tuple[Move, ...]) -> dict[Move, float] | None:
    """None unless there is a number from 0 to 1 for each move."""
    values = answer.get(b"values")
    if type(values) is not tuple or len(values) != len(moves):
        return None
    if not all(type(value) in (int, float) and 0 <= value <= 1 for value in values):
        return None
    return dict(zip(moves, map(float, values), strict=True))


class _Coach(Player):
    """A player whose last answer can be read whole."""

    def connect(self, running: RunningBot) -> Connection:
        self._remembering = _RememberingConnection(self._supervisor, running, self.log)
        return self._remembering

    @property
    def answer(self) -> Message:
        return self._remembering.answer


class _RememberingConnection(Connection):
    async def ask(self, lines: bytes, allowed: float) -> Message:
        self.answer = await super().ask(lines, allowed)
        return self.answer
