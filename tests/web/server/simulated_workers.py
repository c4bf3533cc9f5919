"""Workers that play in this process, so that a test can take a real server through hundreds of steps."""

import contextlib
from collections import Counter
from dataclasses import dataclass, field

import trio

from arena.dominoes import Deal
from arena.play.jobs import Call, PlayMatches, StopPlayers
from arena.play.pool import Pool
from arena.play.preparing import LaunchProblem, Prepare
from arena.play.referee import Referee
from tests.simulation import Character, SimulatedPlayer

BAD = "raise SystemExit"


@dataclass
class Machine:
    broken: set[str] = field(default_factory=set)  # The versions with these hashes don't start.
    stalled: bool = False  # While this is set, no job ends.

    @contextlib.asynccontextmanager
    async def open_pool(self, jobs, cluster, progress):
        pool = Pool(progress, here=True)
        for _ in range(2):
            pool.add(_Worker(self))
        yield pool


@dataclass(eq=False)
class _Worker:
    machine: Machine
    batch_seconds = 0.05
    alive = True

    async def do(self, job, receive, answer=None):
        if isinstance(job, Call | StopPlayers):
            return job.function() if isinstance(job, Call) else None
        await trio.sleep(0.01)
        while self.machine.stalled:
            await trio.sleep(0.01)
        if isinstance(job, PlayMatches):
            return await self._play(job, receive)
        (bot,) = job.bots.values()
        if isinstance(job, Prepare):
            return LaunchProblem("Its interpreter has gone.") if bot.version.sha256 in self.machine.broken else None
        return BAD not in (bot.version.folder / "source/bot.py").read_text()  # The job is a check.

    async def _play(self, job, receive):
        rules, ends, deal = job.conditions.rules, trio.current_time() + job.most_seconds, None
        for match in job.batch.matches:
            if deal not in (None, deal := match.key) and trio.current_time() > ends:
                break
            hashes = [job.bots[bot].version.sha256 for bot in match.bots]
            characters = [
                Character(sha256, int(sha256[0], 16) / 30, "start" if sha256 in self.machine.broken else "", 1)
                for sha256 in hashes
            ]
            referee = Referee(rules, Deal(match.key), list(map(SimulatedPlayer, characters)))
            await referee.play([side for side, bot in enumerate(match.bots) if bot in job.batch.benched])
            receive(referee.record(match.number, match.bots))
            await trio.sleep(0.005)
        return Counter()
