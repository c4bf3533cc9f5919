"""Marks are the organiser's view of every entrant, as a table, CSV or JSON.

They hold the platform's ids, so they are never published.
"""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields

from tabulate import tabulate

from arena.league.entrants import Entrant, identical_groups, read_entrants
from arena.league.submissions import Submission, last_submissions
from arena.results.formatting import spreadsheet_cell
from arena.results.snapshot import Snapshot
from arena.results.store import Store
from arena.text import printable

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
# This matches what a spreadsheet would turn into a number, a date, a time, a truth value or an error.
_NOT_READ_AS_TEXT = re.compile(rf"(?=.*\d)[\d\W]*(e|[ap]m?|{_MONTH})?[\d\W]*|true|false|#[a-z/0]+[!?]?", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    id: str | None  # This is the platform's id for the entrant.
    name: str
    author: str
    # The state is "playing", "waiting" (for a round) or "withdrawn". With no version, it is "refused" or "joined".
    state: str
    version: int | None
    submitted: str | None
    late: bool
    rank: int | None
    rating: float | None
    low: float | None
    high: float | None
    matches: int
    rated_version: int | None  # This is an earlier version while `version` is waiting.
    benchmark: bool
    last_refused: bool  # This says whether the entrant's latest upload or import was refused.
    sha256: str | None
    commit: str | None
    identical_to: list[str]


def read_marks(store: Store, snapshot: Snapshot | None = None) -> list[Mark]:
    """Return the marks in order of name, as of the snapshot if one is given."""
    snapshot = snapshot or store.snapshot()
    standings = {row.bot: row for row in snapshot.leaderboard().standings if row.rated}
    field = set(snapshot.field)
    entrants = sorted(read_entrants(store).values(), key=lambda entrant: entrant.name.casefold())
    identical = {name: group for group in identical_groups(entrants) for name in group}
    submissions, marks = last_submissions(store), []
    for entrant in entrants:
        entry, row, last = entrant.current, standings.get(entrant.name), submissions.get(entrant.id)
        rated = next((version for bot, version in entrant.versions.items() if bot in field), None)
        last_arrived = last.arrived if last else None
        marks.append(
            Mark(
                id=entrant.platform_id,
                name=entrant.name,
                author=entry.author if entry else "",
                state=_state(entrant, field, last),
                version=entry.version if entry else None,
                submitted=entry.submitted if entry else last_arrived,
                late=entry.late if entry else bool(last and last.late),
                rank=row.rank if row else None,
                rating=row.rating if row else None,
                low=row.low if row else None,
                high=row.high if row else None,
                matches=row.matches if row else 0,
                rated_version=rated.version if rated and row else None,
                benchmark=bool(entry and entry.benchmark),
                last_refused=bool(last and last.state == "refused"),
                sha256=entry.sha256 if entry else None,
                commit=entry.commit if entry else None,
                identical_to=[name for name in identical.get(entrant.name, ()) if name != entrant.name],
            )
        )
    return marks


def entrants_table(marks: Sequence[Mark]) -> str:
    if not marks:
        return "There are no entrants yet.\n"
    rows = [
        [
            printable(mark.name),
            mark.version,
            mark.state,
            (mark.submitted or "")[:16].replace("T", " "),
            (mark.sha256 or "")[:12],
            (mark.commit or "")[:8],
            printable(mark.author),
            ", ".join(_notes(mark)),
        ]
        for mark in marks
    ]
    headers = ["Entrant", "Version", "State", "Submitted (UTC)", "SHA-256", "Commit", "Author", "Notes"]
    groups = sorted({tuple(sorted([mark.name, *mark.identical_to])) for mark in marks if mark.identical_to})
    return "\n".join([tabulate(rows, headers, disable_numparse=True), *map(identical_files, groups), ""])


def identical_files(names: Sequence[str]) -> str:
    return printable(f"Identical files: {', '.join(names[:-1])} and {names[-1]}.")


def marks_json(marks: Sequence[Mark]) -> str:
    return json.dumps([asdict(mark) for mark in marks], indent=1) + "\n"


def marks_csv(marks: Sequence[Mark]) -> str:
    """Return text to be saved as UTF-8. It begins with a byte-order mark, or else Excel would garble accents."""
    text = io.StringIO()
    writer, columns = csv.writer(text), [field.name for field in fields(Mark)]
    writer.writerow(columns)
    writer.writerows(map(_cell, columns, astuple(mark)) for mark in marks)
    return "\ufeff" + text.getvalue()


MARKS_FORMATS = {"table": entrants_table, "csv": marks_csv, "json": marks_json}


def _state(entrant: Entrant, field: set[int], last: Submission | None) -> str:
    if entrant.withdrawn:
        return "withdrawn"
    if entrant.current:
        return "playing" if entrant.current_id in field else "waiting"
    return "refused" if last and last.state == "refused" else "joined"


def _notes(mark: Mark) -> list[str]:
    notes = {"benchmark": mark.benchmark, "late": mark.late, "last one refused": mark.last_refused and mark.version}
    return [note for note, applies in notes.items() if applies]


def _cell(column: str, value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(value)
    if column == "submitted" and isinstance(value, str):
        return value[:19].replace("T", " ")  # A spreadsheet takes this form for a time. It is in UTC.
    if column != "id" and isinstance(value, str) and _NOT_READ_AS_TEXT.fullmatch(value):
        return f"'{value}"
    return spreadsheet_cell(value)
