"""Small leagues, driven in this process."""

import functools
import io
import os
import zipfile
from pathlib import Path
from unittest import mock

from anyio.from_thread import start_blocking_portal

from arena.league import judging
from arena.league.deadlines import now, stored_time
from arena.league.folder import open_league
from arena.league.judging import submit_as_organiser
from arena.league.marks import read_marks
from arena.league.running import LeagueRun
from arena.league.submissions import Submission
from arena.play.pool import open_pool
from arena.play.preparing import find_broken_bots
from arena.programs import copying
from arena.progress import ignore
from tests.support import FIRST_MOVE_BOT, until_the_test_ends, write

CRASHES = "raise SystemExit('no strategy yet')\n"


def bot(label):
    return f"{FIRST_MOVE_BOT}# {label}\n"


def configure(*lines, folder="league"):
    write(Path(folder, "league.toml"), "\n".join([*lines, "sandbox = false", "deals = 1", "[rules]", "target = 5"]))


def new_league(*lines, folder="league"):
    configure(*lines, folder=folder)
    return open_league(Path(folder))


def on_pool(work, jobs=1):
    portal, pool = _pool_for(jobs, os.getcwd(), frozenset(os.environ.items()))
    return portal.call(work, pool, ignore)


@functools.cache
def _pool_for(jobs, *what_a_worker_inherits):
    """A test keeps its workers from one act to the next, as a server does, since starting one is slow."""
    until_the_test_ends.callback(_pool_for.cache_clear)
    portal = until_the_test_ends.enter_context(start_blocking_portal("trio"))
    return portal, until_the_test_ends.enter_context(portal.wrap_async_context_manager(open_pool(jobs, None)))


def by_the_organiser(name=None, arrived=None, **options):
    return Submission(arrived=(arrived or now()).isoformat(), kind="organiser", name=name, **options)


async def _builds_and_starts(bot, games, conditions, pool, progress):
    return not await find_broken_bots(pool, conditions, {0: bot}, progress)


@mock.patch.object(judging, "check_bot", _builds_and_starts)
@mock.patch.object(copying, "_copy_in_own_process", copying._Copier.copy)
def enter(league, name, code, **options):
    """Give a test an entrant, without the process that copies it or the checklist. test_submit.py has both."""
    source, submission = str(write(league.folder.with_name("bot.py"), code)), by_the_organiser(name, **options)
    return on_pool(lambda pool, report: submit_as_organiser(league, submission, source, pool, report))


def play_round(league):
    on_pool(lambda pool, report: LeagueRun(league.settings, pool, report, league.folder).start())


def marks(league):
    return {mark.name: mark for mark in read_marks(league)}


def acts(league):
    return [act.kind for act in league.store.history()]


def zip_bytes(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def zipped(name, files):
    Path(name).write_bytes(zip_bytes(files))
    return Path(name)


def upload_of(entrant, file_name="bot.py", arrived=None, check_only=False, **more):
    kind = "check" if check_only else "upload"
    return Submission(entrant=entrant.id, arrived=stored_time(arrived or now()), kind=kind, file_name=file_name, **more)
