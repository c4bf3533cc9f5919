"""These types are the JSON that the API takes and gives, and `openapi_document` describes the whole API.

The types' docstrings are published in that document.
"""

from importlib.metadata import version
from typing import Any, Literal

import msgspec
from msgspec import Struct

from arena.dominoes.exported import ExportedMatch, MatchSummary
from arena.league.submissions import MOST_DEALS, State, Verdict
from arena.results.numbered import Kind, ListedCompetition

LARGEST_NUMBER = 2**53 - 1
COMMIT = "^([0-9a-f]{40}|[0-9a-f]{64})$"
USUAL_MATCHES, MOST_MATCHES = 100, 1000
_ERRORS = {
    400: "The request is malformed.",
    401: "It needs a key, or the key is wrong.",
    403: "It isn't allowed.",
    404: "There is no such thing.",
    409: "The name is taken, or the league's present state doesn't allow it.",
    413: "The request is too large.",
    429: "Too many. Retry-After says how long to wait.",
    507: "The server's disk is nearly full.",
}
_NUMBER = {"type": "integer", "minimum": 0, "maximum": LARGEST_NUMBER}
_TEXT = {"type": "string"}
_UPLOAD = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}


class Error(Struct):
    error: str


class Joining(Struct):
    name: str
    code: str | None = None


class Joined(Struct):
    name: str
    key: str


class VersionStanding(Struct):
    """All of an entrant's versions are rated on today's scale. One with no match that counts has no rating."""

    version: int
    current: bool
    rating: float | None
    low: float | None
    high: float | None
    matches: int
    faults: int


class Me(Struct):
    name: str
    organiser: bool
    versions: list[VersionStanding] = []


class LeagueFacts(Struct):
    """max_size is in MiB."""

    name: str
    max_size: int
    max_files: int


class TrialStatus(Struct):
    """`score` is null before the first deal. `low` and `high` give its 95% interval, which holds at any moment."""

    against: str
    matches: int
    score: float | None
    low: float
    high: float
    faults: int
    verdict: Verdict


class SubmissionStatus(Struct, omit_defaults=True):
    """The report grows while it is checked. `ahead` counts the uploads that it is waiting for."""

    id: int
    state: State
    version: int | None
    report: str
    ahead: int
    trial: TrialStatus | None = None


class MatchList(Struct):
    """`next` is null when there are no more."""

    matches: list[MatchSummary]
    next: int | None


class NewCompetition(Struct, forbid_unknown_fields=True):
    """`duration` is a time budget, in seconds or as in "90m". `top` is how many enter a knockout.

    With `afresh`, a marking plays everyone, even if the last one lacks only some.
    """

    kind: Kind
    deals: int | None = None
    top: int | None = None
    duration: str | float | None = None
    admit: list[str] | Literal["all"] | None = None
    dry_run: bool = False
    afresh: bool = False


class CompetitionPlan(Struct):
    """`left_out` names the entrants that aren't admitted."""

    matches: int
    seconds: float
    entrants: list[str]
    left_out: list[str]


class CompetitionList(Struct):
    competitions: list[ListedCompetition]


_TYPES = [
    NewCompetition,
    CompetitionPlan,
    CompetitionList,
    ListedCompetition,
    Error,
    Joining,
    Joined,
    Me,
    LeagueFacts,
    SubmissionStatus,
    MatchList,
    ExportedMatch,
]


def openapi_document(url: str) -> dict[str, Any]:
    match = _parameter("match", _NUMBER, "The match's number.", "path")
    of_seat = {"parameters": [match, _parameter("seat", _NUMBER | {"maximum": 3}, "From 0.") | {"required": True}]}
    private = 400, 401, 403, 404, 429
    paths = {
        "/healthz": {"get": _operation("Whether it is serving.", None)},
        "/api/openapi.json": {"get": _operation("This document.", dict)},
        "/api/league": {"get": _operation("The league's name and limits.", LeagueFacts, 404)},
        "/api/me": {"get": _operation("Whose key this is.", Me, 401, 404, 429)},
        "/api/entrants": {
            "post": _operation("Join, and get a key.", Joined, 400, 403, 404, 409, 413, 429, 507, status=201)
            | {"requestBody": {"required": True, "content": _json(Joining)}}
        },
        "/api/submissions": {
            "post": _operation("Queue a bot.", SubmissionStatus, 400, 401, 403, 404, 413, 429, 507, status=202)
            | {"parameters": _upload_options()}
            | {"requestBody": {"required": False, "content": {"multipart/form-data": {"schema": _UPLOAD}}}}
        },
        "/api/submissions/{id}": {
            "parameters": [_parameter("id", _NUMBER, "As the upload was answered.", "path")],
            "get": _operation("For its owner and the organiser.", SubmissionStatus, 401, 403, 404, 429),
            "delete": _operation("Cancel it, unless it has been judged.", SubmissionStatus, 401, 403, 404, 409, 429),
        },
        **_competition_paths(),
        "/api/matches": {
            "get": _operation("Matches in order of number, without their hands.", MatchList, 400, 404)
            | {"parameters": _match_filters()}
        },
        "/api/matches/{match}": {
            "get": _operation("A match, once every seating of its deal is played.", ExportedMatch, 404)
            | {"parameters": [match]}
        },
        "/api/matches/{match}/log": {
            "get": _operation("What a seat logged. For its owner and the organiser.", None, *private) | of_seat
        },
        "/api/matches/{match}/transcript": {
            "get": _operation("What a seat was sent. For its owner and the organiser.", None, *private) | of_seat
        },
    }
    _, schemas = msgspec.json.schema_components(_TYPES, ref_template="#/components/schemas/{name}")
    return {
        "openapi": "3.1.0",
        "info": {"title": "domino-arena", "version": version("domino-arena")},
        "servers": [{"url": url.rstrip("/") or "/"}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def _competition_paths() -> dict[str, Any]:
    numbered = {"parameters": [_parameter("number", _NUMBER, "The competition's id.", "path")]}
    refusals = 401, 403, 404, 409, 429
    start = _operation("Start one. For the organiser.", ListedCompetition, 400, 413, *refusals, status=201)
    start["responses"]["200"] = {"description": "The plan of a dry run.", "content": _json(CompetitionPlan)}
    marks = _operation("The marks, as `arena league list` gives them. For the organiser.", list, 400, *refusals)
    by = _parameter("by", _TEXT | {"enum": ["entrant", "person"]}, "Whom each row is for.")
    return {
        "/api/competitions": {
            "get": _operation("Every final, knockout and marking.", CompetitionList, 404),
            "post": start | {"requestBody": {"required": True, "content": _json(NewCompetition)}},
        },
        "/api/competitions/{number}": numbered | {"get": _operation("Its state.", ListedCompetition, 404)},
        "/api/competitions/{number}/leaderboard": numbered
        | {"get": _operation("As leaderboard.json. Until it is revealed, for the organiser.", dict, *refusals)},
        "/api/competitions/{number}/reveal": numbered
        | {"post": _operation("Make a finished one public. For the organiser.", ListedCompetition, *refusals)},
        "/api/competitions/{number}/cancel": numbered
        | {"post": _operation("Stop one that is under way. For the organiser.", ListedCompetition, *refusals)},
        "/api/marks": {"get": marks | {"parameters": [_parameter("competition", _TEXT, "An id, or ladder."), by]}},
    }


def _upload_options() -> list[dict[str, Any]]:
    return [
        _parameter("check", {"type": "integer", "enum": [0, 1]}, "With 1, it isn't entered."),
        _parameter("against", _TEXT, "With check=1, it goes on to play a trial against this entrant or benchmark."),
        _parameter("deals", _NUMBER | {"minimum": 1, "maximum": MOST_DEALS}, "The trial plays this many."),
        _parameter("version", _NUMBER | {"minimum": 1}, "One of the entrant's own versions, in place of a file."),
        _parameter("commit", _TEXT | {"pattern": COMMIT}, "The git commit that the file was packed from."),
    ]


def _match_filters() -> list[dict[str, Any]]:
    limit = {"type": "integer", "minimum": 1, "maximum": MOST_MATCHES, "default": USUAL_MATCHES}
    return [
        _parameter("bot", _TEXT, "Only matches of this bot."),
        _parameter("against", _TEXT, "Only matches with this bot."),
        _parameter("result", {"type": "string", "enum": ["won", "lost", "fault"]}, "won and lost need bot."),
        _parameter("limit", limit, "The most to give."),
        _parameter("after", _NUMBER, "The last answer's next."),
    ]


def _operation(summary: str, gives: type | None, *errors: int, status: int = 200) -> dict[str, Any]:
    """Describe one operation. If `gives` is None, the answer is plain text."""
    content = _json(gives) if gives else {"text/plain": {"schema": _TEXT}}
    responses = {str(status): {"description": "Done.", "content": content}}
    responses |= {str(code): {"description": _ERRORS[code], "content": _json(Error)} for code in errors}
    return {"summary": summary, "responses": responses} | ({"security": [{"key": []}]} if 401 in errors else {})


def _json(shape: type) -> dict[str, Any]:
    plain: dict[type, dict[str, str]] = {dict: {"type": "object"}, list: {"type": "array"}}
    schema = plain.get(shape, {"$ref": f"#/components/schemas/{shape.__name__}"})
    return {"application/json": {"schema": schema}}


def _parameter(name: str, schema: dict[str, Any], description: str, place: str = "query") -> dict[str, Any]:
    return {"name": name, "in": place, "required": place == "path", "schema": schema, "description": description}
