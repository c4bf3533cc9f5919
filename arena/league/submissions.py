"""A submission is one attempt to enter a bot, from its arrival to what became of it. None of it is published.

The submissions that entrants make and that an organiser imports are stored. judging.py decides them, and collects each
report in a `ReportText`.
"""

from dataclasses import dataclass, replace
from typing import Literal

from arena.errors import InputError
from arena.play.build_commands import BuildOutput
from arena.progress import ProgressEvent
from arena.results.store import Store

State = Literal["queued", "checking", "accepted", "unchanged", "passed", "refused", "cancelled"]
Kind = Literal["upload", "check", "restore", "import", "organiser"]

_MOST_BUILD_OUTPUT = 32 * 1024
_CUT = "(The rest of the build's output was cut.)"


@dataclass(frozen=True, kw_only=True)
class Submission:
    id: int = 0  # The id is 0 until the submission is stored.
    entrant: int = 0  # This is 0 for a submission that the organiser makes by `name`.
    arrived: str
    kind: Kind
    file_name: str = ""
    late: bool = False
    fingerprint: str = ""  # An import has one, which changes whenever its files do.

    state: State = "queued"
    version: int | None = None  # This is the version that it became, or that holds the same files.
    report: str = ""  # The report has the build's output and the checklist, and ends with the summary.

    # The rest isn't stored.
    name: str | None = None  # With no entrant and no name, a new entrant is made under the bot's own name.
    author: str | None = None
    benchmark: bool = False
    summary: str = ""
    bad_source: bool = False  # This is true if the source was refused before any check.

    @property
    def pending(self) -> bool:
        return self.state in ("queued", "checking")

    @property
    def may_enter(self) -> bool:
        """Say whether it is pending, and would become its entrant's version."""
        return self.pending and self.kind != "check"

    def decided(self, state: State, summary: str) -> "Submission":
        return replace(self, state=state, summary=summary, report=summary)

    def with_bad_source(self, error: InputError) -> "Submission":
        return replace(self.decided("refused", f"The submission is refused. {error}"), bad_source=True)


def put_submission(store: Store, submission: Submission) -> Submission:
    """Store the submission, and return it with its id."""
    with store.database.transaction() as db:
        if not submission.id:
            ((last,),) = db.execute("SELECT coalesce(max(id), 0) FROM submissions")
            submission = replace(submission, id=last + 1)
        store.database.put("submissions", submission)
    return submission


def put_unless_cancelled(store: Store, submission: Submission) -> Submission:
    """Store the submission, unless a person has cancelled it meanwhile. Return it as it is then stored."""
    with store.database.transaction():
        stored = read_submission(store, submission.id)
        return stored if stored and stored.state == "cancelled" else put_submission(store, submission)


def read_submission(store: Store, number: int) -> Submission | None:
    return next(iter(_select(store, "id = ?", number)), None) if 0 < number < 2**63 else None


def submissions_of(store: Store, entrant: int, limit: int = -1) -> list[Submission]:
    """Return the entrant's submissions, newest first."""
    return _select(store, "entrant = ? ORDER BY id DESC LIMIT ?", entrant, limit)


def pending_submissions(store: Store) -> list[Submission]:
    """Return the undecided submissions, oldest first, with any that were being checked when an arena stopped."""
    return _select(store, "state IN ('queued', 'checking') ORDER BY id")


def last_submissions(store: Store) -> dict[int, Submission]:
    """Return each entrant's last submission by the entrant's id, leaving out mere checks and unjudged ones."""
    decided = "kind != 'check' AND state NOT IN ('queued', 'checking', 'cancelled')"
    found = _select(store, f"id IN (SELECT max(id) FROM submissions WHERE {decided} GROUP BY entrant)")
    return {submission.entrant: submission for submission in found}


def arrivals_since(store: Store, entrant: int, time: str) -> list[str]:
    """Return the arrival times of the submissions that count towards the daily limit, oldest first."""
    query = "SELECT arrived FROM submissions WHERE entrant = ? AND arrived > ? AND kind IN ('upload', 'restore')"
    rows = store.database.query(f"{query} ORDER BY arrived", [entrant, time])
    return [arrived for (arrived,) in rows]


class ReportText:
    """A submission's report grows from progress events. Only so much of a build's output is kept."""

    def __init__(self) -> None:
        self.text = ""
        self._room = _MOST_BUILD_OUTPUT

    def add(self, event: ProgressEvent) -> None:
        if not isinstance(event, BuildOutput):
            self._add_line(str(event))
        elif self._room >= 0:
            self.text += event.text[: self._room]
            self._room -= len(event.text)
            if self._room < 0:
                self._add_line(_CUT)

    def _add_line(self, line: str) -> None:
        if not line:
            return
        if self.text and not self.text.endswith("\n"):
            self.text += "\n"
        self.text += line + "\n"


def _select(store: Store, condition: str, *parameters: object) -> list[Submission]:
    return store.database.read(Submission, "submissions", f"WHERE {condition}", parameters)
