"""The JSON that the API takes and gives."""

from msgspec import Struct

from arena.records.exported import MatchSummary
from arena.storage.submissions import State

LARGEST_NUMBER = 2**53 - 1
USUAL_MATCHES, MOST_MATCHES = 100, 1000


class Error(Struct):
    error: str


class Joining(Struct):
    name: str
    code: str | None = None


class Joined(Struct):
    name: str
    key: str


class Me(Struct):
    name: str
    organiser: bool


class LeagueFacts(Struct):
    """max_size is in MiB."""

    name: str
    max_size: int
    max_files: int


class Submission(Struct):
    """The report grows while it is checked. `ahead` counts the uploads that it is waiting for."""

    id: int
    state: State
    version: int | None
    report: str
    ahead: int


class MatchList(Struct):
    """`next` is null when there are no more."""

    matches: list[MatchSummary]
    next: int | None
