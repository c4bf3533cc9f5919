"""Small leagues, driven in this process."""

import io
import zipfile
from pathlib import Path

import trio

from arena.league.deadlines import now, stored_time
from arena.league.folder import open_league
from arena.league.judging import submit_as_organiser
from arena.league.marks import read_marks
from arena.league.running import LeagueRun
from arena.league.submissions import Submission
from arena.play.pool import open_pool
from arena.progress import ignore
from tests.support import FIRST_MOVE_BOT, write

CRASHES = "raise SystemExit('no strategy yet')\n"


def bot(label):
    return f"{FIRST_MOVE_BOT}# {label}\n"


def configure(*lines, folder="league"):
    write(Path(folder, "league.toml"), "\n".join([*lines, "sandbox = false", "deals = 1", "[rules]", "target = 5"]))


def new_league(*lines, folder="league"):
    configure(*lines, folder=folder)
    return open_league(Path(folder))


def on_pool(work, jobs=1):
    async def main():
        async with open_pool(jobs, None) as pool:
            return await work(pool, ignore)

    return trio.run(main)


def by_the_organiser(name=None, arrived=None, **options):
    return Submission(arrived=(arrived or now()).isoformat(), kind="organiser", name=name, **options)


def enter(league, name, code, **options):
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
