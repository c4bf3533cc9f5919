"""A roster is read here, from CSV or xlsx as a spreadsheet or a course platform saves it.

Either kind becomes numbered rows of cells. The header is the early row that names the most columns in `_HEADINGS`.
"""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from arena import values
from arena.errors import InputError
from arena.text import listed

MAX_BYTES = 4 << 20
MAX_PEOPLE = 5000
_MAX_UNPACKED_BYTES = 32 << 20
_HEADER_WITHIN = 20  # A title may come before the header.
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"

# Of each kind, the first heading with anything under it wins. So the ids that are in a platform's download come first.
_HEADINGS = {
    "name": ("name", "fullname", "studentname", "student"),
    "first": ("firstname", "givenname", "forename"),
    "last": ("lastname", "surname", "familyname"),
    "id": (
        *("id", "canvasuserid", "identifier", "sid", "idnumber", "orgdefinedid", "username"),
        *("studentid", "studentnumber", "sisuserid", "sisloginid", "loginid", "login", "email", "emailaddress"),
    ),
    "team": ("team", "teamname", "group", "groupname", "groups", "groupcode"),
    "alias": ("alias",),
    "role": ("role",),
}
_KNOWN = {heading for headings in _HEADINGS.values() for heading in headings}
_CANVAS_HEADINGS = {"student", "canvasuserid"}
_CANVAS_NOBODIES = {"", "Points Possible", "Student, Test", "Test Student"}
_STAFF = {"instructor", "teacher", "ta", "reader"}
_NO_TEAM = {"no groups", "no group", "not in a group", "default group"}
# Brightspace puts # before an id, Moodle puts a word, and people use the rest to stop Excel from making it a number.
_ID_WRAPPING = re.compile(r"""^(#|'|Participant |=")|("|(?<=\d)\.0)$""")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d+", re.IGNORECASE)
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_FORMULA_ERROR = re.compile(r"#(N/A|(REF|VALUE|NUM|NULL|DIV/0|SPILL)!|NAME\?)")

_Row = tuple[int, Sequence[object]]  # This is a line's number and its cells. Only a date or a time isn't text.


@dataclass(frozen=True)
class RosterRow:
    line: int
    name: str
    id: str = ""
    team: str = ""
    alias: str = ""


def read_roster(content: bytes, where: str) -> list[RosterRow]:
    """Return the roster's rows, or raise InputError. `where` names the file in errors."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{where} is over {MAX_BYTES >> 20} MiB, which is the most for a roster.")
    if content.startswith(_OLD_EXCEL):
        raise InputError(f"{where} is an old .xls workbook, or has a password. Save it as plain .xlsx or as CSV UTF-8.")
    rows = _workbook_rows(content, where) if content.startswith(b"PK\3\4") else _text_rows(content, where)
    score, at = _find_header(rows)
    if not score:
        raise InputError(
            f"{where} has no name column. It needs a header row with `name`, or with `first name` and `last name`, "
            "and perhaps `id`, `team` and `alias`."
        )
    header = [_heading(cell) for cell in rows[at][1]]
    body = [row for row in rows[at + 1 :] if row[1] != rows[at][1]]  # Lists that were pasted together repeat it.
    if len(body) > MAX_PEOPLE:
        raise InputError(f"{where} has more than {MAX_PEOPLE:,} rows, which is the most for a roster.")
    columns = _choose_columns(header, body, where)
    people = [person for row in body if (person := _read_row(row, header, columns, f"{where}, line {row[0]}"))]
    if not people:
        raise InputError(f"{where} has a header, but nobody under it.")
    _require_distinct(people, where)
    return people


def _text_rows(content: bytes, where: str) -> list[_Row]:
    text = values.decode_text(content)

    def header_score(delimiter: str) -> int:
        first_lines = islice(filter(str.strip, io.StringIO(text)), _HEADER_WITHIN)
        return _find_header([(0, line.split(delimiter)) for line in first_lines])[0]

    # Excel's own first line, such as sep=;, is passed over like a title.
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t|", key=header_score), skipinitialspace=True, strict=True)
    rows: list[_Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{where}, line {line} isn't CSV. Look for a quotation mark that is out of place.") from None
    return list(_filled(rows))


def _workbook_rows(content: bytes, where: str) -> list[_Row]:
    """Return the rows of the one visible sheet that has a name column, if there is one."""
    import openpyxl  # It is slow to import, and seldom needed.

    sheets = {}
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(info.file_size for info in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{where} is over {_MAX_UNPACKED_BYTES >> 20} MiB unpacked. Save the roster as CSV UTF-8.")
        with warnings.catch_warnings(action="ignore"):  # They are about styles and such, which don't matter here.
            book: Any = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs write the wrong size, which would cut the sheet short.
                cells = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
                rows = list(islice(_filled(enumerate(cells, 1)), MAX_PEOPLE + _HEADER_WITHIN + 1))
                if sheet.sheet_state == "visible" and _find_header(rows)[0]:
                    sheets[sheet.title] = _filled_down(rows, archive.read(sheet._worksheet_path))
    except InputError:
        raise
    except Exception:  # A damaged workbook can raise almost anything.
        raise InputError(f"{where} isn't a whole .xlsx workbook. Save it as .xlsx or as CSV UTF-8.") from None
    if len(sheets) > 1:
        raise InputError(f"{where} has names on the sheets {listed(list(map(repr, sheets)))}. Keep or show only one.")
    return next(iter(sheets.values()), [])


def _filled_down(rows: Sequence[_Row], sheet_xml: bytes) -> list[_Row]:
    """Give a merged cell's value, such as a team's name, to each of its rows. A read-only sheet doesn't list merges."""
    from openpyxl.utils import column_index_from_string

    cells = {line: list(row) for line, row in rows}
    for letters, first, last in _MERGED.findall(sheet_xml):
        at, top = column_index_from_string(letters.decode()) - 1, cells.get(int(first), [])
        for line, row in cells.items():
            if at < len(top) and int(first) < line <= int(last):
                row += [""] * (at + 1 - len(row))
                row[at] = top[at]
    return list(cells.items())


def _shown(cell: Any) -> object:
    """Return a number as Excel shows it in full, with the zeros that its format puts in front."""
    if type(cell.value) not in (int, float):
        return "" if cell.value is None else str(cell.value) if isinstance(cell.value, bool) else cell.value
    if abs(cell.value) >= 1e15:  # Excel keeps only 15 digits.
        return f"{cell.value:.2E}"
    if cell.value != int(cell.value):
        return str(cell.value)
    return str(int(cell.value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)


def _filled(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Leave out the rows that are blank, or only a rule across the page."""
    return (row for row in rows if any(_text(cell).strip("-=_`") for cell in row[1]))


def _text(cell: object) -> str:
    return re.sub(" +", " ", values.plain_name(re.sub("[\u200b\ufeff\x1a]", "", str(cell))))


def _heading(cell: object) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(cell)).casefold())


def _find_header(rows: Sequence[_Row]) -> tuple[int, int]:
    """Return how many known columns the header has, which is 0 if there is no header, and its place among the rows."""
    scores = [0]
    for _, cells in rows[:_HEADER_WITHIN]:
        known = _KNOWN.intersection(map(_heading, cells))
        has = {kind for kind, headings in _HEADINGS.items() if known.intersection(headings)}
        scores.append(len(known) if "name" in has or {"first", "last"} <= has else 0)
    return max(scores), scores.index(max(scores)) - 1


def _choose_columns(header: Sequence[str], body: Sequence[_Row], where: str) -> dict[str, int]:
    """Return the place of each kind of column that is to be read."""
    filled = [at for at in range(len(header)) if any(at < len(cells) and _text(cells[at]) for _, cells in body)]
    columns = {}
    for kind, headings in _HEADINGS.items():
        for heading in headings:
            places = [at for at in filled if header[at] == heading]
            if len(places) > 1:
                raise InputError(f"{where} has two columns called {heading!r}. Remove or rename one.")
            if places:
                columns[kind] = places[0]
                break
    if "name" in columns and "last" in columns and "first" not in columns:
        columns["first"] = columns.pop("name")  # Beside a surname, a name is a first name.
    return columns


def _read_row(row: _Row, header: Sequence[str], columns: dict[str, int], where: str) -> RosterRow | None:
    """Return the row's person, or None if it is one of the rows that a platform adds for somebody else."""
    line, cells = row
    if any(map(_text, cells[len(header) :])):
        raise InputError(f"{where} has more cells than the header. Head each column, and quote a name with a comma.")
    found = dict.fromkeys(_HEADINGS, "")
    found |= {kind: _read_cell(cells[at], where) for kind, at in columns.items() if at < len(cells)}
    name = found["name"] or " ".join(part for part in (found["first"], found["last"]) if part.strip("_.-"))
    if _CANVAS_HEADINGS.intersection(header):
        if name in _CANVAS_NOBODIES and (name or not found["id"]):
            return None
        name = re.sub(r"^([^,]+), ([^,]+)", r"\2 \1", name)
    if found["role"].casefold() in _STAFF:
        return None
    if not name:
        raise InputError(f"{where} has no name.")
    team = "" if found["team"].casefold() in _NO_TEAM else found["team"]
    if "," in team and header[columns["team"]] == "groups":
        raise InputError(f"{where}: {name} is in several groups, {team!r}. Keep the team's, or remove the column.")
    if _ROUNDED.fullmatch(id := _ID_WRAPPING.sub("", found["id"])):
        raise InputError(
            f"{where}: a spreadsheet has rounded the id to {id}. Format the ids as text, and enter them again."
        )
    return RosterRow(
        line,
        values.read_value(name, values.name, f"{where}: the name"),
        values.read_value(id, values.optional(_id), f"{where}: the id"),
        values.read_value(team, values.optional(values.name), f"{where}: the team"),
        values.read_value(found["alias"], values.optional(values.name), f"{where}: the alias"),
    )


def _read_cell(cell: object, where: str) -> str:
    if not isinstance(cell, str):
        raise InputError(
            f"{where}: a spreadsheet has made a date, {cell}. Format that cell as text, and enter it again."
        )
    if "\ufffd" in cell:
        raise InputError(f"{where} isn't UTF-8 text. Save the file as CSV UTF-8 or as .xlsx.")
    if _FORMULA_ERROR.fullmatch(text := _text(cell)):
        raise InputError(f"{where} holds {text}, from a formula that failed.")
    return text


def _id(value: object) -> str:
    if not str(value).isprintable() or len(str(value)) > 254:
        raise ValueError("an id is printable text of up to 254 characters.")
    return str(value)


def _require_distinct(people: Sequence[RosterRow], where: str) -> None:
    ids: dict[str, RosterRow] = {}
    names: dict[str, RosterRow] = {}
    for row in people:
        if row.id and (other := ids.setdefault(row.id.casefold(), row)) is not row:
            raise InputError(f"{where}: lines {other.line} and {row.line} both have the id {row.id}. Keep or mend one.")
        if (other := names.setdefault(row.name.casefold(), row)) is not row and not (row.id and other.id):
            raise InputError(
                f"{where}: lines {other.line} and {row.line} are both {row.name}. "
                "Remove one, or give each an id if they are two people."
            )
