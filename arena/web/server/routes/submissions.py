"""These routes take the upload of a bot, and show how its check is going.

An upload is parsed as it streams into a temporary file, so its size and the free disk are checked on the way.
"""

import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import IO

import trio
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.deadlines import now
from arena.league.disk import SPARE_DISK, room_for_uploads
from arena.league.folder import League
from arena.league.keys import ORGANISER
from arena.league.submissions import Submission, read_submission
from arena.league.uploads import cancel_upload, enqueue, require_may_upload
from arena.web.server import answers, visitors
from arena.web.server.context import contest_of, context_of
from arena.web.server.middleware import SMALL_BODY
from arena.web.server.openapi import SubmissionStatus
from arena.web.server.refusals import Refusal

MOST_WAITING = 10  # Each entrant may have this many uploads in the queue.
MIB = 1024 * 1024
_MOST_PARTS = 8
_NO_FILE = "Send the bot as multipart form data, in one part called file."


async def upload_by_api(request: Request) -> Response:
    return answers.json(_as_json(request, await _upload(request)), 202)


async def upload_by_form(request: Request) -> Response:
    return answers.redirect(request, f"submissions/{(await _upload(request)).id}")


async def submission_by_api(request: Request) -> Response:
    if request.method == "DELETE":
        return answers.json(_as_json(request, await _cancel(request)))
    return answers.json(_as_json(request, await _find(request, await visitors.require_holder(request))))


async def cancel_by_form(request: Request) -> Response:
    return answers.redirect(request, f"submissions/{(await _cancel(request)).id}")


async def submission_page(request: Request) -> Response:
    who = await visitors.require_holder(request)
    submission = await _find(request, who)
    back = f"organiser/entrants/{submission.entrant}" if who == ORGANISER else "me"
    ahead = contest_of(request).checks.ahead_of(submission)
    return await answers.page(request, "submission.html", submission=submission, ahead=ahead, back=back)


def require_disk_space(folder: Path, needed: int = SPARE_DISK) -> None:
    if shutil.disk_usage(folder).free < needed:
        raise Refusal(507, "The server's disk is nearly full, so try again when the organiser has made room.")


async def receive_file(request: Request, file: IO[bytes], league: League) -> str:
    """Write the part called `file`, and return the sender's name for it."""
    max_size = league.settings.max_size
    too_large = Refusal(413, f"The upload is over this league's limit of {max_size:,} MiB.")
    request.scope["body_limit"] = limit = max_size * MIB + SMALL_BODY
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise Refusal(400, _NO_FILE)

    def take(chunk: bytes) -> None:
        require_disk_space(league.folder, room_for_uploads(league))
        form.parser.write(chunk)

    try:
        form = _Form(options[b"boundary"], file)
        async for chunk in request.stream():
            await trio.to_thread.run_sync(take, chunk)
    except FormParserError:
        raise Refusal(400, _NO_FILE) from None
    except Refusal as refusal:
        raise too_large if refusal.status == 413 else refusal from None
    if not form.ended or form.file_name is None:
        raise Refusal(400, _NO_FILE)
    if not file.tell():
        raise Refusal(400, "The file is empty, so choose the bot's file or a zip of its folder.")
    await trio.to_thread.run_sync(file.seek, 0)
    return form.file_name


async def _upload(request: Request) -> Submission:
    context, contest, entrant = context_of(request), contest_of(request), await visitors.require_entrant(request)
    league, check_only = contest.league, bool(answers.number_in(request.query_params, "check", most=1))
    await context.in_thread(require_may_upload, league, entrant.id, now(), check_only)
    if sum(one.entrant == entrant.id for one in contest.checks.pending) >= MOST_WAITING:
        raise Refusal(429, f"You have {MOST_WAITING} uploads waiting, so let one finish first.", 10)
    context.limits.uploads.spend(entrant.id)
    with context.limits.uploading.holding(entrant.id), tempfile.TemporaryFile(dir=league.folder) as file:
        name = await receive_file(request, file, league)
        # An upload arrives with its last byte. Once it is stored it must be queued, even if the client has gone.
        with trio.CancelScope(shield=True):
            submission = await context.in_thread(enqueue, contest.league, entrant.id, file, name, now(), check_only)
            await contest.checks.read_again()
    return submission


async def _cancel(request: Request) -> Submission:
    contest, who = contest_of(request), await visitors.require_holder(request)
    submission, by = await _find(request, who), "the organiser" if who == ORGANISER else "its entrant"
    cancelled = await context_of(request).in_thread(cancel_upload, contest.league, submission.id, by)
    await contest.checks.read_again()
    contest.play.wake()
    return cancelled


async def _find(request: Request, who: int) -> Submission:
    context, contest = context_of(request), contest_of(request)
    number = answers.number_in_path(request, "id")
    stored = await context.in_thread(read_submission, contest.store, number)
    if stored is None:
        raise Refusal(404, "There is no such submission.")
    visitors.require_owner(who, stored.entrant)
    submission = contest.checks.as_it_stands(stored)
    return replace(submission, report=context.private_paths.hide(submission.report))


def _as_json(request: Request, one: Submission) -> SubmissionStatus:
    return SubmissionStatus(one.id, one.state, one.version, one.report, contest_of(request).checks.ahead_of(one))


class _Form:
    def __init__(self, boundary: bytes, file: IO[bytes]) -> None:
        self.file_name: str | None = None
        self.ended = False
        self._file = file
        self._parts = 0
        self._headers = b""
        self._in_file = False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": lambda: self._on_header(b"\n", 0, 1),
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": self._on_data,
                "on_end": self._on_end,
            },
        )

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]
        if len(self._headers) > SMALL_BODY:
            raise Refusal(400, _NO_FILE)

    def _on_headers_finished(self) -> None:
        disposition = re.search(rb"(?im)^content-disposition(.*)", self._headers)
        options = parse_options_header(disposition[1] if disposition else b"")[1]
        self._headers, self._parts, self._in_file = b"", self._parts + 1, options.get(b"name") == b"file"
        if self._parts > _MOST_PARTS or (self._in_file and self.file_name is not None):
            raise Refusal(400, "Send one file, which for a bot of several is a zip of its folder.")
        if self._in_file:
            self.file_name = options.get(b"filename", b"").decode(errors="replace")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._in_file:
            self._file.write(data[start:end])

    def _on_end(self) -> None:
        self.ended = True


ROUTES = [
    Route("/api/submissions", upload_by_api, methods=["POST"]),
    Route("/api/submissions/{id}", submission_by_api, methods=["GET", "DELETE"]),
    Route("/submissions", upload_by_form, methods=["POST"]),
    Route("/submissions/{id}", submission_page),
    Route("/submissions/{id}/cancel", cancel_by_form, methods=["POST"]),
]
