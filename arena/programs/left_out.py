"""What a source holds that is no part of the bot, so that a folder, its archives and its repository are one bot."""

import contextlib
import os
from pathlib import Path

from arena.errors import InputError
from arena.programs.bot import Bot
from arena.programs.file_kinds import is_compiled
from arena.programs.limited_folder import LimitedFolder
from arena.programs.project import read_project
from arena.programs.source_files import LOCK_FILES, Filter, build_outputs, git_ignores, made_by_builds, walk
from arena.system.cleanup import remove_folder


def not_sources(folder: Path) -> Filter | None:
    """For an author's folder, whose outputs would pass the limits if they were copied and then removed."""
    with contextlib.suppress(InputError):  # It is read again once it has been copied.
        return _outputs(read_project(folder))
    return None


def remove_all_but_sources(bot: Bot) -> None:
    folder = Path(bot.folder)
    kept = {folder / name for name in walk(folder, _outputs(bot), with_folders=True)}
    for parent in [folder, *sorted(path for path in kept if path.is_dir() and not path.is_symlink())]:
        for path in set(parent.iterdir()) - kept:
            if path.is_dir() and not path.is_symlink():
                remove_folder(path)
            else:
                path.unlink()


def require_program_kept(bot: Bot, destination: LimitedFolder) -> None:
    for word in (bot.run[0], *bot.build[:1]):
        path = Path(os.path.normpath(Path(bot.folder, word)))
        if not path.is_relative_to(bot.folder) or os.path.exists(path):
            continue
        for folder in path.parents[: len(path.relative_to(bot.folder).parts) - 1]:
            if folder in destination.environments or folder.name in (".venv", "venv"):
                problem = (
                    f"Its command names {word}, but {folder.name} is left out, as a virtual environment works only "
                    'where it was made. Write "{python}" in its place, and list your packages in requirements.txt.'
                )
                if not bot.build or word == bot.build[0]:
                    raise InputError(problem)
                if not any("venv" in part or part in ("uv", "poetry") for part in bot.build):
                    destination.notes.append(f"{problem} Or have the build make it.")


def _outputs(bot: Bot) -> Filter | None:
    if not (is_output := build_outputs(bot)):
        return None
    folder = Path(bot.folder)
    ignored, is_made = git_ignores(folder), made_by_builds(folder)

    def left_out(name: str) -> bool:
        known = is_made(name) or (is_output(name) and not name.endswith(LOCK_FILES))
        return known or (ignored(name) and is_compiled(folder / name))

    return left_out
