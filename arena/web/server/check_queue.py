"""The queue decides which upload is checked next, and holds each report while its check runs."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import trio

from arena.errors import ArenaError, describe
from arena.league.folder import League
from arena.league.submissions import SERVERS_FAULT, ReportText, Submission
from arena.league.uploads import finish_upload, process_upload
from arena.play.pool import Pool

_TRIES = 3
_LONGEST_YIELD = 60.0
_log = logging.getLogger("arena.server")


def in_turn(pending: Sequence[Submission], last_served: Mapping[int, float]) -> list[Submission]:
    """Put every entrant's first before anyone's second, starting with whoever has gone longest without a check."""
    seen: Counter[int] = Counter()
    places = {}
    for submission in pending:
        places[submission.id] = seen[submission.entrant], last_served.get(submission.entrant, -1.0), submission.id
        seen[submission.entrant] += 1
    return sorted(pending, key=lambda submission: places[submission.id])


class CheckQueue:
    def __init__(self, league: Callable[[], League], pool: Pool, pending: Sequence[Submission]) -> None:
        self.trouble = ""  # The organiser's page shows this.
        self._league = league
        self._pool = pool
        self._pending = {submission.id: submission for submission in pending}
        self._reports: dict[int, ReportText] = {}  # Only an upload that is being checked has a report here.
        self._last_served: dict[int, float] = {}
        self._changed = trio.Event()

    @property
    def pending(self) -> list[Submission]:
        """Return the uploads that are being checked, and then the rest in the order that they will be."""
        ordered = in_turn(sorted(self._pending.values(), key=lambda one: one.id), self._last_served)
        return sorted(map(self.as_it_stands, ordered), key=lambda one: one.state != "checking")

    def add(self, submission: Submission) -> None:
        self._pending[submission.id] = submission
        self._changed.set()

    def as_it_stands(self, stored: Submission) -> Submission:
        if report := self._reports.get(stored.id):
            return replace(stored, state="checking", version=None, report=report.text)
        return replace(stored, state="queued") if stored.pending else stored

    def ahead_of(self, submission: Submission) -> int:
        order = [one.id for one in self.pending]
        return order.index(submission.id) if submission.state == "queued" and submission.id in order else 0

    async def run(self, play_is_waiting: Callable[[], bool], after_each: Callable[[], None]) -> None:
        """Check uploads until cancelled.

        Half of the workers check without a break. Each of the others gives play as long as its last check took.
        """

        async def check_in_turn(yields: bool) -> None:
            while True:
                submission = await self._next()
                self._reports[submission.id], began = ReportText(), trio.current_time()
                await self._check(submission)
                del self._pending[submission.id], self._reports[submission.id]
                self._last_served[submission.entrant] = trio.current_time()
                self._changed.set()
                after_each()
                with trio.move_on_after(min(trio.current_time() - began, _LONGEST_YIELD)):
                    while yields and play_is_waiting():
                        await trio.sleep(0.1)

        async with trio.open_nursery() as nursery:
            for place in range(self._pool.size):
                nursery.start_soon(check_in_turn, place >= self._pool.size // 2)

    async def _next(self) -> Submission:
        while True:
            pending = self.pending
            busy = {one.entrant for one in pending if one.state == "checking"}
            if free := next((one for one in pending if one.entrant not in busy), None):
                return self._pending[free.id]
            if self._changed.is_set():
                self._changed = trio.Event()
            await self._changed.wait()

    async def _check(self, submission: Submission) -> None:
        for attempt in range(_TRIES):
            self._reports[submission.id] = report = ReportText()
            try:
                await process_upload(self._league(), submission, self._pool, report.add)
            except Exception as error:
                self.trouble = f"Upload {submission.id} couldn't be checked. {describe(error)}"
                _log.error(self.trouble, exc_info=not isinstance(error, ArenaError | OSError))
                await trio.sleep(attempt)
            else:
                self.trouble = ""
                return
        while True:
            try:
                await trio.to_thread.run_sync(
                    finish_upload, self._league(), submission.decided("refused", SERVERS_FAULT)
                )
                return
            except (ArenaError, OSError):  # The disk may be full.
                await trio.sleep(10)
