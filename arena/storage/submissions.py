"""What entrants have uploaded, or an organiser has imported, and what became of it. None of it is published."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from arena.storage.store import Store

State = Literal["queued", "checking", "accepted", "unchanged", "passed", "refused"]
Kind = Literal["upload", "check", "restore", "import"]


@dataclass(frozen=True, kw_only=True)
class Submission:
    id: int = 0  # Until it is stored.
    entrant: int
    arrived: str
    kind: Kind
    file_name: str = ""
    state: State = "queued"
    version: int | None = None  # The one that it became, or that holds the same files.
    report: str = ""
    late: bool = False
    fingerprint: str = ""  # Of an import's files.

    @property
    def pending(self) -> bool:
        return self.state in ("queued", "checking")


def put_submission(store: Store, submission: Submission) -> Submission:
    """Returns it with its id."""
    with store.database.transaction() as db:
        if not submission.id:
            ((last,),) = db.execute("SELECT coalesce(max(id), 0) FROM submissions")
            submission = replace(submission, id=last + 1)
        store.database.put("submissions", asdict(submission))
    return submission


def read_submission(store: Store, number: int) -> Submission | None:
    return next(iter(_select(store, "id = ?", number)), None) if 0 < number < 2**63 else None


def submissions_of(store: Store, entrant: int, limit: int = -1) -> list[Submission]:
    """Newest first."""
    return _select(store, "entrant = ? ORDER BY id DESC LIMIT ?", entrant, limit)


def pending_submissions(store: Store) -> list[Submission]:
    """Oldest first, with any that were being checked when an arena stopped."""
    return _select(store, "state IN ('queued', 'checking') ORDER BY id")


def last_submissions(store: Store) -> dict[int, Submission]:
    """By entrant, leaving out mere checks and those that are pending."""
    decided = "kind != 'check' AND state NOT IN ('queued', 'checking')"
    found = _select(store, f"id IN (SELECT max(id) FROM submissions WHERE {decided} GROUP BY entrant)")
    return {submission.entrant: submission for submission in found}


def arrivals_since(store: Store, entrant: int, time: str) -> list[str]:
    """Of those that count towards the daily limit, oldest first."""
    query = "SELECT arrived FROM submissions WHERE entrant = ? AND arrived > ? AND kind IN ('upload', 'restore')"
    return [arrived for (arrived,) in store.database.query(f"{query} ORDER BY arrived", [entrant, time])]


def _select(store: Store, condition: str, *parameters: object) -> list[Submission]:
    rows = store.database.query_named(f"SELECT * FROM submissions WHERE {condition}", parameters)
    return [replace(Submission(**row), late=bool(row["late"])) for row in rows]
