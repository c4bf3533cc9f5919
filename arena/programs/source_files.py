"""Which files make up a bot, and whether they have changed."""

import contextlib
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from arena.programs.bot import Bot
from arena.programs.file_kinds import USUAL_OUTPUTS
from arena.programs.stamp import STAMP, read_stamp

RECIPES_OUTPUT = ".arena-out"
LOCK_FILES = ("Cargo.lock", "package-lock.json", "go.sum")  # A build may make them, and they are then sources.
NEVER_SOURCE = {".git", ".hg", ".svn", "__pycache__", ".DS_Store", ".venv", ".idea", ".vscode", STAMP}
NEVER_SOURCE |= {".mypy_cache", ".pytest_cache", ".ruff_cache", RECIPES_OUTPUT}
DEEPEST = 100  # Folders.
_MAX_GITIGNORE = 256 * 1024
_MOST_WILDCARDS = 3  # Each one more multiplies the time that a pattern can take by the length of a path.

Filter = Callable[[str], bool]  # Whether to leave a path out. A folder's ends with a slash.


def source_files(bot: Bot) -> list[str]:
    """What a build depends on: the folder, less what git ignores and what the build made."""
    folder = Path(bot.folder)
    made = _untouched_outputs(folder)
    return [name for name in list_files(folder, git_ignores(folder)) if name not in made]


def own_files(bot: Bot) -> list[str]:
    """All that it takes to build and run the bot elsewhere. Data that git ignores is part of that."""
    folder = Path(bot.folder)
    return list(bot.files) if bot.files is not None else list_files(folder, build_outputs(bot))


def build_outputs(bot: Bot) -> Filter | None:
    if not bot.build:
        return None
    folder = Path(bot.folder)
    ignored, made = git_ignores(folder), _untouched_outputs(folder)
    needed = set(read_stamp(folder).needed)

    def is_output(name: str) -> bool:
        usual = name.endswith("/") and Path(name).name in USUAL_OUTPUTS
        return name in made or (ignored(name) and (usual or name.rstrip("/") in needed))

    return is_output


def made_by_builds(folder: Path) -> Filter:
    """What the arena's builds made there, and nobody has changed since. It holds for a copy of the folder too."""
    stamp, untouched = read_stamp(folder), _untouched_outputs(folder)

    def is_made(name: str) -> bool:
        if name.endswith(("/", *LOCK_FILES)):
            return name[:-1] in stamp.output_folders
        return name in untouched or (name in stamp.outputs and digest_file(folder / name).hex() == stamp.outputs[name])

    return is_made


def git_ignores(folder: Path) -> Filter:
    path = folder / ".gitignore"
    # git doesn't follow a link either.
    if not path.is_file() or path.is_symlink() or path.stat().st_size > _MAX_GITIGNORE:
        return lambda name: False

    import pathspec

    lines = path.read_text("utf-8-sig", "replace").splitlines()
    patterns = [line for line in lines if len(re.findall(r"\*+", line)) <= _MOST_WILDCARDS]
    try:
        return pathspec.GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error):  # git passes over a bad pattern, and too many sources only cost a rebuild.
        return lambda name: False


def list_files(folder: Path, left_out: Filter | None = None) -> list[str]:
    return sorted(name for name in walk(folder, left_out) if os.path.isfile(folder / name))


def walk(folder: Path, left_out: Filter | None = None, with_folders: bool = False) -> Iterator[str]:
    """Relative to `folder`. Real folders come only if asked for, and end with a slash."""
    left_out = left_out or (lambda name: False)
    for parent, folders, files in os.walk(folder):
        inside = Path(parent).relative_to(folder)
        if with_folders and inside.parts:
            yield f"{inside}/"
        folders[:] = [
            name
            for name in folders
            if name not in NEVER_SOURCE
            and len(inside.parts) < DEEPEST
            and not left_out(f"{inside / name}/")
            and not os.path.exists(Path(parent, name, "results.db"))  # A tournament played in the bot's folder.
        ]
        for name in (*files, *(name for name in folders if os.path.islink(Path(parent, name)))):
            if name not in NEVER_SOURCE and not left_out(str(inside / name)):
                yield str(inside / name)


def fingerprint(bot: Bot) -> str:
    return digest_files(Path(bot.folder), _fingerprinted(bot))


def written_since(bot: Bot, moment: float) -> list[str]:
    paths = {name: Path(bot.folder, name) for name in _fingerprinted(bot)}
    return [name for name, path in paths.items() if not path.exists() or path.stat().st_mtime > moment]


def digest_files(folder: Path, names: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in names:
        digest.update(os.fsencode(name) + b"\0" + digest_file(folder / name))
    return digest.hexdigest()


def digest_file(path: Path) -> bytes:
    """Empty for anything but a file that can be read. Opening a pipe would wait for ever."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return b""


def file_state(path: str) -> tuple[int, int, int]:
    """Its size first. Any edit changes this, even one that puts the date back."""
    try:
        status = os.lstat(path)
    except OSError:
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def modified_times(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {name: (folder / name).stat().st_mtime_ns for name in names if os.path.exists(folder / name)}


def _untouched_outputs(folder: Path) -> set[str]:
    """One that has been edited since is a source."""
    made = read_stamp(folder).made
    return {name for name, modified in modified_times(folder, made).items() if modified == made[name]}


def _fingerprinted(bot: Bot) -> list[str]:
    """The arena's own output is often redirected into the bot's folder."""
    return [name for name in own_files(bot) if not name.endswith((".log", "nohup.out"))]
