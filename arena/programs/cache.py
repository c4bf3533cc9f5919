"""A run keeps its bots' versions in the user's cache.

Each source has a shelf there, with a few version folders on it. A run holds the one that has its files, and
nothing changes a folder that is held. After an edit, a folder that nobody holds takes the new files. Its build is still
there, at the same path, so the bot's tools redo only what the edit needs.
"""

import contextlib
import fcntl
import hashlib
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import msgspec

from arena.errors import InputError, describe
from arena.files import Busy, ScratchFolder, locked, locked_in_turn, remove_folder
from arena.programs.contents import digest_file, file_state, list_files
from arena.programs.copying import copy_source
from arena.programs.sources import Source, league_version_holding
from arena.programs.surroundings import bring_back
from arena.programs.versions import BUILT, SOURCE, Version, built_files, escaped, file_states, read_record, write_record
from arena.progress import Notice, OnProgress, ignore

# It holds the hash of source/, then its `grew_from`. Its date is when source/ was last seen to match the source.
_TAKEN = "taken"
_WRITTEN = "written"  # It has a line for each file that has been brought back, with its hash and its path.
_PLACE = "place"  # It holds the path of the shelf's source, if that has one.
_KEPT = "kept-"  # It starts the name of a folder whose writing couldn't be brought back.
_KEPT_SECONDS = 90 * 24 * 3600


def hold_version(source: Source, sandboxed: bool, until: contextlib.ExitStack, progress: OnProgress) -> Version:
    """Copy the source as it is now, and keep that version unchanged until the stack closes. This call blocks."""
    if source.path and league_version_holding(source.path) and not sandboxed:
        raise InputError("It is a league's entrant, so it plays only in the sandbox. Add --sandbox.")
    shelf = _shelf_of(source, sandboxed, until)
    with locked_in_turn(shelf), ScratchFolder(shelf, ".incoming-") as incoming:
        free = [folder for folder in _folders_on(shelf) if _tidy_if_free(folder, progress)]
        (incoming / _TAKEN).touch()
        copied_ns = (incoming / _TAKEN).stat().st_mtime_ns
        version = copy_source(source, incoming, sandboxed=sandboxed)

        same = [folder for folder in _folders_on(shelf) if _hashes_in(folder)[:1] == [version.sha256]]
        folder = next(iter([*same, *free]), None) or Path(tempfile.mkdtemp(prefix="v", dir=shelf))
        if not same:
            grew_from = _hashes_in(folder) if _differs_by_its_own_writing(version, folder) else []
            (folder / _TAKEN).unlink(missing_ok=True)
            (folder / _WRITTEN).unlink(missing_ok=True)
            remove_folder(folder / SOURCE)
            (incoming / SOURCE).rename(folder / SOURCE)
            (folder / _TAKEN).write_text(" ".join([version.sha256, *grew_from]))
        if folder in free or not same:
            os.utime(folder / _TAKEN, ns=(copied_ns, copied_ns))
        holder = os.open(folder, os.O_RDONLY)
        until.callback(_let_go, folder, holder, progress)
        fcntl.flock(holder, fcntl.LOCK_SH)
        return replace(version, folder=folder, grew_from=tuple(_hashes_in(folder)[1:]))


def _let_go(folder: Path, holder: int, progress: OnProgress) -> None:
    os.close(holder)
    with locked_in_turn(folder.parent):
        _tidy_if_free(folder, progress)


def _tidy_if_free(folder: Path, progress: OnProgress) -> bool:
    """Deal with what the folder's bot has written, unless a run holds it. Return whether the folder is free.

    A run that is killed leaves this for the next one to do.
    """
    try:
        with locked(folder):
            _tidy(folder, progress)
    except Busy:
        return False
    except OSError as error:
        kept = folder.rename(folder.with_name(f"{_KEPT}{folder.name}"))  # Its files are no longer the version's.
        progress(Notice(f"What a bot wrote is in {kept / BUILT}, since it can't be brought back. {describe(error)}"))
        return False
    return True


def _tidy(folder: Path, progress: OnProgress) -> None:
    try:
        record = read_record(folder)
    except InputError:  # The cache can simply be made again.
        remove_folder(folder)
        folder.mkdir()
        return
    if not record or not record.sha256:
        return  # Nothing has played since its last build began.
    names = built_files(folder)
    states = file_states(folder, names)
    if record.home and (folder / _TAKEN).exists():
        written = [name for name in names if states[escaped(name)] != record.files.get(escaped(name))]
        with (folder / _WRITTEN).open("a") as log:
            log.writelines(f"{_as_written(name, folder / BUILT / name)}\n" for name in written)
        bring_back(folder, Path(os.fsdecode(record.home)), written, (folder / _TAKEN).stat().st_mtime_ns, progress)
    if any(states.get(name) != state for name, state in record.files.items()):
        write_record(folder, msgspec.structs.replace(record, sha256=""))


def _shelf_of(source: Source, sandboxed: bool, until: contextlib.ExitStack) -> Path:
    shelves = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache", "domino-arena", "bots").resolve()
    if not _is_usable(shelves):  # Then nothing is kept between runs.
        shelves = until.enter_context(ScratchFolder()) / "bots"
        shelves.mkdir()
    place = source.place.partition("#")[0] if source.is_git else source.place
    shelf = shelves / hashlib.sha256(ascii((place, source.command, sandboxed)).encode()).hexdigest()[:16]
    with locked_in_turn(shelves):
        if not shelf.exists():
            _clear_unused(shelves)
            shelf.mkdir()
        (shelf / _PLACE).write_bytes(os.fsencode(source.path or ""))
    return shelf


def _is_usable(shelves: Path) -> bool:
    """A container may have no home, and a network share may be unable to lock the versions that runs hold."""
    try:
        shelves.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=shelves) as trial:
            fcntl.flock(trial, fcntl.LOCK_EX)
    except OSError:
        return False
    return True


def _clear_unused(shelves: Path) -> None:
    """Remove the shelves that haven't been used for long, and those whose source is gone."""
    for shelf in shelves.iterdir():
        with contextlib.suppress(OSError, Busy, InputError), contextlib.ExitStack() as held:
            place, last_used = (shelf / _PLACE).read_bytes(), (shelf / _PLACE).stat().st_mtime
            is_gone, is_old = bool(place) and not os.path.exists(place), last_used < time.time() - _KEPT_SECONDS
            if is_old or (is_gone and not _may_hold_writing(shelf)):
                for folder in (shelf, *_folders_on(shelf)):
                    held.enter_context(locked(folder))
                for folder in [] if is_gone else _folders_on(shelf):
                    _tidy(folder, ignore)
                remove_folder(shelf)


def _may_hold_writing(shelf: Path) -> bool:
    """Say whether a bot has written something there that hasn't been brought back."""
    records = {folder: record for folder in _folders_on(shelf) if (record := read_record(folder)) and record.sha256}
    return any(shelf.glob(f"{_KEPT}*")) or any(
        file_states(folder, built_files(folder)) != records[folder].files for folder in records
    )


def _folders_on(shelf: Path) -> list[Path]:
    """List the shelf's version folders, with the most recently used first."""
    return sorted(shelf.glob("v*"), key=lambda folder: file_state(str(folder / _TAKEN))[1], reverse=True)


def _hashes_in(folder: Path) -> list[str]:
    return (folder / _TAKEN).read_text().split() if (folder / _TAKEN).exists() else []


def _differs_by_its_own_writing(new: Version, folder: Path) -> bool:
    """Say whether the new version is the folder's, but for files that are just as its bot left them."""
    if not (folder / _WRITTEN).exists():
        return False
    written = set((folder / _WRITTEN).read_text().splitlines())
    old_source, new_source = folder / SOURCE, new.folder / SOURCE
    return all(
        _as_written(str(new.built_path(name).relative_to(new.folder / BUILT)), new_source / name) in written
        for name in {*list_files(old_source), *list_files(new_source)}
        if digest_file(old_source / name) != digest_file(new_source / name)
    )


def _as_written(name: str, path: Path) -> str:
    return f"{digest_file(path).hex()} {name!a}"
