"""Marks are the organiser's view of every entrant, as a table, CSV or JSON.

They hold the platform's ids, so they are never published. They come only from competitions that are finished,
revealed or not, and from the ladder while there is no final.
"""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import get_args

from tabulate import tabulate

from arena.league.choices import identical_choices
from arena.league.entrants import Entrant, broken_bots, read_entrants
from arena.league.states import Conflict
from arena.league.submissions import Submission, last_submissions
from arena.results.formatting import spreadsheet_cell
from arena.results.league_results import open_competition, read_competitions
from arena.results.marking import BenchmarkScore, benchmark_scores
from arena.results.numbered import LADDER, Kind, NumberedCompetition, find_competition, last_finished
from arena.results.snapshot import Snapshot
from arena.results.store import Store
from arena.text import listed, printable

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
    rated_version: int | None  # This may be an earlier version than `version`.
    benchmark: bool
    last_refused: bool  # This says whether the entrant's latest upload or import was refused.
    sha256: str | None
    commit: str | None
    identical_to: list[str]
    source: str  # The standing is from here: "ladder" or "final N".
    faults: int
    knockout: str | None  # This is the stage that it reached in the latest knockout, or "champion".
    rated_sha256: str | None
    left_out: str | None  # This says why that final gives it no standing: disqualified, withdrawn or didn't enter.
    knockout_source: str | None
    marking_source: str | None
    admitted: bool
    broken: bool  # This says whether its current version didn't start when it was last tried.
    marking: dict[str, float | str | None]  # These columns are from the latest marking, four for each benchmark.

    def columns(self) -> dict[str, object]:
        columns = asdict(self)
        marking = columns.pop("marking")
        return columns | dict(marking)


def read_marks(
    store: Store, chosen: int | str | None = None, snapshots: Mapping[int | str, Snapshot] | None = None
) -> list[Mark]:
    """Return the marks in order of name. `chosen` is a competition's number, or the ladder.

    A caller that has `snapshots` of the ladder or of finished competitions passes them, to save reading them again.
    """
    known = snapshots or {}

    def snapshot_of(competition: NumberedCompetition) -> Snapshot:
        if competition.number in known:
            return known[competition.number]
        with open_competition(store, competition) as results:
            return results.snapshot()

    ladder, sources = known.get(LADDER) or store.snapshot(), _sources(store, chosen)
    ranking = snapshot_of(final) if (final := sources.get("final")) else ladder
    board, broken = ranking.leaderboard(), broken_bots(store)
    standings = {row.bot: row for row in board.standings if row.rated}
    versions = {ranking.entries[bot].name: ranking.entries[bot] for bot in ranking.field}
    titles = {kind: competition.title for kind, competition in sources.items()}
    in_play = {*ladder.field, *(final.field if final else ())}
    stages = snapshot_of(sources["knockout"]).stages_reached() if "knockout" in sources else {}
    scores = benchmark_scores(snapshot_of(sources["marking"])) if "marking" in sources else {}
    entrants = sorted(read_entrants(store).values(), key=lambda entrant: entrant.name.casefold())
    identical = {name: group for group in identical_choices(store) for name in group}
    submissions, marks = last_submissions(store), []
    for entrant in entrants:
        entry, row, last = entrant.current, standings.get(entrant.name), submissions.get(entrant.id)
        rated = versions.get(entrant.name)
        last_arrived = datetime.fromisoformat(last.arrived).isoformat(timespec="seconds") if last else None
        marks.append(
            Mark(
                id=entrant.platform_id,
                name=entrant.name,
                author=entry.author if entry else "",
                state=_state(entrant, in_play, last),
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
                source=final.title if final else LADDER,
                faults=row.faults if row else 0,
                knockout=stages.get(entrant.name),
                rated_sha256=rated.sha256 if rated and row else None,
                left_out=_why_left_out(entrant.name, ranking) if final and not row else None,
                knockout_source=titles.get("knockout"),
                marking_source=titles.get("marking"),
                admitted=entrant.admitted,
                broken=entrant.current_id in broken,
                marking=_marking_columns(scores, entrant.name),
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
    return tabulate(rows, headers, disable_numparse=True) + "\n"


def identical_files(names: Sequence[str]) -> str:
    return printable(f"Identical files: {listed(names)}.")


def marks_json(marks: Sequence[Mark]) -> str:
    return json.dumps([mark.columns() for mark in marks], indent=1) + "\n"


def marks_csv(marks: Sequence[Mark]) -> str:
    """Return text to be saved as UTF-8. It begins with a byte-order mark, or else Excel would garble accents."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(marks[0].columns() if marks else [field.name for field in fields(Mark) if field.name != "marking"])
    writer.writerows([_cell(column, value) for column, value in mark.columns().items()] for mark in marks)
    return "\ufeff" + text.getvalue()


MARKS_FORMATS = {"table": entrants_table, "csv": marks_csv, "json": marks_json}


def _sources(store: Store, chosen: int | str | None) -> dict[Kind, NumberedCompetition]:
    """Return the latest competition of each kind. If one is chosen, later ones are ignored, so its marks stay put."""
    competitions = read_competitions(store)
    if isinstance(chosen, int):
        if (one := find_competition(competitions, chosen)).state != "finished":
            raise Conflict(f"{one.title.capitalize()} gives no marks, because its state is {one.state}.")
        competitions = competitions[:chosen]
    kinds = [kind for kind in get_args(Kind) if kind != "final" or chosen != LADDER]
    return {kind: found for kind in kinds if (found := last_finished(competitions, kind))}


def _why_left_out(name: str, final: Snapshot) -> str:
    played = (final.entries[bot] for bot in final.scheduled if final.entries[bot].name == name)
    if entry := next(played, None):
        return "disqualified" if entry.disqualified else "withdrawn"
    return "didn't enter"


def _marking_columns(scores: dict[str, dict[str, BenchmarkScore]], entrant: str) -> dict[str, float | str | None]:
    return {
        f"{key}_{benchmark}": getattr(by_entrant[entrant], key) if entrant in by_entrant else None
        for benchmark, by_entrant in scores.items()
        for key in BenchmarkScore._fields
    }


def _state(entrant: Entrant, field: set[int], last: Submission | None) -> str:
    if entrant.withdrawn:
        return "withdrawn"
    if entrant.current:
        return "playing" if entrant.current_id in field else "waiting"
    return "refused" if last and last.state == "refused" else "joined"


def _notes(mark: Mark) -> list[str]:
    notes = {"benchmark": mark.benchmark, "late": mark.late, "last one refused": mark.last_refused and mark.version}
    notes |= {
        "not admitted": not mark.admitted,
        "doesn't start": mark.broken,
        "disqualified": mark.left_out == "disqualified",
    }
    return [note for note, applies in notes.items() if applies]


def _cell(column: str, value: object) -> object:
    if isinstance(value, list):
        value = ", ".join(value)
    if column == "submitted" and isinstance(value, str):
        return value[:19].replace("T", " ")  # A spreadsheet takes this form for a time. It is in UTC.
    if column != "id" and isinstance(value, str) and _NOT_READ_AS_TEXT.fullmatch(value):
        return f"'{value}"
    return spreadsheet_cell(value)
