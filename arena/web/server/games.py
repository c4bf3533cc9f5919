"""Visitors play matches against the bots in their browsers.

A game lives in the league's folder. `open_game` works out how far it has got, and `Games` makes every change to it.
Games whose bots must choose take turns on one worker of their own, which stops when nobody has played for a while.
So a rated bot shares its core with one other at most, which its clock allows for.
"""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec
import trio

from arena.dominoes import Deal
from arena.dominoes.exported import ExportedFault, ExportedMatch, export_hand, format_for
from arena.dominoes.records import unpack_hands, unpack_sides
from arena.dominoes.screens import SEAT, Company, Screen, move_name, screen_at
from arena.errors import ArenaError, describe
from arena.files import remove_folder
from arena.league.folder import League
from arena.league.games import Game, NoSuchGame, game_folder, read_game, save_game, willing_bots
from arena.play.pool import Pool, open_local_pool
from arena.sdk import Turn
from arena.tools.paused_match import Answer, AskBots, Course, retrace
from arena.web.server.refusals import Refusal

NEXT_HAND = "next"
TURNED_OFF = "The organiser has turned games in the browser off."
_IDLE_SECONDS = 120  # The worker waits this long for another move, because starting it takes longer than most bots do.
_log = logging.getLogger("arena.server")


@dataclass(frozen=True)
class OpenGame:
    token: str
    game: Game
    names: list[str]  # The bots in seats 1 and on have these names today.
    course: Course
    obstacle: str  # This says why the game can't go on, if it can't.

    @property
    def company(self) -> Company:
        return Company(self.game.rules, self.names)

    @property
    def needs_bots(self) -> bool:
        return self.course.awaited not in (None, SEAT) and not self.obstacle

    def screen(self) -> Screen:
        course = self.course
        ranks = [side.rank for side in unpack_sides(course.record.sides)] if course.record else None
        screen = screen_at(self.company, course.views, self.game.step, course.faults, ranks)
        if self.obstacle and not course.record:
            return msgspec.structs.replace(screen, status="ended", text=self.obstacle, choices=[])
        if screen.status == "waiting" and course.awaited:
            screen.text = f"{self.company.seats[course.awaited]} is thinking."
            screen.table.racks[course.awaited].acting = True
        return screen

    def exported(self) -> ExportedMatch:
        """Export a finished match, with the visitor's moves untimed."""
        if (record := self.course.record) is None:
            raise Refusal(404, "A game has a replay only once it has been played to its end.")
        rules, sides = self.game.rules, unpack_sides(record.sides)
        hands = [export_hand(rules, hand) for hand in unpack_hands(record.hands)]
        for hand in hands:
            hand.events = [msgspec.structs.replace(e, ms=None) if e.seat == SEAT else e for e in hand.events]
        return ExportedMatch(
            format=format_for(rules, has_partners=rules.teams),
            match=0,
            deal=0,
            rules=rules,
            bots=["Visitor", *(self.names if rules.teams else self.company.seats[1:])],
            scores=[side.score for side in sides],
            ranks=[side.rank for side in sides],
            faults=[ExportedFault(f.seat, f.kind, f.detail(public=True), f.hand, f.event) for f in record.faults],
            hands=hands,
        )


async def open_game(league: League, token: str) -> OpenGame:
    def read() -> tuple[Game, list[str], str]:
        game, entries, willing = read_game(league, token), league.store.entries(), willing_bots(league)
        names = [entries[bot].name for bot in game.bots]
        gone = [f"{name} no longer takes visitors, so the game can't go on." for name in names if name not in willing]
        return game, names, next(iter(gone), "") if league.settings.browser_play else TURNED_OFF

    game, names, obstacle = await trio.to_thread.run_sync(read)
    return OpenGame(token, game, names, await retrace(game.rules, Deal.from_seed(game.seed), game.answers), obstacle)


class Games:
    def __init__(self, league: Callable[[], League]) -> None:
        self._league = league
        self._changing = trio.Lock()
        self._queue: deque[str] = deque()  # The bots of these games must choose. The first game's are at it.
        self._answered: dict[str, trio.Event] = {}
        self._wanted = trio.Event()

    async def act(self, token: str, step: int | None, action: str) -> Screen:
        """Play the visitor's move, or go on to the next hand. A refusal changes nothing."""
        async with self._changing:
            opened = await open_game(self._league(), token)
            game, status = opened.game, opened.screen().status
            if step != game.step or status not in ("turn", "hand over"):
                raise Refusal(409, "That move came too late, or twice, so it wasn't played.")
            view = opened.course.views[game.step]
            moves = {move_name(move): move for move in view.moves} if isinstance(view, Turn) else {}
            if action not in (moves or (NEXT_HAND,)):
                raise Refusal(400, "That isn't one of your moves.")
            if moves:
                game.answers.append(Answer(moves[action]))
            game.step += 1
            await trio.to_thread.run_sync(save_game, self._league(), token, game)
        return await self.screen(token, 0)

    async def screen(self, token: str, seconds: float) -> Screen:
        """Return the screen to show, after waiting at most `seconds` for the bots."""
        opened = await open_game(self._league(), token)
        screen = opened.screen()
        if opened.needs_bots:
            if token not in self._answered:
                self._answered[token] = trio.Event()
                self._queue.append(token)
                self._wanted.set()
            if screen.status == "waiting" and seconds:
                with trio.move_on_after(seconds) as waiting:
                    await self._answered[token].wait()
                had, opened = opened.game.answers, await open_game(self._league(), token)
                screen = opened.screen()
                if opened.needs_bots and opened.game.answers == had and not waiting.cancelled_caught:
                    raise Refusal(503, "The server has had some trouble with the bots. Your game is safe.", 5)
        return screen

    async def delete(self, token: str) -> None:
        async with self._changing:
            await open_game(self._league(), token)
            await trio.to_thread.run_sync(remove_folder, game_folder(self._league(), token))

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            async with open_local_pool(1) as pool:
                while await self._has_work():
                    try:
                        await self._ask_bots(self._queue[0], pool)
                    except NoSuchGame:
                        pass  # The visitor has left.
                    except Exception as error:  # An error that escaped would stop the server.
                        is_expected = isinstance(error, ArenaError | OSError)
                        _log.error(f"A visitor's game is held up. {describe(error)}", exc_info=not is_expected)
                    self._answered.pop(self._queue.popleft()).set()

    async def _has_work(self) -> bool:
        if not self._queue:
            self._wanted = trio.Event()
            with trio.move_on_after(_IDLE_SECONDS):
                await self._wanted.wait()
        return bool(self._queue)

    async def _ask_bots(self, token: str, pool: Pool) -> None:
        league = self._league()
        if not (opened := await open_game(league, token)).needs_bots:
            return

        def make_job() -> AskBots:
            game, willing = opened.game, willing_bots(league)
            bots = {seat: league.bot(willing[name][1]) for seat, name in enumerate(opened.names, 1)}
            conditions = replace(league.conditions(), rules=game.rules)
            return AskBots(conditions, bots, Deal.from_seed(game.seed), game.answers)

        answers = await pool.run(await trio.to_thread.run_sync(make_job))
        async with self._changing:  # The visitor may have gone on to the next hand meanwhile.
            game = await trio.to_thread.run_sync(read_game, league, token)
            await trio.to_thread.run_sync(save_game, league, token, msgspec.structs.replace(game, answers=answers))
