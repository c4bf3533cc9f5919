"""What routes work with."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import ParamSpec, TypeVar

import trio
from starlette.requests import Request

from arena.execution.pool import Pool
from arena.league.folder import League
from arena.server.address import Address
from arena.server.auto_play import AutoPlay
from arena.server.check_queue import CheckQueue
from arena.server.games.game_list import GameList
from arena.server.keys import new_secret
from arena.server.league_settings import LeagueSettings
from arena.server.pages import Pages
from arena.server.private_paths import PrivatePaths
from arena.server.rate_limits import RateLimits
from arena.server.refusals import Refusal
from arena.storage.store import Store

P = ParamSpec("P")
T = TypeVar("T")
_THREADS = 6


class SignInLink:
    """It is printed, and so may reach a log, which is why it is no key: it works once, within an hour."""

    def __init__(self) -> None:
        self.token = new_secret()
        self._until = time.monotonic() + 3600

    def use(self, token: str) -> bool:
        if valid := time.monotonic() < self._until and secrets.compare_digest(token.encode(), self.token.encode()):
            self._until = 0
        return valid


@dataclass(frozen=True)
class Contest:
    """What a league has, and a tournament hasn't."""

    settings: LeagueSettings
    checks: CheckQueue
    play: AutoPlay
    games: GameList = field(default_factory=GameList)
    link: SignInLink = field(default_factory=SignInLink)

    @property
    def league(self) -> League:
        return self.settings.league

    @property
    def store(self) -> Store:
        """The one to write to."""
        return self.league.store


@dataclass(frozen=True)
class Context:
    address: Address
    pages: Pages
    pool: Pool  # On this machine.
    tasks: trio.Nursery  # For work that outlives a request. An error in it stops the server.
    private_paths: PrivatePaths
    contest: Contest | None
    limits: RateLimits = field(default_factory=RateLimits)
    compressing: trio.Lock = field(default_factory=trio.Lock)
    threads: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(_THREADS))

    async def in_thread(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Requests have threads of their own, so that a crowd can't delay the saving of matches."""
        call = partial(function, *args, **kwargs)
        return await trio.to_thread.run_sync(call, limiter=self.threads, abandon_on_cancel=True)


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


def contest_of(request: Request) -> Contest:
    if contest := context_of(request).contest:
        return contest
    raise Refusal(404, "This server shows a tournament, which has no entrants to sign in or submit.")
