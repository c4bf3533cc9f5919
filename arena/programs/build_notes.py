"""Keeping the stamp in an author's folder: what a build read, what it made, and where."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from arena.files import write_atomically
from arena.programs.bot import Bot, expand
from arena.programs.file_kinds import USUAL_OUTPUTS, is_compiled, is_library
from arena.programs.source_files import (
    RECIPES_OUTPUT,
    digest_file,
    digest_files,
    git_ignores,
    list_files,
    made_by_builds,
    modified_times,
    source_files,
    walk,
)
from arena.programs.stamp import STAMP, Stamp, read_stamp
from arena.system.cleanup import remove_folder

_MOST_READ = 1 << 30  # Bytes of outputs. The rest are known by their times alone.


def is_up_to_date(bot: Bot, place: str) -> bool:
    folder = Path(bot.folder)
    stamp = read_stamp(folder)
    unchanged = stamp.place == place and stamp.sources == digest_files(folder, source_files(bot))
    return unchanged and all(os.path.lexists(folder / name) for name in stamp.needed)


@contextlib.contextmanager
def noting_build(bot: Bot, place: str) -> Iterator[None]:
    """Put it round a build. What was built at another place is removed first, since it may hold that path."""
    folder = Path(bot.folder)
    earlier, is_made = read_stamp(folder), made_by_builds(folder)
    if earlier.place != place:
        _remove_outputs(folder)
    before = {name: digest_file(folder / name).hex() for name in source_files(bot)}
    for name, digest in before.items():
        # Tools go by dates, and a file that is moved or unpacked into place keeps an old one.
        if earlier.each_source.get(name, digest) != digest and _is_older(folder / name, folder / STAMP):
            with contextlib.suppress(PermissionError):
                os.utime(folder / name)
    present = set(os.listdir(folder)).difference(earlier.needed)
    authors_own = modified_times(folder, walk(folder, is_made, with_folders=True))
    stamp = Stamp(place=place, each_source=before)
    try:
        yield
        # A source that changed meanwhile was saved by its author, unless the same happened last time.
        stamp.rewritten = [name for name, old in before.items() if digest_file(folder / name).hex() != old]
        if set(stamp.rewritten) <= set(earlier.rewritten):
            stamp.sources = digest_files(folder, [name for name in before if os.path.isfile(folder / name)])
    finally:
        # Even a failed build's outputs are noted, so that they are never taken for sources.
        stamp.made = modified_times(folder, set(list_files(folder, git_ignores(folder))) - before.keys())
        named = [word for word in expand(bot.run) if not os.path.isabs(word) and os.path.exists(folder / word)]
        stamp.needed = sorted({*os.listdir(folder), *named} - present - {STAMP})
        _note_outputs(folder, authors_own, stamp)
        with contextlib.suppress(PermissionError, IsADirectoryError):
            write_atomically(folder / STAMP, json.dumps(msgspec.structs.asdict(stamp)).encode())


def _is_older(path: Path, other: Path) -> bool:
    return path.stat().st_mtime_ns <= other.stat().st_mtime_ns


def _note_outputs(folder: Path, authors_own: dict[str, int], stamp: Stamp) -> None:
    def is_output_folder(name: str) -> bool:
        if found := name.endswith("/") and name not in authors_own and Path(name).name in USUAL_OUTPUTS:
            stamp.output_folders.append(name[:-1])
        return found

    room = _MOST_READ
    for name, modified in modified_times(folder, list_files(folder, is_output_folder)).items():
        is_output = name not in authors_own or (modified != authors_own[name] and is_compiled(folder / name))
        if is_output and (size := (folder / name).stat().st_size) <= room:
            room -= size
            stamp.outputs[name] = digest_file(folder / name).hex()


def _remove_outputs(folder: Path) -> None:
    """Only what may hold a path. Any other new file could be one that the author saved during a build."""
    is_made, stamp = made_by_builds(folder), read_stamp(folder)
    for name in (*filter(is_made, list(walk(folder, with_folders=True))), f"{RECIPES_OUTPUT}/"):
        path = folder / name
        if name.endswith("/") and not path.is_symlink():
            remove_folder(path)
        elif is_compiled(path) or is_library(path) or _holds(path, stamp.place):
            path.unlink()


def _holds(path: Path, place: str) -> bool:
    small = bool(place) and os.path.isfile(path) and path.stat().st_size < 1 << 24
    return small and os.fsencode(place) in path.read_bytes()
