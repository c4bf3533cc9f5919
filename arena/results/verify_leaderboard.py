"""This module checks that leaderboard files say what the matches give."""

import csv
import io
import json
import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from arena.dominoes.exported import Mismatch, read_as
from arena.dominoes.rules import LATER_OPTIONS, Rules
from arena.errors import InputError
from arena.results import format_1
from arena.results.league_results import with_bracket
from arena.results.readers import MissingFile, SiteReader
from arena.results.snapshot import Snapshot
from arena.results.standings import RATING_METHOD, Leaderboard

JSON, CSV = "leaderboard.json", "leaderboard.csv"
# The files of each rating method may lack these keys.
_LATEST_KEYS = {"competition", "kind", "rounds", "disqualified", "partners"}
_OPTIONAL: dict[int, Collection[str]] = {1: format_1.LATER_KEYS | _LATEST_KEYS, RATING_METHOD: _LATEST_KEYS}
# Another machine's arithmetic may round the last digit the other way.
_LEEWAY = {"rating": 0.11, "low": 0.11, "high": 0.11}
_LONGEST_CSV_ROW = 4000
BRACKET_KEYS = ("champion", "bracket")


@dataclass(frozen=True)
class LeaderboardFiles:
    """These are the leaderboard files that a folder or a site has."""

    texts: dict[str, bytes]
    claim: dict[str, Any]  # The claim is what the JSON holds.

    @classmethod
    def read(
        cls, place: SiteReader, required: Collection[str] = (), names: Sequence[str] = (JSON, CSV)
    ) -> "LeaderboardFiles":
        """Read the files of these names, of which the first is the JSON."""
        texts, main = {}, names[0]
        for name in names:
            try:
                texts[name] = place.read(name)
            except MissingFile:
                if name in required:
                    raise
        files = cls(texts, read_as(dict[str, Any], texts[main], place.address(main)) if main in texts else {})
        if type(files.method) is not int or files.method not in _OPTIONAL:
            raise InputError(
                f"{place.address(main)} has rating method {files.method!r:.20}, and this arena knows up to "
                f"{RATING_METHOD}. Upgrade domino-arena."
            )
        return files

    @property
    def method(self) -> Any:
        return self.claim.get("rating_method", 1)

    def due(self, snapshot: Snapshot) -> Leaderboard:
        """Return what the files should say, by the rating method that they name."""
        return format_1.leaderboard_by_method_1(snapshot) if self.method == 1 else snapshot.leaderboard()

    def difference(self, board: Leaderboard, ignored: Collection[str] = ()) -> str | None:
        """Describe the first difference between the JSON and `board`, if there is one."""
        due = {key: value for key, value in asdict(board).items() if key not in ignored}
        claim = self.claim
        if isinstance(rules := claim.get("rules"), dict):  # An option that isn't named is at its default.
            claim = claim | {"rules": {key: getattr(Rules(), key) for key in LATER_OPTIONS} | rules}
        return _difference(claim, due, "", _OPTIONAL[self.method])

    def check(
        self, snapshot: Snapshot, first_release: bool, ignored: Collection[str] = (), knockout: Snapshot | None = None
    ) -> list[str]:
        """Check the files against the snapshot, and their bracket against a league's latest knockout.

        `first_release` says whether that release may have written them.
        """
        board = with_bracket(self.due(snapshot), knockout.leaderboard() if knockout else None)
        if problem := self.difference(board, ignored):
            raise Mismatch(f"{next(iter(self.texts))} doesn't follow from the matches: {problem}.")
        if CSV in self.texts:
            _check_csv(self.texts[CSV], board)
        notes = [] if self.method == RATING_METHOD else [format_1.note_on_method_1(snapshot, board, first_release)]
        return [*notes, f"The standings follow from the matches, in {', '.join(self.texts)}."]


def is_outdated(files: LeaderboardFiles, stored: Snapshot) -> bool:
    """Say whether later play has left the files behind. A folder's leaderboard is written when play stops."""
    if _fits(files, stored, ignored=["name", *BRACKET_KEYS]):
        return False
    matches, rounds = files.claim.get("matches"), len(stored.rounds)
    if files.claim.get("complete") is False and isinstance(matches, int):
        under_way = rounds > 1 and (stored.more_to_come or not stored.is_complete(stored.rounds[-1]))
        if matches < len((stored.outcomes if under_way else stored.counted()).match):
            return True
    most_rounds = rounds if stored.more_to_come else rounds - 1
    then = files.claim.get("rounds")
    counts = [min(then, most_rounds)] if type(then) is int else reversed(range(most_rounds + 1))
    return any(_fits(files, stored.after(count), ignored=["name", "complete", *BRACKET_KEYS]) for count in counts)


def _fits(files: LeaderboardFiles, snapshot: Snapshot, ignored: Sequence[str]) -> bool:
    same_size = files.claim.get("matches") == len(snapshot.counted().match)  # Counting is far quicker than rating.
    return same_size and not files.difference(files.due(snapshot), ignored)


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
        return text.lstrip("'")  # A leading quote may have been added to disarm a formula.
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text
