"""The arena ships with the house bots, and with the starters from which authors make their own."""

import os
from pathlib import Path

from arena.errors import InputError, describe, suggest
from arena.programs.contents import git_ignores, list_files
from arena.programs.manifest import MANIFEST, read_manifest

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the bots inside the package, and a checkout beside it.
BOTS_FOLDER = _PACKAGE / "bots" if (_PACKAGE / "bots").is_dir() else _PACKAGE.parent / "bots"
STARTERS_FOLDER = BOTS_FOLDER / "kits"


def house_names() -> list[str]:
    return sorted(path.parent.name for path in BOTS_FOLDER.glob(f"*/{MANIFEST}"))


def ready_made_names() -> list[str]:
    """Return the names of the house bots that need no compiler."""
    return [name for name in house_names() if not read_manifest(BOTS_FOLDER / name).build]


def house_folder(name: str) -> Path:
    if name.lower() not in house_names():
        raise InputError(f"There is no house bot called {name!r}. {suggest(name, house_names())}")
    return BOTS_FOLDER / name.lower()


def languages() -> list[str]:
    return sorted(path.parent.name for path in STARTERS_FOLDER.glob(f"*/{MANIFEST}"))


def shipped_files() -> list[str]:
    """List the files of the house bots and the starters, relative to the folder of them all."""
    folders = [*map(house_folder, house_names()), *(STARTERS_FOLDER / language for language in languages())]
    return [
        (folder / name).relative_to(BOTS_FOLDER).as_posix()
        for folder in folders
        for name in list_files(folder, git_ignores(folder))
    ]


def copy_starter(language: str, folder: Path) -> Path:
    """Copy a starter, and return its strategy file. The folder may hold hidden things, such as a git repository."""
    if language.lower() not in languages():
        raise InputError(f"There is no starter for {language!r}. {suggest(language, languages())}")
    kit = STARTERS_FOLDER / language.lower()
    names = list_files(kit, git_ignores(kit))
    try:
        _require_room(folder, names)
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with open(folder / name, "xb") as copy:
                copy.write((kit / name).read_bytes())
    except OSError as error:
        raise InputError(f"Can't make a bot in {folder}. {describe(error)}") from None
    return next(folder / name for name in names if Path(name).stem.lower() == "strategy")


def _require_room(folder: Path, names: list[str]) -> None:
    if not os.path.lexists(folder):
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new or empty folder.")
    if taken := [name for name in sorted(os.listdir(folder)) if name in names or not name.startswith(".")]:
        raise InputError(
            f"{folder} isn't empty: it holds {taken[-1]}. Nothing was written. Name a new or empty folder."
        )
