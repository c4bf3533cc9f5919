"""The bot in a folder: from its manifest, or else from a recipe."""

import os
from pathlib import Path

from arena.errors import InputError
from arena.programs.bot import Bot
from arena.programs.manifest import MANIFEST, find_manifest, name_from_file, read_manifest
from arena.programs.recipes import is_project, is_source, recipe_for
from arena.programs.source_files import NEVER_SOURCE

_MOST_FOLDERS = 20_000
_NEVER_THE_BOT = NEVER_SOURCE | {"node_modules", "__MACOSX"}


def read_project(folder: Path, default_name: str = "") -> Bot:
    if find_manifest(folder):
        return read_manifest(folder, default_name)
    recipe, folder = recipe_for(folder), folder.resolve()
    return Bot(default_name or name_from_file(folder.name), str(folder), recipe.run, recipe.build, recipe=recipe.name)


def find_root(folder: Path) -> Path:
    """The shallowest folder with a manifest or, if there is none, with a project or a source file."""
    for marks_a_bot in (find_manifest, _holds_sources):
        level, seen = [folder], 0
        while level and (seen := seen + len(level)) <= _MOST_FOLDERS:
            found = [place for place in level if marks_a_bot(place)]
            if len(found) > 1:
                names = ", ".join(str(place.relative_to(folder)) for place in found[:5])
                raise InputError(f"It holds more than one bot: {names}. Give one, with a {MANIFEST} at its top.")
            if found:
                return found[0]
            level = [inner for place in level for inner in sorted(place.iterdir()) if _may_hold_a_bot(inner)]
    return folder


def _holds_sources(folder: Path) -> bool:
    return is_project(folder) or any(os.path.isfile(path) and is_source(path) for path in folder.iterdir())


def _may_hold_a_bot(path: Path) -> bool:
    real = path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK)
    return real and path.name not in _NEVER_THE_BOT and not (path / "pyvenv.cfg").exists()
