"""What a league would say to a source, from nothing but its settings."""

from dataclasses import dataclass, replace
from pathlib import Path

import trio

from arena.execution.pool import Pool
from arena.league.config import LeagueConfig
from arena.league.folder import League, open_league
from arena.league.request import Outcome, Request
from arena.league.submit import submit
from arena.progress import OnProgress
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.system.scratch import ScratchFolder


@dataclass(frozen=True)
class _EmptyLeague(League):
    real_folder: Path = Path()

    def sandbox(self, even_if_off: bool = False) -> Sandbox | None:
        """It hides the real league."""
        return League.sandbox(replace(self, folder=self.real_folder), even_if_off)


async def try_submitting(folder: Path, config: LeagueConfig, source: str, pool: Pool, report: OnProgress) -> Outcome:
    """It goes to an empty league with the same settings, so the answer can't differ, and `folder` isn't written to."""
    with ScratchFolder() as scratch, await trio.to_thread.run_sync(open_league, scratch, config) as empty:
        league = _EmptyLeague(scratch, config, empty.store, real_folder=folder)
        return await submit(league, Request(source, check_only=True), pool, report)
