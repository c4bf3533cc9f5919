"""A backup is a league as one tar.gz, which is whole even while a round is played or a submission is accepted.

The parts that change are first copied to a scratch folder. The versions are packed from where they lie.
"""

import contextlib
import gzip
import os
import shutil
import tarfile
from pathlib import Path
from typing import IO

from arena.errors import ArenaError, InputError
from arena.files import ScratchFolder
from arena.league.competition_stores import follow_league
from arena.league.folder import CONFIG, REPORTS, UPLOADS, VERSIONS, require_league
from arena.results.database import DATABASE, copy_database
from arena.results.formatting import save_leaderboard
from arena.results.league_results import has_results, read_competitions
from arena.results.numbered import PUBLISHED
from arena.results.store import Store


def save_backup(folder: Path, file: Path) -> None:
    """Write a backup that only its owner can read. An earlier backup is replaced only by a whole one."""
    if not file.parent.is_dir() or (file.exists() and not _is_gzip(file)):
        trouble = "it is already something else" if file.exists() else f"there is no folder {file.parent}"
        raise InputError(
            f"Can't write the backup to {file}, because {trouble}. Name a new file, such as league.tar.gz."
        )
    if file.resolve().is_relative_to(folder.resolve() / VERSIONS):
        raise InputError(f"Can't write the backup to {file}, because that would change the league's versions.")
    with ScratchFolder(file.parent, ".arena-backup-") as scratch:
        with (scratch / "draft").open("wb") as draft:
            os.fchmod(draft.fileno(), 0o600)
            write_backup(folder, draft)
            draft.flush()
            os.fsync(draft.fileno())
        (scratch / "draft").replace(file)


def write_backup(folder: Path, stream: IO[bytes]) -> None:
    """Write a backup to the stream, which may be a pipe. It unpacks to one folder, named as the league's is."""
    with Store.open(folder) as store:
        require_league(store)
    top = Path(folder.resolve().name)
    with (
        ScratchFolder() as copy,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=stream) as packed,
        tarfile.open(fileobj=packed, mode="w|") as archive,
    ):
        versions = _copy_changing_parts(folder, copy)
        archive.add(copy, top, filter=_portable)
        for name in versions:
            if not (folder / name).is_dir():
                raise ArenaError(f"The backup wouldn't be whole, because {folder / name} is missing.")
            archive.add(folder / name, top / name, filter=_portable)


def _copy_changing_parts(folder: Path, copy: Path) -> list[str]:
    """Copy everything but the versions, and return the versions' folders."""
    shutil.copyfile(folder / CONFIG, copy / CONFIG)
    # The uploads are copied both before and after the database, since an upload goes once it is checked, and another
    # may come before the database is copied.
    _copy_files(folder, copy, UPLOADS)
    copy_database(folder / DATABASE, copy / DATABASE)
    for name in (UPLOADS, REPORTS, "logs"):
        _copy_files(folder, copy, name)
    with Store.open(copy) as store:
        # A competition's store is copied after the league's, so it has all that the league's says it has.
        competitions = [one for one in read_competitions(store) if not one.ladder_part]
        for competition in competitions:
            if has_results(competition):
                own = competition.listed.folder
                (copy / own).mkdir(parents=True)
                copy_database(folder / own / DATABASE, copy / own / DATABASE)
                _copy_files(folder, copy, f"{own}/logs")
                if (folder / own / PUBLISHED).exists():
                    (copy / own / PUBLISHED).touch()
                follow_league(store, competition)
                with Store.open(copy / own) as results:
                    save_leaderboard(results)
        if store.rounds() or competitions:
            save_leaderboard(store)
        return [entry.source for entry in store.entries()]


def _copy_files(folder: Path, copy: Path, name: str) -> None:
    """Copy the files under `name`, except drafts and those that are already copied."""
    for parent, _, files in os.walk(folder / name):
        for path in (Path(parent, file).relative_to(folder) for file in files):
            if not any(part.startswith(".") for part in path.parts) and not (copy / path).exists():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                with contextlib.suppress(FileNotFoundError):
                    shutil.copyfile(folder / path, copy / path)


def _portable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Drop devices, owners and special modes, since root may unpack a set-user-id program that a build left."""
    if member.isdev():
        return None
    member.mode &= 0o777
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _is_gzip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(2) in (b"\x1f\x8b", b"")
