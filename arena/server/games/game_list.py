"""The games under way, and the last few that have ended."""

import contextlib
from collections.abc import Hashable

import trio

from arena.programs.bot import Bot
from arena.runtime.conditions import Conditions
from arena.server.games.game import Game
from arena.server.keys import new_secret
from arena.server.rate_limits import AtOnce, RateLimit
from arena.server.refusals import Refusal

MOST_AT_ONCE, MOST_FOR_AN_ADDRESS = 8, 6
_KEPT = 200


class GameList:
    def __init__(self) -> None:
        self._games: dict[str, Game] = {}  # By token, oldest first.
        self._running: set[str] = set()
        self._at_once = AtOnce("games", MOST_FOR_AN_ADDRESS, MOST_AT_ONCE)
        self._starts = RateLimit("new games from your address", 120, 3600)
        # One game's bots think at a time. A rated bot shares its core with one at most, which its clock allows for.
        self._thinking = trio.Lock()

    def start(self, conditions: Conditions, bots: dict[int, Bot], visitor: Hashable, tasks: trio.Nursery) -> str:
        """Returns its token, which is all that it takes to play it."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._at_once.holding(visitor))
            self._starts.spend(visitor)
            token = new_secret()
            self._games[token] = Game(conditions, bots, self._thinking)
            self._running.add(token)
            tasks.start_soon(self._run, token, stack.pop_all())
        for old in [old for old in self._games if old not in self._running][:-_KEPT]:
            del self._games[old]
        return token

    def get(self, token: str) -> Game:
        if token not in self._games:
            raise Refusal(404, "There is no such game. It may have been forgotten, as old ones are.")
        return self._games[token]

    async def _run(self, token: str, place: contextlib.ExitStack) -> None:
        with place:
            await self._games[token].run()
        self._running.remove(token)
