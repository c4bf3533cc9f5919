"""What is asked of `submit`, and its answer."""

from dataclasses import dataclass, field
from datetime import datetime

from arena.league.admission import now
from arena.storage.entries import Entry
from arena.storage.submissions import State


@dataclass(frozen=True)
class Request:
    source: str
    # An entrant's id, or the name of an entrant that may be new. None: a new one, with the bot's own name.
    entrant: int | str | None = None
    author: str | None = None
    arrived: datetime = field(default_factory=now)
    check_only: bool = False
    benchmark: bool = False
    late: bool = False  # Recorded with the version, and in the history.
    ends_withdrawal: bool = False
    dry_run: bool = False  # It is only unpacked, and passes unless it is bad or unchanged.
    seen_before: int | None = None  # A version whose files count as unchanged, even if another is now current.


@dataclass(frozen=True)
class Outcome:
    state: State  # accepted, unchanged, passed or refused
    summary: str  # For the bot's author.
    entry: Entry | None = None  # The version that is now current, if it was accepted or unchanged.
    bad_source: bool = False  # It was refused before any check.
    checks: str = ""  # The build's output and the checklist.

    @property
    def report(self) -> str:
        return f"{self.checks}\n{self.summary}".lstrip("\n")
