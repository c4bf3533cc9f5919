"""Making sure that a copy of a bot is built from its sources, and not passed as up to date."""

import os
import shutil
import time
from pathlib import Path

from arena.programs.bot import Bot
from arena.programs.file_kinds import USUAL_OUTPUTS, is_compiled, is_library
from arena.programs.source_files import list_files

_ASIDE = "set-aside"
_TOOLS_OWN_FOLDER = ("CMakeCache.txt", "CACHEDIR.TAG", "maven-status")  # One of these marks it.
_OFTEN_GENERATED = (".js", ".c", ".h")
_HOUR = 3600


def awaits_build(bot: Bot) -> bool:
    """Whether it is a fresh copy."""
    return bool(bot.cache) and Path(bot.cache, _ASIDE).is_dir()


def set_outputs_aside(bot: Bot) -> None:
    """Move what a build may have made out of the copy, and date the rest so that outputs are older than sources."""
    if not bot.build or bot.house:
        return
    folder, aside = Path(bot.folder), Path(bot.cache, _ASIDE)
    aside.mkdir(parents=True, exist_ok=True)
    launched, used = ({Path(os.path.normpath(word)) for word in command} for command in (bot.run, bot.build))
    names = [Path(name) for name in list_files(folder) if not (folder / name).is_symlink()]
    tools_own = {
        parent
        for parent in {parent for name in names for parent in name.parents if parent.parts}
        if any((folder / parent / mark).exists() for mark in _TOOLS_OWN_FOLDER) and not _is_project(folder / parent)
    }
    now = time.time()
    for name in names:
        path, in_outputs = folder / name, not USUAL_OUTPUTS.isdisjoint(name.parts[:-1])
        made = is_compiled(path) or name.name == "CMakeCache.txt" or not tools_own.isdisjoint(name.parents)
        made |= name in launched and (in_outputs or is_library(path))
        if made and name not in used and "node_modules" not in name.parts:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, aside / name)
        else:
            hours = 4 if name in launched else 3 if made or in_outputs or is_library(path) else 1
            os.utime(path, (now, now - _HOUR * max(hours, 2 * (name.suffix in _OFTEN_GENERATED))))


def files_set_aside(bot: Bot) -> list[str]:
    return list_files(Path(bot.cache, _ASIDE)) if awaits_build(bot) else []


def put_back(bot: Bot) -> list[str]:
    """After a build. What it didn't make again was handed in ready-made. Returns those files."""
    if not awaits_build(bot):
        return []
    folder, aside = Path(bot.folder).resolve(), Path(bot.cache, _ASIDE)
    returned = []
    for name in files_set_aside(bot):
        path = folder / name
        # The build may have left a link where its folder was.
        if not os.path.lexists(path) and path.parent.is_dir() and path.parent.resolve().is_relative_to(folder):
            shutil.move(aside / name, path)
            returned.append(name)
    shutil.rmtree(aside)
    return returned


def _is_project(folder: Path) -> bool:
    """CMake may have been run among the sources."""
    return (folder / "CMakeLists.txt").exists()
