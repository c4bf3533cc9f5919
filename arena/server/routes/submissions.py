"""Uploading a bot, and following its check."""

import tempfile
from dataclasses import replace

import trio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.admission import now
from arena.league.uploads import enqueue, require_may_upload
from arena.server import answers, shapes, visitors
from arena.server.context import contest_of, context_of
from arena.server.keys import ORGANISER
from arena.server.refusals import Refusal
from arena.server.upload_stream import receive_file
from arena.storage.submissions import Submission, read_submission

MOST_WAITING = 10  # For each entrant.


async def upload_by_api(request: Request) -> Response:
    return answers.json(_as_json(request, await _upload(request)), 202)


async def upload_by_form(request: Request) -> Response:
    return answers.redirect(request, f"submissions/{(await _upload(request)).id}")


async def submission_by_api(request: Request) -> Response:
    return answers.json(_as_json(request, await _find(request, await visitors.require_holder(request))))


async def submission_page(request: Request) -> Response:
    who = await visitors.require_holder(request)
    submission = await _find(request, who)
    back = f"organiser/entrants/{submission.entrant}" if who == ORGANISER else "me"
    ahead = contest_of(request).checks.ahead_of(submission)
    return await answers.page(request, "submission.html", submission=submission, ahead=ahead, back=back)


async def _upload(request: Request) -> Submission:
    context, contest, entrant = context_of(request), contest_of(request), await visitors.require_entrant(request)
    league, check_only = contest.league, bool(answers.number_in(request.query_params, "check", most=1))
    await context.in_thread(require_may_upload, league, entrant.id, now(), check_only)
    if sum(one.entrant == entrant.id for one in contest.checks.pending) >= MOST_WAITING:
        raise Refusal(429, f"You have {MOST_WAITING} uploads waiting, so let one finish first.", 10)
    context.limits.uploads.spend(entrant.id)
    with context.limits.uploading.holding(entrant.id), tempfile.TemporaryFile(dir=league.folder) as file:
        name = await receive_file(request, file, league.folder, league.config.max_size)
        # It arrives with its last byte. Once it is stored it must be queued, even if the client has gone.
        with trio.CancelScope(shield=True):
            submission = await context.in_thread(enqueue, contest.league, entrant.id, file, name, now(), check_only)
            contest.checks.add(submission)
    return submission


async def _find(request: Request, who: int) -> Submission:
    context, contest = context_of(request), contest_of(request)
    number = answers.number_in_path(request, "id")
    under_way = next((one for one in contest.checks.pending if one.id == number), None)
    stored = under_way or await context.in_thread(read_submission, contest.store, number)
    if stored is None:
        raise Refusal(404, "There is no such submission.")
    visitors.require_owner(who, stored.entrant)
    submission = contest.checks.as_it_stands(stored)
    return replace(submission, report=context.private_paths.hide(submission.report))


def _as_json(request: Request, one: Submission) -> shapes.Submission:
    return shapes.Submission(one.id, one.state, one.version, one.report, contest_of(request).checks.ahead_of(one))


ROUTES = [
    Route("/api/submissions", upload_by_api, methods=["POST"]),
    Route("/api/submissions/{id}", submission_by_api),
    Route("/submissions", upload_by_form, methods=["POST"]),
    Route("/submissions/{id}", submission_page),
]
