"""Whether leaderboard files say what the matches give."""

import csv
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.ratings.standings import Leaderboard
from arena.records.exported import Mismatch

# Later releases may add keys, so files that lack those still pass. They must have these.
_ALWAYS = {"rules", "matches", "complete", "standings", "head_to_head", "rank", "bot", "against", "score"}
_ALWAYS |= {"rating", "low", "high", "wins", "faults"}
# Another machine's arithmetic may round the last digit the other way.
_LEEWAY = {"rating": 0.11, "low": 0.11, "high": 0.11}


def check_json(claim: dict[str, Any], board: Leaderboard) -> None:
    if problem := difference(claim, board):
        raise Mismatch(f"leaderboard.json doesn't follow from the matches: {problem}.")


def check_csv(path: Path, board: Leaderboard) -> None:
    try:
        with path.open(newline="", encoding="utf-8") as file:
            rows = [{key: _cell(key, text) for key, text in row.items()} for row in csv.DictReader(file)]
    except (csv.Error, UnicodeError) as error:
        raise InputError(f"{path} isn't CSV: {error}.") from None
    due = [{**asdict(row), "bot": _cell("bot", row.bot)} for row in board.standings]
    if problem := _difference(rows, due, "standings"):
        raise Mismatch(f"leaderboard.csv doesn't follow from the matches: {problem}.")


def difference(claim: dict[str, Any], board: Leaderboard) -> str | None:
    return _difference(claim, asdict(board), "")


def _difference(claimed: Any, due: Any, place: str) -> str | None:
    if isinstance(due, dict) and isinstance(claimed, dict):
        owner = f"{due['bot']}'s " if "bot" in due else ""
        against = f" against {due['against']}" if "against" in due else ""
        keys = [key for key in due if key in claimed or key in _ALWAYS]
        found = (_difference(claimed.get(key), due[key], f"{key}{against}") for key in keys)
        return next((owner + problem for problem in found if problem), None)
    if isinstance(due, list) and isinstance(claimed, list):
        if len(due) != len(claimed):
            return f"{place} should have {len(due)} rows, not {len(claimed)}"
        return next(filter(None, (_difference(*pair, place) for pair in zip(claimed, due, strict=True))), None)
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
