"""A league as one tar.gz, which is whole even while a round is played or a submission accepted."""

import contextlib
import gzip
import os
import sqlite3
import tarfile
import tempfile
from pathlib import Path
from typing import IO

from arena.league.config import CONFIG
from arena.league.folder import require_league
from arena.league.uploads import UPLOADS
from arena.render.text.leaderboard import save_leaderboard
from arena.storage.database import DATABASE, explained
from arena.storage.store import Store
from arena.storage.submissions import pending_submissions


def write_backup(folder: Path, stream: IO[bytes]) -> None:
    """It only ever calls `stream.write`, so the stream may be a pipe. It unpacks to one folder."""
    top = Path(folder.resolve().name)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch)
        with Store.open(folder) as store:
            require_league(store)
        _copy_database(folder / DATABASE, copy / DATABASE)
        with Store.open(copy) as store:
            versions, played = [entry.bot.folder for entry in store.entries()], bool(store.rounds())
            uploads = [f"{UPLOADS}/{submission.id}" for submission in pending_submissions(store)]
        if played:
            save_leaderboard(copy)
        with (
            gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream) as packed,
            tarfile.open(fileobj=packed, mode="w|") as archive,
        ):
            for name in (CONFIG, *uploads, *versions, "logs", "reports"):
                _add(archive, folder / name, top / name)
            for path in sorted(copy.iterdir()):
                _add(archive, path, top / path.name)


def _copy_database(source: Path, target: Path) -> None:
    with (
        explained(source),
        contextlib.closing(sqlite3.connect(source, timeout=60)) as live,
        contextlib.closing(sqlite3.connect(target)) as copy,
    ):
        live.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")


def _add(archive: tarfile.TarFile, path: Path, name: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        archive.add(path, os.fspath(name))
