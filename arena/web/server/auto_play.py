"""A served league plays by itself, and plays the final or knockout that its organiser asks for.

`AutoPlay` takes one step after another, and each step either plays or rests. A pause and a finale are kept in the
database's `server` table, with the generated join code, so that they survive a restart.
"""

import dataclasses
import logging
import secrets
import shutil
from collections.abc import Callable
from typing import Literal

import trio
from msgspec import Struct
from msgspec.structs import replace

from arena.competitions.competition import cancel_unfinished
from arena.errors import ArenaError, InputError, describe
from arena.league.acts import set_closed
from arena.league.admission import is_closed
from arena.league.folder import League
from arena.league.ladder import EverydayPlay, Ladder
from arena.play.pool import Pool
from arena.progress import BotSkipped, MatchesPlayed, ProgressEvent, RoundStarted
from arena.results.database import Database
from arena.settings import Settings
from arena.web.server.check_queue import CheckQueue
from arena.web.server.refusals import SPARE_DISK, Refusal

_REST_SECONDS = 1.0
_RETRY_SECONDS = 30.0
_SETTLED_SECONDS = 600.0  # A bot that didn't start may be tried again by then.
_log = logging.getLogger("arena.server")


class Finale(Struct, frozen=True):
    """A finale is a final or a knockout that the organiser has asked for."""

    kind: Literal["final", "knockout"]
    size: int | None  # This is a final's deals for each table, or how many enter a knockout.
    rounds_before: int | None = None  # This is set as the finale starts, so that a restart can tell whether it did.
    ended: bool = False  # An ended finale is remembered until the league is opened again.

    def settings(self, own: Settings) -> Settings:
        """Return the league's settings with the flags that would start it from the command line."""
        if self.kind == "knockout":
            return dataclasses.replace(own, pairing="knockout", top=self.size, duration=None, matches=None)
        if own.pairing == "knockout":
            own = dataclasses.replace(own, pairing="round-robin", top=None)
        if self.size:
            own = dataclasses.replace(own, deals=self.size, deals_given=True)
        return dataclasses.replace(own, afresh=True)


class PlayState(Struct, frozen=True):
    paused: bool
    finale: Finale | None


def read_play_state(database: Database) -> PlayState:
    return database.read(PlayState, "server")[0]


def set_paused(database: Database, paused: bool) -> None:
    database.put("server", {"paused": paused}, id=1)


def set_finale(database: Database, finale: Finale | None) -> None:
    database.put("server", {"finale": finale}, id=1)


def generated_join_code(database: Database) -> str:
    """Return the code for a league.toml that gives none. It is easy to read out, and to copy from a slide."""
    code = "-".join("".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(4)) for _ in range(3))
    with database.transaction() as db:
        db.execute("UPDATE server SET join_code = ? WHERE join_code IS NULL", [code])
        return str(db.execute("SELECT join_code FROM server").fetchone()[0])


class AutoPlay:
    def __init__(self, league: Callable[[], League], pool: Pool, checks: CheckQueue, state: PlayState) -> None:
        self.pool = pool
        self.state = state
        self.status = "Starting."
        self.playing = False
        self.progress: MatchesPlayed | None = None
        self.trouble = ""  # The organiser's page shows this.
        self._skipped: dict[str, float] = {}  # This maps why a bot is sitting out to when it was last tried.
        self._league = league
        self._checks = checks
        self._everyday = EverydayPlay(league(), pool, self._on_progress)
        # This says among which versions the ranking is settled, and until when.
        self._settled: tuple[object, float] = None, 0.0
        self._scope = trio.CancelScope()
        self._stepping = trio.StrictFIFOLock()
        self._woken = trio.Event()

    @property
    def finale(self) -> Finale | None:
        """Return the finale that is waiting or under way, if there is one."""
        return None if self.state.finale is None or self.state.finale.ended else self.state.finale

    @property
    def skipped(self) -> list[str]:
        return [why for why, when in self._skipped.items() if trio.current_time() - when < _SETTLED_SECONDS]

    async def run(self) -> None:
        while True:
            self._woken, rest = trio.Event(), 0.0
            async with self._stepping:
                with trio.CancelScope() as self._scope:
                    try:
                        rest = 0 if await self._step() else _REST_SECONDS
                    except Exception as error:
                        self._complain(error)
                        self.status, rest = "Play has stopped, and will be tried again.", _RETRY_SECONDS
                        self.playing = False
            with trio.move_on_after(rest):
                await self._woken.wait()

    def wake(self) -> None:
        self._woken.set()

    async def pause(self, paused: bool) -> None:
        await self._save(set_paused, paused)
        if paused:
            self._scope.cancel()
            async with self._stepping:
                self.status, self.playing = "Play is paused.", False

    async def start_finale(self, finale: Finale) -> None:
        """Close submissions and ask for a finale. It waits for the queue, so that every upload in time takes part."""
        league = self._league()
        if self.finale:
            raise Refusal(409, f"A {self.finale.kind} is under way, so let it end or cancel it first.")
        sides, current = league.settings.rules.sides, await trio.to_thread.run_sync(league.current)
        knockout = finale.kind == "knockout"
        eligible = [entry for entry in current.values() if not (knockout and entry.benchmark)]
        if len(eligible) + len(self._checks.pending) < sides:
            besides = ", besides benchmarks" if knockout else ""
            raise Refusal(409, f"A {finale.kind} needs at least {sides} entrants with a bot{besides}.")
        if knockout and sides != 2:
            raise Refusal(409, "A knockout needs a game of two sides.")
        await trio.to_thread.run_sync(set_closed, league, True)
        await self._save(set_finale, finale)
        await self._save(set_paused, False)
        self.trouble, self.status = "", f"The {finale.kind} is about to start."

    async def cancel(self) -> None:
        """Drop the unfinished round, and any final or knockout."""
        self._scope.cancel()
        async with self._stepping:
            await trio.to_thread.run_sync(cancel_unfinished, self._league().store)
            finale = self.state.finale
            await self._save(set_finale, replace(finale, ended=True) if finale else None)
            self.trouble = ""

    async def _step(self) -> bool:
        """Play whatever is due, and return whether there was anything."""
        league = self._league()
        if league is not self._everyday.league:
            self._everyday = EverydayPlay(league, self.pool, self._on_progress)
        if self.state.paused:
            return self._rest("Play is paused.")
        if (await trio.to_thread.run_sync(shutil.disk_usage, league.folder)).free < SPARE_DISK // 2:
            return self._rest("Play has stopped, because the disk is nearly full.")
        if await trio.to_thread.run_sync(league.store.is_unfinished):
            await Ladder(league.settings, self.pool, self._on_progress, league.folder, league).resume()
            return True
        if finale := self.finale:
            return await self._play_finale(league, finale)
        closed, rounds, current = await trio.to_thread.run_sync(
            lambda: (is_closed(league), league.store.rounds(), league.current())
        )
        # A final may also have been played from the command line.
        if closed and (self.state.finale or (rounds and rounds[-1].pairing != "adaptive")):
            return self._rest("Play has ended. It goes on if the league is opened again.")
        if self.state.finale:
            await self._save(set_finale, None)
        if len(current) < league.settings.rules.sides:
            return self._rest(f"Play starts when {league.settings.rules.sides} entrants have a bot.")
        among = league.settings, set(current)
        if self._settled[0] != among or trio.current_time() > self._settled[1]:
            await self._everyday.start()
            if self._everyday.has_played:
                self.trouble = ""
                return True
            self._settled = among, trio.current_time() + _SETTLED_SECONDS
        return self._rest("The ranking is settled. Play goes on with the next new version.")

    async def _play_finale(self, league: League, finale: Finale) -> bool:
        rounds = len(await trio.to_thread.run_sync(league.store.rounds))
        if finale.rounds_before is None or finale.rounds_before == rounds:
            if any(submission.kind != "check" for submission in self._checks.pending):
                return self._rest(f"The {finale.kind} starts when the uploads in the queue have been checked.")
            await self._save(set_finale, replace(finale, rounds_before=rounds))
            try:
                await Ladder(
                    finale.settings(league.settings), self.pool, self._on_progress, league.folder, league
                ).start()
            except InputError as error:
                self._complain(InputError(f"The {finale.kind} couldn't be played. {error}"))
        await self._save(set_finale, replace(finale, ended=True))
        return True

    async def _save(self, change: Callable[..., None], value: object) -> None:
        database = self._league().store.database
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(change, database, value)
            self.state = await trio.to_thread.run_sync(read_play_state, database)
        self.wake()

    def _rest(self, status: str) -> bool:
        self.status, self.playing, self.progress = status, False, None
        return False

    def _complain(self, error: Exception) -> None:
        if describe(error) != self.trouble:
            _log.error(describe(error), exc_info=not isinstance(error, ArenaError | OSError))
        self.trouble = describe(error)

    def _on_progress(self, event: ProgressEvent) -> None:
        finale = self.finale if self.finale and self.finale.rounds_before is not None else None
        if isinstance(event, MatchesPlayed):
            self.playing, self.progress = True, event
            self.status = f"Playing the {finale.kind}." if finale else "Playing."
        elif isinstance(event, BotSkipped):
            self._skipped[str(event)] = trio.current_time()
        if isinstance(event, BotSkipped) or (isinstance(event, RoundStarted) and finale):
            _log.info(event)
