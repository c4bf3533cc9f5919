"""Which files make up a bot, and whether they have changed."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from arena.programs.bot import Bot

STAMP = ".arena-build"
NEVER_SOURCE = {".git", ".hg", ".svn", "__pycache__", ".DS_Store", ".venv", ".idea", ".vscode", STAMP}
NEVER_SOURCE |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}
_USUAL_OUTPUTS = {"target", "node_modules", "build", "dist", "out", "obj", ".gradle"}

Filter = Callable[[str], bool]  # Whether to leave a path out. A folder's ends with a slash.


def source_files(bot: Bot) -> list[str]:
    """What a build depends on: the folder, less what git ignores and what the build made."""
    folder = Path(bot.folder)
    made = _made_by_build(folder)
    return [name for name in list_files(folder, git_ignores(folder)) if name not in made]


def own_files(bot: Bot) -> list[str]:
    """All that it takes to build and run the bot elsewhere. Data that git ignores is part of that."""
    folder = Path(bot.folder)
    return list(bot.files) if bot.files is not None else list_files(folder, build_outputs(bot))


def build_outputs(bot: Bot) -> Filter | None:
    if not bot.build:
        return None
    folder = Path(bot.folder)
    ignored, made = git_ignores(folder), _made_by_build(folder)
    needed = set(read_stamp(folder).get("needed", ()))

    def is_output(name: str) -> bool:
        usual = name.endswith("/") and Path(name).name in _USUAL_OUTPUTS
        return name in made or (ignored(name) and (usual or name.rstrip("/") in needed))

    return is_output


def git_ignores(folder: Path) -> Filter:
    import pathspec

    path = folder / ".gitignore"
    usable = path.is_file() and not path.is_symlink()  # git doesn't follow a link either.
    patterns = path.read_text("utf-8-sig", "replace").splitlines() if usable else []
    try:
        return pathspec.GitIgnoreSpec.from_lines(patterns).match_file
    except ValueError:  # git passes over a bad pattern, and too many sources only cost a rebuild.
        return lambda name: False


def list_files(folder: Path, left_out: Filter | None = None) -> list[str]:
    return sorted(name for name in walk(folder, left_out) if os.path.isfile(folder / name))


def walk(folder: Path, left_out: Filter | None = None) -> Iterator[str]:
    """Everything but real folders, relative to `folder`."""
    left_out = left_out or (lambda name: False)
    for parent, folders, files in os.walk(folder):
        inside = Path(parent).relative_to(folder)
        folders[:] = [
            name
            for name in folders
            if name not in NEVER_SOURCE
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
        try:
            with open(folder / name, "rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
        except (FileNotFoundError, PermissionError):
            content = b""
        digest.update(os.fsencode(name) + b"\0" + content)
    return digest.hexdigest()


def read_stamp(folder: Path) -> dict[str, Any]:
    """What the last build recorded, if anything."""
    try:
        stamp = json.loads((folder / STAMP).read_bytes())
    except (OSError, ValueError):
        return {}
    return stamp if isinstance(stamp, dict) else {}


def modified_times(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {name: (folder / name).stat().st_mtime_ns for name in names if os.path.exists(folder / name)}


def _made_by_build(folder: Path) -> set[str]:
    """One that has been edited since is a source."""
    made = read_stamp(folder).get("made")
    made = made if isinstance(made, dict) else {}
    return {name for name, modified in modified_times(folder, made).items() if modified == made[name]}


def _fingerprinted(bot: Bot) -> list[str]:
    """The arena's own output is often redirected into the bot's folder."""
    return [name for name in own_files(bot) if not name.endswith((".log", "nohup.out"))]
