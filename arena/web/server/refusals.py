"""A `Refusal` turns a request down. The limits here raise one when a visitor asks too often, or for too much."""

import contextlib
import math
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from arena.errors import InputError
from arena.league.deadlines import DailyLimitReached, NotAllowed
from arena.league.disk import OverShare
from arena.league.drafts import NoSuchBase
from arena.league.entrants import NameTaken, NoSuchEntrant
from arena.league.games import NoSuchGame
from arena.league.states import Conflict
from arena.results.numbered import NoSuchCompetition
from arena.text import counted

_STATUSES: dict[type[InputError], int] = {
    NotAllowed: 403,
    NoSuchEntrant: 404,
    NoSuchCompetition: 404,
    NoSuchBase: 404,
    NoSuchGame: 404,
    NameTaken: 409,
    Conflict: 409,
    OverShare: 413,
}
_MOST_REMEMBERED = 50_000


class Refusal(Exception):
    """A refusal's text is one sentence for the visitor, which is sent as JSON under api/ and as a page elsewhere."""

    def __init__(self, status: int, text: str, retry_after: float | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.headers = {} if retry_after is None else {"Retry-After": str(math.ceil(retry_after))}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"


def as_refusal(error: Refusal | InputError) -> Refusal:
    if isinstance(error, DailyLimitReached):
        return Refusal(429, str(error), error.seconds)
    if isinstance(error, Refusal):
        return error
    return Refusal(next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400), str(error))


class RateLimit:
    """A rate limit allows `most` at once, and then `most` more every `seconds`, evenly spread."""

    def __init__(self, what: str, most: int, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._what = what
        self._cost = seconds / most
        self._seconds = seconds
        self._clock = clock
        self._paid_off: dict[Hashable, float] = {}  # This says when each has its whole allowance again.

    def require(self, who: Hashable) -> None:
        wait = self._paid_off.get(who, -math.inf) + self._cost - self._seconds - self._clock()
        if wait > 0:
            pause = counted(math.ceil(wait), "second")
            raise Refusal(429, f"There have been too many {self._what}, so try again in {pause}.", wait)

    def spend(self, who: Hashable) -> None:
        self.require(who)
        self._paid_off[who] = max(self._paid_off.pop(who, -math.inf), self._clock()) + self._cost
        if len(self._paid_off) > _MOST_REMEMBERED:
            del self._paid_off[next(iter(self._paid_off))]


class AtOnce:
    """This limits how many things may be under way, for each visitor and in all."""

    def __init__(self, what: str, each: int, in_all: int) -> None:
        self._what = what
        self._each = each
        self._in_all = in_all
        self._under_way: Counter[Hashable] = Counter()

    @contextlib.contextmanager
    def holding(self, who: Hashable) -> Iterator[None]:
        if self._under_way[who] >= self._each or self._under_way.total() >= self._in_all:
            raise Refusal(429, f"Too many {self._what} are under way, so try again when one has ended.", 5)
        self._under_way[who] += 1
        try:
            yield
        finally:
            self._under_way -= Counter([who])


class RateLimits:
    """docs/hosting.md lists these limits. Those that go by address leave room for a classroom behind one."""

    def __init__(self) -> None:
        self.joins = RateLimit("new entrants from your address", 150, 3600)
        self.wrong_codes = RateLimit("wrong join codes from your address", 50, 300)
        self.wrong_keys = RateLimit("wrong keys from your address", 50, 300)
        self.sign_ins = RateLimit("sign-ins with this key", 30, 600)
        self.uploads = RateLimit("uploads from you", 120, 3600)
        self.reviews = RateLimit("reviews for you", 30, 3600)
        self.games = RateLimit("new games from your address", 400, 3600)
        self.game_reviews = RateLimit("reviews of games from your address", 120, 3600)
        self.changes = RateLimit("changes to your entry", 30, 1800)
        self.reviewing = AtOnce("reviews", 3, 40)
        self.uploading = AtOnce("uploads", 3, 200)
        self.record_downloads = AtOnce("downloads of every match", 4, 16)
        self.archive_downloads = AtOnce("downloads", 2, 50)
