"""A league takes submissions until its deadline, unless it is closed, and within each entrant's daily limits."""

import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from arena.errors import InputError
from arena.league.entrants import Entrant, get_entrant
from arena.league.folder import League
from arena.league.submissions import arrivals_since, worker_time_since
from arena.text import long_duration

_DAY = timedelta(days=1)


class NotAllowed(InputError):
    """Submissions are closed, the deadline has passed, or the entrant is withdrawn."""


class DailyLimitReached(InputError):
    def __init__(self, sentence: str, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())  # There is room again after this long.
        hours, minutes = divmod(math.ceil(self.seconds / 60), 60)
        super().__init__(f"{sentence} in {hours} h {minutes} min.")


def now() -> datetime:
    return datetime.now(UTC)


def stored_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")  # It tells which of two acts came last.


def why_late(league: League, arrived: datetime, entrant: Entrant | None = None) -> str | None:
    """Say why a submission that arrives then is late, by the entrant's own deadline if it has one."""
    state = league.state()
    return replace(state, deadline=(entrant and entrant.deadline) or state.deadline).why_late(arrived)


def why_refused(league: League, arrived: datetime, entrant: Entrant | None = None) -> str | None:
    return league.state().why_refused(arrived, entrant.deadline if entrant else None)


def may_submit_now(league: League, entrant: int) -> bool:
    return not why_refused(league, now(), get_entrant(league, entrant)) and submissions_left(league, entrant) > 0


def submissions_left(league: League, entrant: int) -> int:
    used = len(arrivals_since(league.store, entrant, stored_time(now() - _DAY)))
    return max(0, league.settings.submissions_per_day - used)


def require_not_withdrawn(entrant: Entrant) -> None:
    if entrant.withdrawn:
        raise NotAllowed(f"{entrant.name} is withdrawn, which only the organiser can undo.")


def require_may_change(league: League, entrant: Entrant, arrived: datetime) -> None:
    """Raise unless the entrant may choose its version at that time. The organiser isn't bound by this."""
    require_not_withdrawn(entrant)
    if reason := why_refused(league, arrived, entrant):
        raise NotAllowed(reason)


def require_may_submit(league: League, entrant: Entrant, arrived: datetime) -> None:
    require_may_change(league, entrant, arrived)
    limit = league.settings.submissions_per_day
    earlier = arrivals_since(league.store, entrant.id, stored_time(arrived - _DAY))
    if len(earlier) >= limit:
        wait = datetime.fromisoformat(earlier[-limit]) + _DAY - arrived
        raise DailyLimitReached(f"The limit is {limit:,} in 24 hours, so submit again", wait)


def trial_seconds_left(league: League, entrant: int) -> float:
    used = sum(seconds for _, seconds in worker_time_since(league.store, entrant, stored_time(now() - _DAY)))
    return max(0.0, league.settings.trial_time_per_day / 1000 - used)


def require_may_check(league: League, entrant: Entrant) -> None:
    """Raise unless the entrant has time left for a check or a trial. These are outside the deadline."""
    require_not_withdrawn(entrant)
    allowance, used = league.settings.trial_time_per_day / 1000, 0.0
    if not allowance:
        raise NotAllowed("The organiser has turned checks and trials off.")
    for arrived, seconds in reversed(worker_time_since(league.store, entrant.id, stored_time(now() - _DAY))):
        if (used := used + seconds) >= allowance:
            sentence = f"Your {long_duration(allowance)} for checks and trials in 24 hours is used up, so try again"
            raise DailyLimitReached(sentence, datetime.fromisoformat(arrived) + _DAY - now())
