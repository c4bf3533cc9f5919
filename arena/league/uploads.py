"""Entrants' own submissions, which wait in uploads/ until they are checked, and survive a kill meanwhile."""

import os
import re
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO

import trio

from arena.execution.pool import Pool
from arena.league.admission import NotAdmitted, require_admitted, require_not_withdrawn, stored_time
from arena.league.entrants import get_entrant
from arena.league.folder import League
from arena.league.request import Outcome, Request
from arena.league.submit import submit
from arena.progress import OnProgress
from arena.storage.submissions import Submission, pending_submissions, put_submission
from arena.system.cleanup import remove_folder
from arena.text import printable_lines

UPLOADS = "uploads"


def require_may_upload(league: League, entrant: int, arrived: datetime, check_only: bool = False) -> None:
    """A mere check is outside the deadline and the daily limit."""
    if check_only:
        require_not_withdrawn(get_entrant(league, entrant))
    else:
        require_admitted(league, get_entrant(league, entrant), arrived)


def enqueue(
    league: League, entrant: int, content: IO[bytes], file_name: str, arrived: datetime, check_only: bool = False
) -> Submission:
    """It is on the disk when this returns. `file_name` is the sender's, and may be anything."""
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
            remove_folder(upload_path(league, submission).parent)  # Left by a kill before its row was saved.
            draft.rename(upload_path(league, submission).parent)
    finally:
        remove_folder(draft)
    return submission


def upload_path(league: League, submission: Submission) -> Path:
    return league.folder / UPLOADS / str(submission.id) / submission.file_name


def clear_uploads(league: League) -> None:
    """Removes what a kill left behind. Call it before taking any."""
    waiting = {upload_path(league, submission).parent for submission in pending_submissions(league.store)}
    for folder in set((league.folder / UPLOADS).glob("*")) - waiting:
        remove_folder(folder)


async def process_upload(league: League, submission: Submission, pool: Pool, report: OnProgress) -> Submission:
    """Take each entrant's in order, one at a time. If the arena itself fails, or is stopped, it stays pending."""
    await trio.to_thread.run_sync(put_submission, league.store, replace(submission, state="checking"))
    request = Request(
        str(upload_path(league, submission)),
        submission.entrant,
        arrived=datetime.fromisoformat(submission.arrived),
        check_only=submission.kind == "check",
    )
    try:
        outcome = await submit(league, request, pool, report)
    except NotAdmitted as error:
        outcome = Outcome("refused", str(error))
    if submission.state == "checking" and outcome.entry and outcome.entry.submitted == submission.arrived:
        outcome = replace(outcome, state="accepted")  # An earlier try was killed between accepting it and saying so.
    return await trio.to_thread.run_sync(finish_upload, league, submission, outcome)


def finish_upload(league: League, submission: Submission, outcome: Outcome) -> Submission:
    submission = record_outcome(league, submission, outcome)
    remove_folder(upload_path(league, submission).parent)
    return submission


def record_outcome(league: League, submission: Submission, outcome: Outcome) -> Submission:
    """The report is for the bot's author, who shouldn't learn where the league is kept."""
    folders = "|".join(re.escape(str(folder)) for folder in (league.folder.resolve(), league.folder.absolute()))
    report = re.sub(rf"({folders})(/\S*?/(source|built)\b|/{UPLOADS}/\d+)?", ".", outcome.report)
    version = outcome.entry.version if outcome.entry else None
    return put_submission(
        league.store, replace(submission, state=outcome.state, version=version, report=printable_lines(report))
    )


def _safe_file_name(sent: str) -> str:
    """The end is kept, since it says what kind of file this is."""
    name = re.sub(r"[^\w .+()-]", "_", re.split(r"[/\\]", sent)[-1])
    return name[-60:].strip(". ") or "upload"
