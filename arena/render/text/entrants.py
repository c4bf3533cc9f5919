"""The list of a league's entrants: for the terminal, and as the marks sheet in CSV and JSON."""

import csv
import io
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields

from tabulate import tabulate

from arena.render.text.leaderboard import spreadsheet_cell
from arena.storage.marks import Mark
from arena.text import printable

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
# What a spreadsheet would turn into a number, a date, a time, a truth value or an error.
_NOT_READ_AS_TEXT = re.compile(rf"(?=.*\d)[\d\W]*(e|[ap]m?|{_MONTH})?[\d\W]*|true|false|#[a-z/0]+[!?]?", re.IGNORECASE)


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
    """Save it as UTF-8. Without the byte-order mark that it begins with, Excel would garble accents."""
    text = io.StringIO()
    writer, columns = csv.writer(text), [field.name for field in fields(Mark)]
    writer.writerow(columns)
    writer.writerows(map(_cell, columns, astuple(mark)) for mark in marks)
    return "\ufeff" + text.getvalue()


FORMATS = {"table": entrants_table, "csv": marks_csv, "json": marks_json}


def _notes(mark: Mark) -> list[str]:
    notes = {"benchmark": mark.benchmark, "late": mark.late, "last one refused": mark.last_refused and mark.version}
    return [note for note, applies in notes.items() if applies]


def _cell(column: str, value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(value)
    if column == "submitted" and isinstance(value, str):
        return value[:19].replace("T", " ")  # In UTC, in a form that a spreadsheet takes for a time.
    if column != "id" and isinstance(value, str) and _NOT_READ_AS_TEXT.fullmatch(value):
        return f"'{value}"
    return spreadsheet_cell(value)
