"""Entrants' own submissions wait in uploads/ until they are judged, so they survive a kill meanwhile."""

import os
import re
import shutil
from datetime import datetime
from pathlib import Path
from typing import IO

import trio

from arena.files import disk_used, remove_folder
from arena.league.deadlines import NotAllowed, require_may_submit, require_not_withdrawn, stored_time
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
)
from arena.play.pool import Pool
from arena.progress import OnProgress


def require_may_upload(league: League, entrant: int, arrived: datetime, check_only: bool = False) -> None:
    """Raise unless the entrant may upload. A mere check is outside the deadline and the daily limit."""
    if check_only:
        require_not_withdrawn(get_entrant(league, entrant))
    else:
        require_may_submit(league, get_entrant(league, entrant), arrived)


def enqueue(
    league: League, entrant: int, content: IO[bytes], file_name: str, arrived: datetime, check_only: bool = False
) -> Submission:
    """Put the upload on the disk, and return its submission. `file_name` is the sender's, and may be anything."""
    uploads, file_name = league.folder / UPLOADS, _safe_file_name(file_name)
    uploads.mkdir(mode=0o700, exist_ok=True)
    draft = uploads / f".{os.urandom(8).hex()}"
    draft.mkdir()
    try:
        with (draft / file_name).open("wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        room_left(league, get_entrant(league, entrant), disk_used(draft))
        with league.store.database.transaction():
            require_may_upload(league, entrant, arrived, check_only)
            new = Submission(
                entrant=entrant,
                arrived=stored_time(arrived),
                kind="check" if check_only else "upload",
                file_name=file_name,
            )
            submission = put_submission(league.store, new)
            remove_folder(upload_path(league, submission).parent)  # A kill before a row is saved leaves its folder.
            draft.rename(upload_path(league, submission).parent)
    finally:
        remove_folder(draft)
    return submission


def upload_path(league: League, submission: Submission) -> Path:
    return league.folder / UPLOADS / str(submission.id) / submission.file_name


def clear_uploads(league: League) -> None:
    """Remove what a kill left behind in uploads/. Call this before taking any upload."""
    waiting = {upload_path(league, submission).parent for submission in pending_submissions(league.store)}
    for folder in set((league.folder / UPLOADS).glob("*")) - waiting:
        remove_folder(folder)


async def process_upload(league: League, submission: Submission, pool: Pool, progress: OnProgress) -> Submission:
    """Judge an upload, and store the decision. If the arena itself fails, or is stopped, the upload stays pending."""
    try:
        judged = await judge(league, submission, str(upload_path(league, submission)), pool, progress)
    except NotAllowed as error:
        judged = submission.decided("refused", str(error))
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


def _safe_file_name(sent: str) -> str:
    """Return a name that is safe to store. The end is kept, since it says what kind of file this is."""
    name = re.sub(r"[^\w .+()-]", "_", re.split(r"[/\\]", sent)[-1])
    return name[-60:].strip(". ") or "upload"
