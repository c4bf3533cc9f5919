"""A run keeps the version that it began with.

A bot plays in its own folder, on which it may rely. Its files are compared with a note of them before each launch,
and once they differ it plays from a copy. The copy lies at the same path below the snapshot's folder, among links to
all that wasn't copied, so that `../weights` is still there.
"""

import contextlib
import fcntl
import os
import pickle
import shutil
import sys
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from arena.errors import ArenaError
from arena.programs.bot import Bot
from arena.programs.file_kinds import is_code
from arena.programs.imports import files_used_by
from arena.programs.source_files import RECIPES_OUTPUT, file_state, walk

_MOST_BYTES = 256 << 20
_MOST_FILES = 5000
_INDEX, _COPY, _IN_USE = "index", "copy", "in-use"
_DEPENDENCY_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")  # Of cargo's target/, and of a virtual environment.


@dataclass
class _Index:
    sandboxed: bool
    states: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # By absolute path.
    uncopied: list[str] = field(default_factory=list)  # Those of them that must stay as they are.
    dependencies: list[str] = field(default_factory=list)  # Folders, which are neither watched nor copied.


def take_snapshot(bot: Bot, folder: Path, hidden: Collection[str] | None) -> Bot:
    """Into a new folder. `hidden` is what a sandbox keeps from it, and None if there is no sandbox."""
    index = _Index(hidden is not None)
    _in_copy(folder, bot.folder).mkdir(parents=True)
    room = min(_MOST_BYTES, shutil.disk_usage(folder).free // 4)
    runs_programs = not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0)
    for path in sorted(_files_of(bot, index, hidden or ()), key=lambda path: file_state(path)[0]):
        index.states[path] = file_state(path)
        room -= index.states[path][0]
        # A program may load a shared library by its absolute path.
        fixed = ".so" in Path(path).suffixes or (os.access(path, os.X_OK) and not runs_programs)
        if room < 0 or len(index.states) > _MOST_FILES or fixed or not _copy(path, folder, index):
            index.uncopied.append(path)
    (folder / _INDEX).write_bytes(pickle.dumps(index))
    return replace(bot, snapshot=str(folder))


def as_begun(bot: Bot) -> Bot:
    """The bot itself, or its copy if its files have changed. Raises ArenaError if the copy lacks one of those."""
    if not bot.snapshot:
        return bot
    folder = Path(bot.snapshot)
    index = _read_index(folder)
    for path in _changed(folder, index, index.uncopied):
        raise ArenaError(
            f"{path} changed while {bot.name} was playing, and a library or a file this large isn't copied. "
            "Put it back, or the results would mix two versions"
        )
    if Path(bot.folder).is_relative_to(folder):
        return bot
    if not (folder / _IN_USE).exists():
        if not _changed(folder, index, index.states):
            return bot
        _complete_copy(folder, index)
    places = {word: str(_in_copy(folder, word)) for word in bot.run if os.path.isabs(word) and _watched(word, index)}
    run = tuple(places.get(word, word) for word in bot.run)
    files = bot.files and tuple(places.get(name, name) for name in bot.files)
    return replace(bot, folder=str(_in_copy(folder, bot.folder)), run=run, files=files)


def end_snapshot(bot: Bot) -> list[str]:
    """Bring back what the bot wrote in its copy. Returns the files that someone else changed."""
    folder = Path(bot.snapshot)
    index = _read_index(folder)
    if not (folder / _IN_USE).exists():
        return []
    edited, copy = _changed(folder, index, index.states), _in_copy(folder, bot.folder)
    for name in () if index.sandboxed else walk(copy):
        own = os.path.join(bot.folder, name)
        written = file_state(str(copy / name))[:2] != index.states.get(own, ())[:2]
        if written and (copy / name).is_file() and not (copy / name).is_symlink() and not is_code(copy / name):
            with contextlib.suppress(OSError):
                Path(own).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(copy / name, own)
            edited = [path for path in edited if path != own]
    return edited


def _files_of(bot: Bot, index: _Index, hidden: Collection[str]) -> set[str]:
    folder = Path(bot.folder)

    def left_out(name: str) -> bool:
        path = folder / name
        if str(path) in hidden or name.endswith((".log", "nohup.out")):
            return True
        marked = name.endswith("/") and any(os.path.exists(path / mark) for mark in _DEPENDENCY_MARKS)
        if marked or path.name == "node_modules":
            index.dependencies.append(str(path))
            return True
        return False

    named = [folder / word for word in bot.run if os.path.isfile(folder / word) and not _is_interpreter(folder / word)]
    if bot.files is not None:
        paths = named if index.sandboxed else [used for path in named for used in files_used_by(path)]
    else:
        index.dependencies += [str(folder / name) for name in (".venv", RECIPES_OUTPUT) if (folder / name).is_dir()]
        paths = [folder / name for name in walk(folder, left_out)]
        paths += [path for path in named if not index.sandboxed or Path(os.path.normpath(path)).is_relative_to(folder)]
        paths += [path for suffix in ("js", "class") for path in (folder / RECIPES_OUTPUT).rglob(f"*.{suffix}")]
    if not index.sandboxed:
        paths += [path.resolve() for path in paths if path.is_symlink() and os.path.isfile(path)]
    return {os.path.normpath(path) for path in paths if os.path.isfile(path) or path.is_symlink()}


def _is_interpreter(path: Path) -> bool:
    installed = str(path) in (sys.executable, shutil.which(path.name)) or path.is_relative_to("/usr")
    return installed or os.path.exists(path.parent.parent / "pyvenv.cfg")


def _copy(path: str, folder: Path, index: _Index) -> bool:
    copy = _in_copy(folder, path)
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if os.path.islink(path) and not index.sandboxed:
            copy.symlink_to(
                _in_copy(folder, os.path.realpath(path)) if os.path.isfile(path) else os.path.realpath(path)
            )
        else:
            shutil.copy2(path, copy, follow_symlinks=False)
    except OSError:
        with contextlib.suppress(OSError):
            copy.unlink()
        return False
    return True


def _complete_copy(folder: Path, index: _Index) -> None:
    def add_file(path: str, copy: str) -> None:
        if not os.path.lexists(copy):
            Path(copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)

    with (folder / _INDEX).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Every worker notices the change.
        if (folder / _IN_USE).exists():
            return
        if index.sandboxed:  # There, a link to the real folder would lead nowhere.
            for path in index.uncopied:
                add_file(path, str(_in_copy(folder, path)))
            for path in filter(os.path.isdir, index.dependencies):
                shutil.copytree(path, _in_copy(folder, path), True, copy_function=add_file, dirs_exist_ok=True)
        else:
            for path in index.uncopied:
                _in_copy(folder, path).parent.mkdir(parents=True, exist_ok=True)
            for copy, folders, files in list(os.walk(folder / _COPY)):
                real = Path("/", Path(copy).relative_to(folder / _COPY))
                with contextlib.suppress(OSError):
                    for name in set(os.listdir(real)).difference(folders, files, ["__pycache__"]):
                        Path(copy, name).symlink_to(real / name)
        (folder / _IN_USE).touch()


def _changed(folder: Path, index: _Index, paths: Collection[str]) -> list[str]:
    differing = [path for path in paths if file_state(path) != index.states[path]]
    return [path for path in differing if index.sandboxed or not _has_more_lines(path, folder, index.states[path][0])]


def _has_more_lines(path: str, folder: Path, old_size: int) -> bool:
    """Data that has only been added to is taken for the bot's own record."""
    if file_state(path)[0] <= old_size or is_code(Path(path)):
        return False
    ends = []
    with contextlib.suppress(OSError):
        for version in (path, _in_copy(folder, path)):
            with open(version, "rb") as file:
                file.seek(max(0, old_size - 4096))
                ends.append(file.read(min(old_size, 4096)))
    return bool(ends) and ends[0] == ends[-1] and ends[0][-1:] in (b"", b"\n")


def _watched(word: str, index: _Index) -> bool:
    return os.path.normpath(word) in index.states


def _in_copy(folder: Path, path: str) -> Path:
    return folder / _COPY / os.path.normpath(path).lstrip("/")


@lru_cache(256)
def _read_index(folder: Path) -> _Index:
    index: _Index = pickle.loads((folder / _INDEX).read_bytes())
    return index
