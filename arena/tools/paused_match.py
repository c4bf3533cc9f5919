"""A visitor's match can wait for days, with no process running.

All that is kept of it is its seed and the answer to each choice so far. `retrace` has the referee play those again,
up to the first choice that has no answer. `AskBots` does the same in a worker, and starts each bot as it is needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import trio
from msgspec import Struct

from arena.dominoes import Deal, Hand, Move, Rules
from arena.dominoes.faults import Fault, FaultError
from arena.dominoes.limits import NO_LIMIT_MS
from arena.dominoes.match import view_hand_end, view_turn
from arena.dominoes.records import Record
from arena.dominoes.screens import SEAT, View
from arena.play.build import build_if_stale
from arena.play.jobs import BotJob, WorkerContext
from arena.play.player import Player
from arena.play.referee import Referee
from arena.progress import ignore


class Answer(Struct, omit_defaults=True):
    """An answer is a move, or else the kind and the public cause of a fault."""

    move: Move | None = None
    seconds: float = 0.0
    note: str = ""
    fault: tuple[str, str] = ("", "")


@dataclass
class Course:
    """This is how far a match has got."""

    answers: list[Answer]
    views: list[View] = field(default_factory=list)  # The visitor sees these. The last one shows the present.
    faults: list[Fault] = field(default_factory=list)
    awaited: int | None = None  # This seat has a choice to make, unless the match is over.
    record: Record | None = None


async def retrace(
    rules: Rules, deal: Deal, answers: Sequence[Answer], players: Mapping[int, Player] | None = None
) -> Course:
    """Play the answers again, and go on for as long as each choice falls to one of `players`, which are by seat."""
    course, past = Course(list(answers)), list(reversed(answers))
    seats = [_Seat(course, past, (players or {}).get(seat)) for seat in range(rules.players)]
    referee = Referee(rules, deal, seats)
    course.faults = referee.faults
    try:
        await referee.play()
        course.record = referee.record(0, range(rules.sides))
    except _Unanswered:
        course.awaited = referee.match.hands[-1].seat
    if not referee.match.over and course.awaited != SEAT:
        course.views.append(view_turn(referee.match.hands[-1], referee.match.scores, NO_LIMIT_MS, 0, SEAT))
    return course


@dataclass(frozen=True)
class AskBots(BotJob[list[Answer]]):
    """This job returns the answers, with the bots' up to the visitor's next choice. `bots` is by seat."""

    deal: Deal
    answers: list[Answer]

    async def run(self, worker: WorkerContext) -> list[Answer]:
        players = {seat: Player(bot, self.conditions, worker.supervisor) for seat, bot in self.bots.items()}
        for bot in self.bots.values():
            await build_if_stale(bot, self.conditions, worker.supervisor, ignore)
        course = await retrace(self.conditions.rules, self.deal, self.answers, players)
        async with trio.open_nursery() as nursery:
            for player in players.values():
                nursery.start_soon(player.stop)
        return course.answers


class _Unanswered(Exception):
    pass


class _Seat:
    """A seat gives its past answers. When they run out, it starts its bot and tells it of the hands so far."""

    seconds = 0.0
    note = ""

    def __init__(self, course: Course, past: list[Answer], player: Player | None) -> None:
        self._course, self._past, self._player = course, past, player
        self._ended_hands: list[tuple[Hand, list[int]]] = []
        self._times: list[float] = []

    async def begin_match(self, seat: int, seed: int) -> None:
        self._seat, self._seed = seat, seed

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        if self._seat == SEAT:
            self._course.views.append(view_turn(hand, scores, NO_LIMIT_MS, 0))
        if self._past:
            answer = self._past.pop()
        elif self._player:
            self._course.answers.append(answer := await self._ask(self._player, hand, scores))
        else:
            raise _Unanswered
        if answer.move is None:
            raise FaultError(*answer.fault)
        self.seconds, self.note = answer.seconds, answer.note
        self._times.append(answer.seconds)
        return answer.move

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        if self._seat == SEAT:
            self._course.views.append(view_hand_end(hand, scores, SEAT))
        if self._player and self._player.connection:
            self._player.end_hand(hand, scores)
        self._ended_hands.append((hand, list(scores)))

    def check_limits(self) -> None:
        """Do nothing, since a bot runs only until its answers are in."""

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        if self._player and self._player.connection:
            self._player.end_match(scores, ranks)

    async def _ask(self, player: Player, hand: Hand, scores: Sequence[int]) -> Answer:
        try:
            if not player.connection:
                # With the same seed at every start, a bot would throw the same dice for every move.
                await player.begin_match(self._seat, self._seed ^ len(self._course.answers))
                for seconds in self._times:
                    player.draw_on_bank(seconds)
                for ended in self._ended_hands:
                    player.end_hand(*ended)
            return Answer(await player.choose(hand, scores), player.seconds, player.note)
        except FaultError as error:
            return Answer(fault=(error.kind, error.cause))
