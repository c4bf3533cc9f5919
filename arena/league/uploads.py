"""Entrants' own submissions wait in uploads/ until they are judged, so they survive a kill meanwhile."""

import os
import re
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO

import trio

from arena.files import remove_folder
from arena.league.admission import NotAdmitted, require_admitted, require_not_withdrawn, stored_time
from arena.league.entrants import get_entrant
from arena.league.folder import UPLOADS, League
from arena.league.judging import judge, store_decision
from arena.league.submissions import Submission, pending_submissions, put_submission
from arena.play.pool import Pool
from arena.progress import OnProgress


def require_may_upload(league: League, entrant: int, arrived: datetime, check_only: bool = False) -> None:
    """Raise unless the entrant may upload. A mere check is outside the deadline and the daily limit."""
    if check_only:
        require_not_withdrawn(get_entrant(league, entrant))
    else:
        require_admitted(league, get_entrant(league, entrant), arrived)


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
    """Judge an upload, and store the decision. If the arena itself fails, or is stopped, the upload stays pending.

    The caller must take each entrant's uploads in order, one at a time.
    """
    await trio.to_thread.run_sync(put_submission, league.store, replace(submission, state="checking"))
    try:
        judged = await judge(league, submission, str(upload_path(league, submission)), pool, progress)
    except NotAdmitted as error:
        judged = submission.decided("refused", str(error))
    if submission.state == "checking" and judged.state == "unchanged":
        current = (await trio.to_thread.run_sync(get_entrant, league, submission.entrant)).current
        if current and current.submitted == submission.arrived:
            judged = replace(judged, state="accepted")  # An earlier try was killed between accepting it and saying so.
    return await trio.to_thread.run_sync(finish_upload, league, judged)


def finish_upload(league: League, submission: Submission) -> Submission:
    stored = store_decision(league, submission)
    remove_folder(upload_path(league, stored).parent)
    return stored


def _safe_file_name(sent: str) -> str:
    """Return a name that is safe to store. The end is kept, since it says what kind of file this is."""
    name = re.sub(r"[^\w .+()-]", "_", re.split(r"[/\\]", sent)[-1])
    return name[-60:].strip(". ") or "upload"
