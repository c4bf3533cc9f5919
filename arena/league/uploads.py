"""Entrants' own submissions wait in uploads/ until they are judged, so they survive a kill meanwhile."""

import hashlib
import os
import re
import shutil
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

import trio

from arena.files import disk_used, remove_folder
from arena.league.checks import TakeTurn, check_upload
from arena.league.deadlines import (
    DailyLimitReached,
    NotAllowed,
    now,
    require_may_check,
    require_may_submit,
    why_late,
)
from arena.league.disk import room_left
from arena.league.entrants import get_entrant
from arena.league.folder import UPLOADS, League
from arena.league.judging import judge, store_decision
from arena.league.states import Conflict
from arena.league.submissions import (
    Submission,
    pending_submissions,
    put_submission,
    put_unless_cancelled,
    read_submission,
    submissions_of,
)
from arena.play.pool import Pool
from arena.progress import OnProgress

_TWICE_WITHIN = timedelta(seconds=15)


def require_may_upload(league: League, upload: Submission) -> None:
    """Raise unless the entrant may make this upload. A mere check is outside the deadline and the daily limit."""
    if upload.kind == "check":
        require_may_check(league, get_entrant(league, upload.entrant))
    elif upload.kind == "upload":  # The organiser may upload for an entrant at any time.
        require_may_submit(league, get_entrant(league, upload.entrant), datetime.fromisoformat(upload.arrived))


def enqueue(league: League, upload: Submission, content: IO[bytes], may_repeat: bool = True) -> Submission:
    """Put the upload on the disk, and return it as stored. Its `file_name` is the sender's, and may be anything.

    Unless it `may_repeat`, one that is just like the entrant's last is taken to be that one, sent twice.
    """
    uploads, file_name = league.folder / UPLOADS, _safe_file_name(upload.file_name)
    uploads.mkdir(mode=0o700, exist_ok=True)
    draft = uploads / f".{os.urandom(8).hex()}"
    draft.mkdir()
    try:
        with (draft / file_name).open("w+b") as file:
            shutil.copyfileobj(content, file)
            file.seek(0)
            upload = replace(upload, file_name=file_name, fingerprint=hashlib.file_digest(file, "sha256").hexdigest())
            os.fsync(file.fileno())
        room_left(league, entrant := get_entrant(league, upload.entrant), disk_used(draft))
        with league.store.database.transaction():
            last = None if may_repeat else just_sent(league, upload.entrant)
            if last and _request_of(last) == _request_of(upload):
                return last
            require_may_upload(league, upload)
            late = (
                upload.kind != "check"
                and not upload.benchmark
                and why_late(league, datetime.fromisoformat(upload.arrived), entrant)
            )
            submission = put_submission(league.store, replace(upload, late=bool(late)))
            remove_folder(upload_path(league, submission).parent)  # A kill before a row is saved leaves its folder.
            draft.rename(upload_path(league, submission).parent)
    finally:
        remove_folder(draft)
    return submission


def just_sent(league: League, entrant: int) -> Submission | None:
    """Return the entrant's last submission if its form may yet arrive again, and nothing has overruled it."""
    last = next(iter(submissions_of(league.store, entrant, 1)), None)
    if last is None or last.state == "cancelled" or last.arrived < get_entrant(league, entrant).chosen:
        return None
    return last if last.pending or now() - datetime.fromisoformat(last.arrived) < _TWICE_WITHIN else None


def upload_path(league: League, submission: Submission) -> Path:
    return league.folder / UPLOADS / str(submission.id) / submission.file_name


def clear_uploads(league: League) -> None:
    """Remove what a kill left behind in uploads/. Call this before taking any upload."""
    waiting = {upload_path(league, submission).parent for submission in pending_submissions(league.store)}
    for folder in set((league.folder / UPLOADS).glob("*")) - waiting:
        remove_folder(folder)


async def process_upload(
    league: League, upload: Submission, pool: Pool, progress: OnProgress, take_turn: TakeTurn = trio.lowlevel.checkpoint
) -> Submission:
    """Judge an upload, and store the decision. If the arena itself fails, or is stopped, the upload stays pending."""
    source = str(upload_path(league, upload))
    try:
        if upload.kind == "check":
            judged = await check_upload(league, upload, source, pool, progress, take_turn)
        else:
            judged = await judge(league, upload, source, pool, progress)
    except (NotAllowed, DailyLimitReached) as error:
        judged = upload.decided("refused", str(error))
    return await trio.to_thread.run_sync(_finish, league, judged)


def cancel_upload(league: League, number: int, by: str) -> Submission:
    """Cancel an upload that is waiting or being checked. `by` names the person in its report."""
    with league.store.database.transaction():
        submission = read_submission(league.store, number)
        assert submission
        if not submission.pending and submission.state != "cancelled":
            raise Conflict(f"It is too late to cancel submission {number}, which is already {submission.state}.")
        cancelled = put_unless_cancelled(league.store, submission.decided("cancelled", f"It was cancelled by {by}."))
    remove_folder(upload_path(league, cancelled).parent)
    return cancelled


def _finish(league: League, submission: Submission) -> Submission:
    stored = store_decision(league, submission)
    remove_folder(upload_path(league, stored).parent)
    return stored


def _request_of(upload: Submission) -> tuple[object, ...]:
    return upload.kind, upload.file_name, upload.fingerprint, upload.against, upload.deals


def _safe_file_name(sent: str) -> str:
    """Return a name that is safe to store. The end is kept, since it says what kind of file this is."""
    name = re.sub(r"[^\w .+()-]", "_", re.split(r"[/\\]", sent)[-1])
    return name[-60:].strip(". ") or "upload"
