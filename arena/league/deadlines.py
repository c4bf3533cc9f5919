"""A league takes submissions until its deadline, unless it is closed, and within each entrant's daily limit."""

import math
from datetime import UTC, datetime, timedelta

from arena.errors import InputError
from arena.league.entrants import Entrant
from arena.league.folder import League
from arena.league.submissions import arrivals_since

_DAY = timedelta(days=1)


class NotAllowed(InputError):
    """Submissions are closed, the deadline has passed, or the entrant is withdrawn."""


class DailyLimitReached(InputError):
    def __init__(self, limit: int, seconds: int) -> None:
        hours, minutes = divmod(math.ceil(seconds / 60), 60)
        super().__init__(f"The limit is {limit:,} in 24 hours, so submit again in {hours} h {minutes} min.")
        self.seconds = seconds  # The next submission is allowed after this long.


def now() -> datetime:
    return datetime.now(UTC)


def stored_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")  # It tells which of two acts came last.


def why_late(league: League, arrived: datetime) -> str | None:
    return league.state().why_late(arrived)


def submissions_left(league: League, entrant: int) -> int:
    used = len(arrivals_since(league.store, entrant, stored_time(now() - _DAY)))
    return max(0, league.settings.submissions_per_day - used)


def require_not_withdrawn(entrant: Entrant) -> None:
    if entrant.withdrawn:
        raise NotAllowed(f"{entrant.name} is withdrawn, which only the organiser can undo.")


def require_may_submit(league: League, entrant: Entrant, arrived: datetime) -> None:
    """Raise unless the entrant may submit or restore at that time. The organiser isn't bound by this."""
    require_not_withdrawn(entrant)
    if reason := why_late(league, arrived):
        raise NotAllowed(reason)
    limit = league.settings.submissions_per_day
    earlier = arrivals_since(league.store, entrant.id, stored_time(arrived - _DAY))
    if len(earlier) >= limit:
        wait = datetime.fromisoformat(earlier[-limit]) + _DAY - arrived
        raise DailyLimitReached(limit, math.ceil(wait.total_seconds()))
