"""These routes take a bot for a submission, a check or a trial, and show how that is going.

The bot is an uploaded file, or a draft: files that the league has already, perhaps with text from the editor.
"""

import contextlib
import re
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from typing import IO

import trio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.league.checks import find_opponent, kept_results, kept_source
from arena.league.deadlines import may_submit_now, now, stored_time
from arena.league.disk import room_for_uploads
from arena.league.drafts import MOST_TEXT, find_base, pack
from arena.league.entrants import Entrant
from arena.league.folder import League
from arena.league.keys import ORGANISER
from arena.league.states import Conflict
from arena.league.submissions import MOST_DEALS, PACKED, Submission, TrialScore, read_submission
from arena.league.uploads import cancel_upload, enqueue, just_sent, require_may_upload
from arena.web.server import answers, visitors
from arena.web.server.context import contest_of, context_of
from arena.web.server.middleware import SMALL_BODY
from arena.web.server.openapi import COMMIT, SubmissionStatus, TrialStatus
from arena.web.server.receiving import receive_file, require_disk_space
from arena.web.server.refusals import Refusal

MOST_WAITING = 10  # Each entrant may have this many uploads in the queue.


async def upload_by_api(request: Request) -> Response:
    entrant, options = await visitors.require_entrant(request), dict(request.query_params)
    version = answers.number_in(options, "version", 1)
    if version and request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise Refusal(400, "Send a file or name a version, but not both.")
    upload = await _take(request, entrant, options, f"v{version}" if version else None, None, by_form=False)
    return answers.json(await _as_json(request, upload), 202)


async def upload_by_form(request: Request) -> Response:
    entrant = await visitors.require_entrant(request)
    return answers.redirect(request, f"submissions/{(await _take(request, entrant, dict(request.query_params))).id}")


async def draft_by_form(request: Request) -> Response:
    entrant = await visitors.require_entrant(request)
    request.scope["body_limit"] = 6 * MOST_TEXT + SMALL_BODY  # A line end, as a browser sends it, takes six bytes.
    form = dict(await answers.form_pairs(request, keep_blank=True))
    upload = await _take(request, entrant, form | dict(request.query_params), form.get("base", ""), form.get("text"))
    return answers.redirect(request, f"submissions/{upload.id}")


async def submission_by_api(request: Request) -> Response:
    if request.method == "DELETE":
        return answers.json(await _as_json(request, await _cancel(request)))
    return answers.json(await _as_json(request, await find_submission(request)))


async def cancel_by_form(request: Request) -> Response:
    with contextlib.suppress(Conflict):  # It ended just before, as its page will show.
        await _cancel(request)
    return answers.redirect(request, f"submissions/{answers.number_in_path(request, 'id')}")


async def submission_page(request: Request) -> Response:
    who, submission = await visitors.require_holder(request), await find_submission(request)
    back = f"organiser/entrants/{submission.entrant}" if who == ORGANISER else "me"
    outcome = await outcome_of(request, submission, is_own=who != ORGANISER)
    return await answers.page(request, "submission.html", submission=submission, outcome=outcome, back=back)


async def find_submission(request: Request) -> Submission:
    """Return the submission that the address names, as it stands, if it is this visitor's to see."""
    context, contest, who = context_of(request), contest_of(request), await visitors.require_holder(request)
    stored = await context.in_thread(read_submission, contest.store, answers.number_in_path(request, "id"))
    if stored is None:
        raise Refusal(404, "There is no such submission.")
    visitors.require_owner(who, stored.entrant)
    return contest.checks.as_it_stands(stored)


async def outcome_of(request: Request, submission: Submission, is_own: bool = True) -> dict[str, object]:
    """Return what outcome.html shows of a submission."""
    context, contest = context_of(request), contest_of(request)
    league, score = contest.league, submission.score

    def read() -> dict[str, object]:
        has_files = is_own and submission.kind == "check" and kept_source(league, submission.id).is_dir()
        has_passed = submission.state == "passed" or score is not None
        return {
            "opponent": _opponent_of(league, submission),
            "has_replays": score is not None and kept_results(league, submission.id).is_dir(),
            "may_edit": has_files,
            "may_submit": has_files and has_passed and may_submit_now(league, submission.entrant),
        }

    report = context.private_paths.hide(submission.report)
    shown = {"submission": submission, "report": report, "ahead": contest.checks.ahead_of(submission)}
    return shown | await context.in_thread(read)


async def _take(
    request: Request,
    entrant: Entrant,
    options: Mapping[str, str],
    base: str | None = None,
    text: str | None = None,
    by_form: bool = True,
) -> Submission:
    """Queue the request's file or, given a `base`, that draft. A form that arrives twice makes one submission."""
    context, contest = context_of(request), contest_of(request)
    league = contest.league
    upload = await context.in_thread(_asked_for, league, entrant, options)
    last = await context.in_thread(just_sent, league, entrant.id) if by_form else None
    if last is None:  # Otherwise this may be that one again, which the limits must let by.
        await context.in_thread(require_may_upload, league, upload)
    if sum(one.entrant == entrant.id for one in contest.checks.pending) >= MOST_WAITING:
        raise Refusal(429, f"You have {MOST_WAITING} uploads waiting, so let one finish first.", 10)
    context.limits.uploads.spend(entrant.id)
    with context.limits.uploading.holding(entrant.id), tempfile.TemporaryFile(dir=league.folder) as file:
        if base is None:
            name, fields = await receive_file(request, file, league)
            upload = replace(
                await context.in_thread(_asked_for, league, entrant, {**fields, **options}), file_name=name
            )
        else:
            upload = await context.in_thread(_pack_draft, league, entrant, upload, base, text, file)
        # An upload arrives with its last byte. Once it is stored it must be queued, even if the client has gone.
        with trio.CancelScope(shield=True):
            upload = replace(upload, arrived=stored_time(now()))
            upload = await context.in_thread(enqueue, contest.league, upload, file, may_repeat=not by_form)
            await contest.checks.read_again()
    return upload


def _asked_for(league: League, entrant: Entrant, options: Mapping[str, str]) -> Submission:
    """Read an upload's options. A form's buttons share its choice of opponent, so they say which of them wants it."""
    is_check = "try" in options or answers.number_in(options, "check", most=1)
    against = options.get("opponent" if "try" in options else "against")
    deals, commit = answers.number_in(options, "deals", 1, MOST_DEALS), options.get("commit")
    if against is not None and not is_check:
        raise Refusal(400, "A trial isn't entered, so against needs check=1.")
    if deals and against is None:
        raise Refusal(400, "deals is for a trial, so say what it is against.")
    if commit is not None and not re.fullmatch(COMMIT, commit):
        raise Refusal(400, "commit must be the whole hash of a git commit.")
    return Submission(
        entrant=entrant.id,
        arrived=stored_time(now()),
        kind="check" if is_check else "upload",
        against=None if against is None else find_opponent(league, against, entrant.id),
        deals=deals,
        commit=commit,
    )


def _pack_draft(
    league: League, entrant: Entrant, upload: Submission, key: str, text: str | None, file: IO[bytes]
) -> Submission:
    require_disk_space(league.folder, room_for_uploads(league))
    base = find_base(league, entrant, key)
    is_edited = pack(base, file, text)
    file.seek(0)
    name = f"{base.title}{' (edited)' if is_edited else ''}{PACKED}"
    return replace(upload, file_name=name, commit=None if is_edited else base.commit)


async def _cancel(request: Request) -> Submission:
    contest, who = contest_of(request), await visitors.require_holder(request)
    submission, by = await find_submission(request), "the organiser" if who == ORGANISER else "its entrant"
    cancelled = await context_of(request).in_thread(cancel_upload, contest.league, submission.id, by)
    await contest.checks.read_again()
    contest.play.wake()
    return cancelled


async def _as_json(request: Request, one: Submission) -> SubmissionStatus:
    context, contest, trial = context_of(request), contest_of(request), None
    if opponent := await context.in_thread(_opponent_of, contest.league, one):
        so_far = one.score or TrialScore()
        trial = TrialStatus(
            opponent, so_far.matches, so_far.score, so_far.low, so_far.high, so_far.faults, so_far.verdict
        )
    report = context.private_paths.hide(one.report)
    return SubmissionStatus(one.id, one.state, one.version, report, contest.checks.ahead_of(one), trial)


def _opponent_of(league: League, submission: Submission) -> str:
    return "" if submission.against is None else league.store.entries()[submission.against].name


ROUTES = [
    Route("/api/submissions", upload_by_api, methods=["POST"]),
    Route("/api/submissions/{id}", submission_by_api, methods=["GET", "DELETE"]),
    Route("/submissions", upload_by_form, methods=["POST"]),
    Route("/drafts", draft_by_form, methods=["POST"]),
    Route("/submissions/{id}", submission_page),
    Route("/submissions/{id}/cancel", cancel_by_form, methods=["POST"]),
]
