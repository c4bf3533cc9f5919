"""Copies in the user's cache, for bots that have no folder of their own to be built and played in."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

import trio

from arena.errors import InputError
from arena.files import write_atomically
from arena.programs.bot import Bot
from arena.programs.cache import cache_for
from arena.programs.fresh_copy import set_outputs_aside
from arena.programs.sources import unpack_source
from arena.system.cleanup import remove_folder
from arena.system.scratch import ScratchFolder

_MAX_MEGABYTES, _MAX_FILES = 4096, 200_000  # An author's own archive needn't fit a league.
_KEPT_SECONDS = 90 * 24 * 3600


def copy_of_source(source: str) -> Bot:
    """An archive or a commit. The copy is known by its hash, so the same files are built only once."""
    parent = _with_old_copies_removed(cache_for("sources").parent)
    with ScratchFolder(parent, ".incoming-") as scratch:
        (scratch / "new").mkdir()
        try:
            unpacked = unpack_source(source, scratch / "new" / "bot", _MAX_MEGABYTES, _MAX_FILES, _check_cancelled)
        except InputError as error:
            raise InputError(str(error) if Path(source).name in str(error) else f"{source}: {error}") from None
        set_outputs_aside(replace(unpacked.bot, cache=str(scratch / "new")))
        place = cache_for("sources", unpacked.sha256).resolve()
        with contextlib.suppress(OSError):  # It is there already.
            (scratch / "new").rename(place)
    place.touch()
    return replace(unpacked.bot, folder=str(place / "bot"), cache=str(place))


def copy_of_file(path: Path) -> Path:
    """A lone source file's folder. It is known by the file's path, so what its build fetched outlasts an edit."""
    folder = cache_for("files", str(path.resolve()), path.name)
    _with_old_copies_removed(folder.parent)
    folder.mkdir(exist_ok=True)
    folder.touch()
    content, copy = path.read_bytes(), folder / path.name
    if not copy.exists() or copy.read_bytes() != content:
        write_atomically(copy, content)
    return folder.resolve()


def _with_old_copies_removed(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for copy in parent.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if copy.stat().st_mtime < time.time() - _KEPT_SECONDS:
                remove_folder(copy)
    return parent


def _check_cancelled() -> None:
    with contextlib.suppress(RuntimeError):  # Outside trio's threads there is nothing to cancel.
        trio.from_thread.check_cancelled()
