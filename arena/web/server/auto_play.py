"""A served league plays by itself: the competition that is under way, or else its ladder.

`AutoPlay` decides from the stored state what is due, and stops that play as soon as something else is. So it keeps
nothing that a restart could lose. A pause is stored in the `server` table, with the generated join code.
"""

import contextlib
import logging
import secrets
import shutil
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

import trio

from arena.errors import ArenaError, InputError, describe, ungrouped_errors
from arena.league.competitions import awaited_uploads
from arena.league.disk import SPARE_DISK
from arena.league.entrants import broken_bots
from arena.league.everyday import EverydayPlay
from arena.league.folder import League
from arena.league.kinds import LEAGUE_KINDS
from arena.play.pool import Pool
from arena.progress import BotSkipped, MatchesPlayed, ProgressEvent, RoundStarted
from arena.results.database import Database
from arena.results.numbered import NumberedCompetition

_LOOK_SECONDS = 1.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 30.0
_log = logging.getLogger("arena.server")


def is_paused(database: Database) -> bool:
    return bool(database.query("SELECT paused FROM server")[0][0])


def set_paused(database: Database, paused: bool) -> None:
    database.put("server", {"paused": paused}, id=1)


def generated_join_code(database: Database) -> str:
    """Return the code for a league.toml that gives none. It is easy to read out, and to copy from a slide."""
    code = "-".join("".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(4)) for _ in range(3))
    with database.transaction() as db:
        db.execute("UPDATE server SET join_code = ? WHERE join_code IS NULL", [code])
        return str(db.execute("SELECT join_code FROM server").fetchone()[0])


class _Due(NamedTuple):
    """What is due is a rest for some reason, or a competition, or else the ladder."""

    rest: str = ""
    competition: int = 0
    league: League | None = None  # Play starts again with new settings, unless a competition has fixed its own.


class _HoldUp(NamedTuple):
    """A competition that can't go on leaves the workers to the ladder, until this time or the next withdrawal."""

    competition: int
    until: float
    withdrawn: set[int]


class AutoPlay:
    def __init__(self, league: Callable[[], League], pool: Pool) -> None:
        self.pool = pool
        self.status = "Starting."
        self.playing = False
        self.under_way: NumberedCompetition | None = None  # This is the competition that wants the workers.
        self.progress: MatchesPlayed | None = None  # This is that competition's.
        self.trouble = ""  # The organiser's page shows this.
        self._league = league
        self._everyday = EverydayPlay(pool, self._on_progress)
        self._due = _Due()
        self._held_up: _HoldUp | None = None
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._scope = trio.CancelScope()
        self._stops_wanted = 0
        self._stepping = trio.StrictFIFOLock()
        self._woken = trio.Event()

    async def run(self) -> None:
        while True:
            self._woken, rest = trio.Event(), 0.0
            async with self._stepping:
                with trio.CancelScope() as self._scope:
                    try:
                        rest = _LOOK_SECONDS if self._stops_wanted else await self._step()
                    except Exception as error:
                        self._complain(error)
                        self._rest("Play has stopped, and will be tried again.")
                        rest, self._retry_seconds = (
                            self._retry_seconds,
                            min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS),
                        )
            with trio.move_on_after(rest):
                await self._woken.wait()

    def wake(self) -> None:
        """Look again at what is due, after a change that may bear on it."""
        self._held_up = None
        self._woken.set()

    @contextlib.asynccontextmanager
    async def stopped(self) -> AsyncIterator[None]:
        """Stop play for the block."""
        self._scope.cancel()
        self._stops_wanted += 1
        try:
            async with self._stepping:
                yield
                self.trouble = ""
                self._rest((await self._find_due()).rest or "Starting.")
        finally:
            self._stops_wanted -= 1
            self.wake()

    async def _step(self) -> float:
        """Play what is due until it ends or something else is due. Return how long to rest afterwards."""
        self._due = due = await self._find_due()
        if due.rest:
            self._rest(due.rest)
            return _LOOK_SECONDS
        rest = 0.0
        with ungrouped_errors():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._cancel_when_not_due, due, nursery.cancel_scope)
                if due.competition:
                    await self._play_competition(due.competition)
                elif not await self._play_ladder():
                    rest = _LOOK_SECONDS
                self.trouble, self._retry_seconds = "", _FIRST_RETRY_SECONDS
                nursery.cancel_scope.cancel()
        return rest

    async def _find_due(self) -> _Due:
        league, held_up, now = self._league(), self._held_up, trio.current_time()

        def find() -> _Due:
            competition = league.state().under_way
            is_held = held_up and now < held_up.until and held_up.withdrawn == league.store.withdrawn_bots()
            waits = held_up.competition if held_up and is_held else None
            is_next = competition and not competition.ladder_part and competition.number != waits
            self.under_way = competition if is_next else None
            if is_paused(league.store.database):
                return _Due("Play is paused.")
            if shutil.disk_usage(league.folder).free < SPARE_DISK // 2:
                return _Due("Play has stopped, because the disk is nearly full.")
            if competition and is_next and not awaited_uploads(league, competition):
                return _Due("", competition.number, league if competition.state == "waiting" else self._due.league)
            return _Due(league=league)

        return await trio.to_thread.run_sync(find)

    async def _cancel_when_not_due(self, due: _Due, scope: trio.CancelScope) -> None:
        while True:
            with trio.move_on_after(_LOOK_SECONDS):
                await self._woken.wait()
            self._woken = trio.Event()
            if await self._find_due() != due:
                scope.cancel()

    async def _play_competition(self, number: int) -> None:
        league = self._league()
        stored = (await trio.to_thread.run_sync(league.state)).competition(number)
        withdrawn = await trio.to_thread.run_sync(league.store.withdrawn_bots)
        self._rest(f"{stored.title.capitalize()} is about to start." if stored.state == "waiting" else "Starting.")
        try:
            await LEAGUE_KINDS[stored.kind](league, stored, self.pool, self._on_progress).carry_on()
        except InputError as error:  # It is stored with the competition, which has failed or is held up.
            _log.error(f"{stored.title.capitalize()} can't be played. {error}")
            self._held_up = _HoldUp(number, trio.current_time() + _LONGEST_RETRY_SECONDS, withdrawn)

    async def _play_ladder(self) -> bool:
        league = self._league()
        if await self._everyday.play(league):
            return True
        current, broken = await trio.to_thread.run_sync(lambda: (league.current(), broken_bots(league.store)))
        if len(current.keys() - broken.keys()) < league.settings.rules.sides:
            self._rest(f"Play starts when {league.settings.rules.sides} entrants have a bot that starts.")
        else:
            self._rest("The ranking is settled. Play goes on with the next new version.")
        return False

    def _rest(self, status: str) -> None:
        self.status, self.playing, self.progress = status, False, None

    def _complain(self, error: Exception) -> None:
        if describe(error) != self.trouble:
            _log.error(describe(error), exc_info=not isinstance(error, ArenaError | OSError))
        self.trouble = describe(error)

    def _on_progress(self, event: ProgressEvent) -> None:
        competition = self.under_way if self._due.competition else None
        if isinstance(event, MatchesPlayed):
            is_its_own = competition and event.total is not None  # Before a knockout, the ladder may have to play.
            self.playing, self.progress = True, event if is_its_own else None
            self.status = f"Playing {competition.title}." if competition else "Playing the ladder."
            self.trouble = ""
        if isinstance(event, BotSkipped) or (isinstance(event, RoundStarted) and competition):
            _log.info(event)
