"""`AskChoices` puts the positions to one bot in a worker, as a review puts a match to its coach."""

from dataclasses import dataclass
from time import monotonic

from arena.dominoes.faults import FaultError
from arena.play.jobs import BotJob, WorkerContext
from arena.play.player import Player
from arena.text import long_duration
from arena.tools.agreement import NO_ANSWER, Choices
from arena.tools.positions import Positions
from arena.tools.review import follow_match

_MOST_FAULTS = 20


@dataclass(frozen=True)
class AskChoices(BotJob[Choices]):
    """A fault loses the rest of its match, and the bot is started again for the next one."""

    positions: Positions
    most_seconds: float  # After this long, the bot is asked nothing more.

    async def run(self, worker: WorkerContext) -> Choices:
        (bot,) = self.bots.values()
        player, ends = Player(bot, self.conditions, worker.supervisor), monotonic() + self.most_seconds
        moves = bytearray([NO_ANSWER] * self.positions.total)
        first, faults, problem = 0, 0, ""
        for match, seat, seed, turns in self.positions.seats:
            try:
                await player.begin_match(seat, seed)
                for place, position in enumerate(follow_match(player, match, seat), first):
                    if monotonic() > ends:
                        break
                    move = await player.choose(position.hand, position.match.scores)
                    moves[place] = position.hand.moves.index(move)
            except FaultError as fault:
                faults, problem = faults + 1, problem or f"It faulted ({fault.kind}). {fault}"
                if fault.kind == "start" or faults == _MOST_FAULTS:
                    break
            if monotonic() > ends:
                problem = problem or f"It was stopped after {long_duration(self.most_seconds)}."
                break
            first += turns
        await player.stop()
        return Choices(bytes(moves), problem)
