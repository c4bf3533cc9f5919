"""Whether leaderboard files say what the matches give."""

import csv
import io
import json
import math
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

import msgspec

from arena.errors import InputError
from arena.ratings.standings import RATING_METHOD, Leaderboard
from arena.records.exported import Mismatch, read_as
from arena.render.text.leaderboard import as_markdown
from arena.storage.results.site import MissingFile, SiteSource
from arena.storage.snapshot import Snapshot

JSON, CSV, MARKDOWN = "leaderboard.json", "leaderboard.csv", "leaderboard.md"
# By rating method: the keys that were added later, which its files may lack.
_OPTIONAL = {1: {"rating_method", "anchor", "champion", "bracket", "benchmark", "rated"}, 2: set()}
# Another machine's arithmetic may round the last digit the other way.
_LEEWAY = {"rating": 0.11, "low": 0.11, "high": 0.11}
_LONGEST_CSV_ROW = 4000


@dataclass(frozen=True)
class LeaderboardFiles:
    """Those that are there."""

    texts: dict[str, bytes]
    claim: dict[str, Any]  # What the JSON holds.

    @classmethod
    def read(cls, place: SiteSource, required: Collection[str] = ()) -> "LeaderboardFiles":
        texts = {}
        for name in (JSON, CSV, MARKDOWN):
            try:
                texts[name] = place.read(name)
            except MissingFile:
                if name in required:
                    raise
        files = cls(texts, read_as(dict[str, Any], texts[JSON], place.address(JSON)) if JSON in texts else {})
        if type(files.method) is not int or files.method not in _OPTIONAL:
            raise InputError(
                f"{place.address(JSON)} has rating method {files.method!r:.20}, and this arena knows up to "
                f"{RATING_METHOD}. Upgrade domino-arena."
            )
        return files

    @property
    def method(self) -> Any:
        return self.claim.get("rating_method", 1)

    def difference(self, board: Leaderboard, ignored: Collection[str] = ()) -> str | None:
        """The first between the JSON and `board`."""
        due = {key: value for key, value in asdict(board).items() if key not in ignored}
        return _difference(self.claim, due, "", _OPTIONAL[self.method])

    def check(self, snapshot: Snapshot, first_release: bool, ignored: Collection[str] = ()) -> list[str]:
        """`first_release` says whether that may have written them."""
        board = snapshot.leaderboard(self.method)
        if problem := self.difference(board, ignored):
            raise Mismatch(f"{JSON} doesn't follow from the matches: {problem}.")
        if CSV in self.texts:
            _check_csv(self.texts[CSV], board)
        if MARKDOWN in self.texts:
            _check_markdown(self.texts[MARKDOWN], self.claim)
        notes = [] if self.method == RATING_METHOD else [_older_method(snapshot, board, first_release)]
        return [*notes, f"The standings follow from the matches, in {', '.join(self.texts)}."]


def _older_method(snapshot: Snapshot, board: Leaderboard, first_release: bool) -> str:
    said = f"{JSON} is checked by rating method 1, that of the first release, which doesn't rate benched matches."
    then, now = ([(row.bot, row.rating) for row in each.standings] for each in (board, snapshot.leaderboard()))
    if then == now:
        return said
    if not first_release:
        raise Mismatch(f"{JSON} is rated by method 1, though these results are from a release that rates by method 2.")
    return f"{said} Today's method gives other ratings, with {now[0][0]} on top."


def _check_csv(text: bytes, board: Leaderboard) -> None:
    if len(text) > _LONGEST_CSV_ROW * (1 + len(board.standings)):
        raise Mismatch(f"{CSV} doesn't follow from the matches: it is far too long.")
    try:
        reader = csv.DictReader(io.StringIO(text.decode("utf-8-sig"), newline=""))
        rows = [{key: _cell(key, cell) for key, cell in row.items()} for row in reader]
    except (csv.Error, UnicodeError) as error:
        raise InputError(f"{CSV} isn't CSV: {error}.") from None
    due = [{**asdict(row), "bot": _cell("bot", row.bot)} for row in board.standings]
    if problem := _difference(rows, due, "standings", _OPTIONAL[board.rating_method]):
        raise Mismatch(f"{CSV} doesn't follow from the matches: {problem}.")


def _check_markdown(text: bytes, claim: dict[str, Any]) -> None:
    """Against the JSON, which has been checked, because that was rounded on the same machine."""
    try:
        due = as_markdown(msgspec.convert(claim, Leaderboard))
    except msgspec.ValidationError as error:
        raise InputError(f"{JSON} is malformed: {error}.") from None
    # Padding depends on the version of tabulate, so only what a reader sees is compared.
    written = text[: 10 * len(due.encode())].decode("utf-8-sig", errors="replace")
    for line, due_line in zip_longest(_visible_lines(written), _visible_lines(due), fillvalue=""):
        if line != due_line:
            raise Mismatch(f"{MARKDOWN} doesn't follow from the matches: {line!r:.200} should be {due_line!r:.200}.")
    if len(text) > 10 * len(due.encode()):
        raise Mismatch(f"{MARKDOWN} doesn't follow from the matches: it is far too long.")


def _visible_lines(markdown: str) -> list[str]:
    lines = ("|".join(cell.strip() for cell in line.split("|")) for line in markdown.split("\n"))
    return ["|-|" if re.fullmatch(r"[|:-]+", line) else line for line in lines if line]


def _difference(claimed: Any, due: Any, place: str, optional: Collection[str]) -> str | None:
    if isinstance(due, dict) and isinstance(claimed, dict):
        owner = f"{due['bot']}'s " if "bot" in due else ""
        against = f" against {due['against']}" if "against" in due else ""
        keys = [key for key in due if key in claimed or key not in optional]
        found = (_difference(claimed.get(key), due[key], f"{key}{against}", optional) for key in keys)
        return next((owner + problem for problem in found if problem), None)
    if isinstance(due, list) and isinstance(claimed, list):
        if len(due) != len(claimed):
            return f"{place} should have {len(due)} rows, not {len(claimed)}"
        return next(filter(None, (_difference(a, b, place, optional) for a, b in zip(claimed, due, strict=True))), None)
    if isinstance(due, float) and type(claimed) in (int, float) and abs(claimed) < 1e15:
        agree = math.isclose(claimed, due, abs_tol=_LEEWAY.get(place, 0))
    else:
        agree = claimed == due
    return None if agree else f"{place} should be {due!r:.80}, not {claimed!r:.80}"


def _cell(key: str, text: object) -> object:
    if not isinstance(text, str):
        return text
    if key == "bot":
        return text.lstrip("'")  # The quote that disarms a formula.
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text
