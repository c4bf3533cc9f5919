"""The queue decides which upload is checked next, and holds each report while its check runs.

It follows the stored submissions, so an upload that is cancelled, from anywhere, stops being checked. If the server
itself fails to check one, the upload keeps its place and its arrival time, and is tried again.

Checks and matches share the workers. Checks earn a share of the workers' time as *credit*, and spend it while they
run. During a competition that share is small, and a check that overspends is put off until the competition ends.

A trial's first turn lasts until it has played its first deal. Each later round is a turn of its own, and those go
round the trials, after the first turns that are waiting.
"""

import logging
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

import trio

from arena.errors import ArenaError, describe
from arena.league.competitions import is_awaited
from arena.league.deadlines import now, stored_time
from arena.league.folder import League
from arena.league.submissions import ReportText, Submission, pending_submissions, read_submission
from arena.league.uploads import process_upload
from arena.play.pool import Pool
from arena.web.server.auto_play import AutoPlay

_LOOK_SECONDS = 0.5
_SHARE, _SHARE_IN_A_COMPETITION = 0.5, 0.25
_MOST_CREDIT, _MOST_DEBT, _MOST_DEBT_IN_A_COMPETITION = 5.0, 30.0, 8.0
_LONGEST_RETRY_SECONDS = 60.0
_AT_ONCE_SECONDS = 10.0  # A later turn also waits for the uploads that arrive this soon after it was asked for.
_PATIENCE_SECONDS = 30.0  # It waits this long for a first turn that is under way, which may have a slow build.
_log = logging.getLogger("arena.server")


def in_turn(pending: Sequence[Submission], last_served: Mapping[int, float]) -> list[Submission]:
    """Put every entrant's first before anyone's second, starting with whoever has gone longest without a check."""
    seen: Counter[int] = Counter()
    places = {}
    for submission in pending:
        places[submission.id] = seen[submission.entrant], last_served.get(submission.entrant, -1.0), submission.id
        seen[submission.entrant] += 1
    return sorted(pending, key=lambda submission: places[submission.id])


@dataclass
class _Check:
    submission: Submission
    report: ReportText = field(default_factory=ReportText)
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    began: float = field(default_factory=trio.current_time)
    is_first_turn: bool = True
    waiting_since: datetime | None = None  # A trial is waiting for a later turn, which `turn_given` starts.
    turn_given: trio.Event = field(default_factory=trio.Event)


@dataclass(frozen=True)
class _Delay:
    tries: int
    until: float
    trouble: str


class CheckQueue:
    def __init__(self, league: Callable[[], League], pool: Pool, play: AutoPlay) -> None:
        self._league = league
        self._pool = pool
        self._play = play
        self._pending: list[Submission] = []
        self._running: dict[int, _Check] = {}
        self._delays: dict[int, _Delay] = {}
        self._put_off: dict[int, int] = {}  # Each of these uploads waits for the end of the competition of that number.
        self._last_served: dict[int, float] = {}
        self._credit = 0.0  # It is in seconds of one worker's time.
        self._reading = trio.Lock()
        self._woken = trio.Event()

    @property
    def pending(self) -> list[Submission]:
        """Return the uploads that are being checked, and then the rest in the order that they will be."""
        ordered = map(self.as_it_stands, in_turn(self._pending, self._last_served))
        return sorted(ordered, key=lambda one: (one.state != "checking", not self._is_awaited(one)))

    @property
    def troubles(self) -> list[str]:
        return [delay.trouble for delay in self._delays.values()]

    def as_it_stands(self, stored: Submission) -> Submission:
        if not stored.pending:
            return stored
        if check := self._running.get(stored.id):
            return replace(stored, state="checking", report=check.report.text)
        delayed = "The server has had some trouble in checking this, and will try again. It keeps its arrival time."
        return replace(stored, state="queued", report=delayed if stored.id in self._delays else "")

    def ahead_of(self, submission: Submission) -> int:
        later_turns = {number for number, check in self._running.items() if not check.is_first_turn}
        order = [one.id for one in self.pending if one.id not in later_turns]
        return order.index(submission.id) if submission.state == "queued" and submission.id in order else 0

    async def read_again(self) -> None:
        """Take in any upload that has arrived or been cancelled."""
        await self._read()
        self._woken.set()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            while True:
                self._woken, began = trio.Event(), trio.current_time()
                try:
                    await self._read()
                except (ArenaError, OSError) as error:
                    _log.error(f"The queue can't be read. {describe(error)}")
                self._put_off_overspenders()
                while submission := self._next():
                    self._running[submission.id] = check = _Check(submission)
                    nursery.start_soon(self._check, check)
                while waiting := self._next_later_turn():
                    waiting.waiting_since = None
                    waiting.turn_given.set()
                spending = len(self._at_work())
                with trio.move_on_after(_LOOK_SECONDS):
                    await self._woken.wait()
                earned = (self._share() - spending) * (trio.current_time() - began)
                self._credit = min(max(self._credit + earned, -_MOST_DEBT), _MOST_CREDIT)

    async def _read(self) -> None:
        async with self._reading:
            self._pending = await trio.to_thread.run_sync(pending_submissions, self._league().store)
        numbers = {submission.id for submission in self._pending}
        self._delays = {number: delay for number, delay in self._delays.items() if number in numbers}
        self._put_off = {number: until for number, until in self._put_off.items() if number in numbers}
        for number in self._running.keys() - numbers:
            # An accepted upload stops being pending before its check has cleared up, and mustn't be interrupted.
            stored = await trio.to_thread.run_sync(read_submission, self._league().store, number)
            if stored and stored.state == "cancelled" and number in self._running:
                self._running[number].scope.cancel()

    def _share(self) -> float:
        """Return how many workers the checks may have, on average."""
        if not self._play.pool.here or not (self._play.playing or self._play.under_way):
            return self._pool.size
        return self._pool.size * (_SHARE_IN_A_COMPETITION if self._play.under_way else _SHARE)

    def _is_awaited(self, submission: Submission) -> bool:
        return self._play.under_way is not None and is_awaited(submission, self._play.under_way)

    def _at_work(self) -> list[_Check]:
        return [check for check in self._running.values() if not check.waiting_since]

    def _first_turns(self) -> list[_Check]:
        return [check for check in self._running.values() if check.is_first_turn]

    def _may_spend(self, at_work: Sequence[_Check]) -> bool:
        return len(at_work) + 1 <= self._share() or self._credit > 0

    def _ready_to_start(self) -> list[Submission]:
        """Return the uploads that lack only a worker, in order. An entrant has one first turn at a time."""
        busy, competition = {check.submission.entrant for check in self._first_turns()}, self._play.under_way
        return [
            one
            for one in self.pending
            if one.id not in self._running
            and one.entrant not in busy
            and not (one.id in self._delays and trio.current_time() < self._delays[one.id].until)
            and not (competition and self._put_off.get(one.id) == competition.number)
        ]

    def _next(self) -> Submission | None:
        """Return an upload to check now, if there is one and a worker for it."""
        if len(first_turns := self._first_turns()) >= self._pool.size:
            return None
        return next(
            (one for one in self._ready_to_start() if self._may_spend(first_turns) or self._is_awaited(one)), None
        )

    def _next_later_turn(self) -> _Check | None:
        """Return the trial that has waited longest, if it may go on. A worker is kept free for first turns."""
        at_work = self._at_work()
        waiting = [(check.waiting_since, check) for check in self._running.values() if check.waiting_since]
        if not waiting or len(at_work) >= self._pool.size or not self._may_spend(at_work):
            return None
        if sum(not check.is_first_turn for check in at_work) >= max(1, self._pool.size - 1):
            return None
        since, check = min(waiting, key=lambda pair: pair[0])
        recent = [one.submission for one in self._first_turns() if trio.current_time() - one.began < _PATIENCE_SECONDS]
        latest = stored_time(since + timedelta(seconds=_AT_ONCE_SECONDS))
        return None if any(one.arrived <= latest for one in (*recent, *self._ready_to_start())) else check

    async def _take_turn(self, check: _Check) -> None:
        if check.is_first_turn:
            self._last_served[check.submission.entrant] = trio.current_time()
        check.is_first_turn, check.waiting_since, check.turn_given = False, now(), trio.Event()
        self._woken.set()
        await check.turn_given.wait()

    def _put_off_overspenders(self) -> None:
        if (competition := self._play.under_way) and self._credit < -_MOST_DEBT_IN_A_COMPETITION:
            others = [check for check in self._at_work() if not self._is_awaited(check.submission)]
            for check in others[math.floor(self._share()) :]:
                self._put_off[check.submission.id] = competition.number
                check.scope.cancel()

    async def _check(self, check: _Check) -> None:
        submission, is_decided = check.submission, False
        with check.scope:
            try:
                await process_upload(
                    self._league(), submission, self._pool, check.report.add, partial(self._take_turn, check)
                )
                is_decided = True
            except Exception as error:
                tries = self._delays[submission.id].tries + 1 if submission.id in self._delays else 1
                trouble = f"Upload {submission.id} couldn't be checked, and will be tried again. {describe(error)}"
                self._delays[submission.id] = _Delay(
                    tries, trio.current_time() + min(2.0 ** min(tries, 10), _LONGEST_RETRY_SECONDS), trouble
                )
                if tries == 1:
                    _log.error(trouble, exc_info=not isinstance(error, ArenaError | OSError))
        async with self._reading:  # A reading that began earlier would list it as pending.
            self._pending = [one for one in self._pending if not is_decided or one.id != submission.id]
            del self._running[submission.id]
        self._last_served[submission.entrant] = trio.current_time()
        self._woken.set()
        self._play.wake()
