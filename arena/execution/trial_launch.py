"""Building bots, and seeing that they say ready, before anything is played."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import trio

from arena.errors import InputError, ungrouped_errors
from arena.execution.jobs import BotJob, WorkerContext
from arena.execution.pool import Pool
from arena.programs.bot import Bot
from arena.programs.house import installed
from arena.progress import BotSkipped, OnProgress
from arena.protocol.faults import FaultError
from arena.runtime.build import BuildFailed, build_if_stale
from arena.runtime.conditions import Conditions
from arena.runtime.launch import missing_toolchain
from arena.runtime.player import Player


class LaunchProblem(NamedTuple):
    reason: str
    missing_toolchain: str = ""


@dataclass(frozen=True)
class TrialLaunch(BotJob[LaunchProblem | None]):
    """For one bot."""

    async def run(self, worker: WorkerContext) -> LaunchProblem | None:
        (bot,) = map(installed, self.bots.values())
        try:
            bot = await build_if_stale(bot, self.conditions, worker.supervisor, worker.send_now)
            player = Player(bot, self.conditions, worker.supervisor)
            await player.start()
        except (BuildFailed, FaultError) as failure:
            return LaunchProblem(str(failure), missing_toolchain(bot))
        await player.stop()
        return None


@dataclass(frozen=True)
class BuildOnly(BotJob[Bot | LaunchProblem]):
    """For one bot, on this machine. Gives it as `build_if_stale` does."""

    async def run(self, worker: WorkerContext) -> Bot | LaunchProblem:
        (bot,) = map(installed, self.bots.values())
        try:
            return await build_if_stale(bot, self.conditions, worker.supervisor, worker.send_now)
        except BuildFailed as failure:
            return LaunchProblem(str(failure), missing_toolchain(bot))


async def find_broken_bots(
    pool: Pool, conditions: Conditions, bots: Mapping[int, Bot], report: OnProgress
) -> dict[int, str]:
    """What is wrong with each that doesn't say ready, by id."""
    broken: dict[int, str] = {}

    async def launch(number: int) -> None:
        if bots[number].problem:
            broken[number] = f"{bots[number].name} is broken. {bots[number].problem}"
        elif problem := await pool.run(TrialLaunch(conditions, {number: bots[number]}), report):
            broken[number] = f"{bots[number].name} is broken. {problem.reason}"

    with ungrouped_errors():
        async with trio.open_nursery() as nursery:
            for number in bots:
                nursery.start_soon(launch, number)
    return dict(sorted(broken.items()))


async def ready_bots(
    pool: Pool, conditions: Conditions, bots: Mapping[int, Bot], report: OnProgress, skip_broken: bool = False
) -> list[int]:
    """The ids of those that say ready. Any that doesn't is an error, unless it may be skipped."""
    broken = await find_broken_bots(pool, conditions, bots, report)
    if broken and not skip_broken:
        raise InputError("\n".join([*broken.values(), "Nothing was played."]))
    for reason in broken.values():
        report(BotSkipped(reason))
    return [bot for bot in bots if bot not in broken]
