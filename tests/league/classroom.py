"""Small leagues, driven in this process."""

import io
import zipfile
from pathlib import Path

import trio

from arena.execution.open_pool import open_pool
from arena.league.folder import open_league
from arena.league.request import Request
from arena.league.rounds import play_league
from arena.league.submit import submit_as_organiser
from arena.progress import ignore
from arena.render.text.leaderboard import save_leaderboard
from arena.storage.history import read_history
from arena.storage.marks import read_marks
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


def enter(league, name, code, **options):
    request = Request(str(write(league.folder.with_name("bot.py"), code)), name, **options)
    return on_pool(lambda pool, report: submit_as_organiser(league, request, pool, report))


def play_round(league):
    on_pool(lambda pool, report: play_league(league.folder, league.config, False, pool, report))
    save_leaderboard(league.folder)


def marks(league):
    return {mark.name: mark for mark in read_marks(league.store)}


def acts(league):
    return [act.kind for act in read_history(league.store)]


def zip_bytes(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def zipped(name, files):
    Path(name).write_bytes(zip_bytes(files))
    return Path(name)
