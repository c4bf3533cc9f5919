"""Which files make up a bot, and whether they have changed."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from arena.bot import Bot

STAMP = ".arena-build"
NEVER_SOURCE = {".git", ".hg", ".svn", "__pycache__", ".DS_Store", ".venv", ".idea", ".vscode", STAMP}
NEVER_SOURCE |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}


def source_files(bot: Bot) -> list[str]:
    """Relative to the bot's folder. What a build made, or what git ignores in a built bot, is left out."""
    if bot.files is not None:
        return list(bot.files)
    folder = Path(bot.folder)
    made = set(read_stamp(folder).get("made", ())) if bot.build else set()
    return [name for name in list_files(folder, obey_gitignore=bool(bot.build)) if name not in made]


def list_files(folder: Path, obey_gitignore: bool) -> list[str]:
    return sorted(name for name in walk(folder, obey_gitignore) if os.path.isfile(folder / name))


def walk(folder: Path, obey_gitignore: bool) -> Iterator[str]:
    """Everything but real folders, relative to `folder`."""
    import pathspec

    gitignore = folder / ".gitignore"
    usable = obey_gitignore and gitignore.is_file() and not gitignore.is_symlink()  # git doesn't follow it either.
    patterns = gitignore.read_text("utf-8-sig", "replace") if usable else ""
    try:
        ignored = pathspec.GitIgnoreSpec.from_lines(patterns.splitlines()).match_file
    except ValueError:  # git passes over a bad pattern, and too many sources only cost a rebuild.
        ignored = pathspec.GitIgnoreSpec.from_lines([]).match_file
    for parent, folders, files in os.walk(folder):
        inside = Path(parent).relative_to(folder)
        folders[:] = [
            name
            for name in folders
            if name not in NEVER_SOURCE
            and not ignored(f"{inside / name}/")
            and not os.path.exists(Path(parent, name, "results.db"))  # A tournament played in the bot's folder.
        ]
        for name in (*files, *(name for name in folders if os.path.islink(Path(parent, name)))):
            if name not in NEVER_SOURCE and not ignored(inside / name):
                yield str(inside / name)


def fingerprint(bot: Bot) -> str:
    return digest_files(Path(bot.folder), source_files(bot))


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
