"""Which recipe fits a file or a folder."""

import json
import os
import re
import shlex
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InputError, describe
from arena.programs.recipes import table
from arena.programs.recipes.entry_points import Blanks, CantTell, is_called_main
from arena.programs.recipes.table import Row
from arena.programs.source_files import list_files
from arena.text import printable

_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_MARKS = (*(row.name for row in table.PROJECTS), *_MAKEFILES, "pyproject.toml", "requirements.txt")
_NOT_THE_PROGRAM = re.compile(
    r"(^|/)(\.[^/]+|tests?|examples?|benches|node_modules|target|build|dist|vendor|venv|cmake-build-[^/]+)/"
    r"|(^|/)(\.|test_)[^/]*$|[._](test|spec)\.\w+$"
)
_MOST_FILES = 2000  # Of one language. Each may be read.
_GRADLE = 'build = ["gradle", "--no-daemon", "installDist"]\nrun = ["build/install/NAME/bin/NAME"]'
_NO_RECIPE = {
    "build.gradle": _GRADLE,
    "build.gradle.kts": _GRADLE,
    "*.csproj": 'build = ["dotnet", "publish", "--output", "out"]\nrun = ["dotnet", "out/NAME.dll"]',
}
_ANY_BOT = 'build = ["COMPILER", "ARGUMENT"]  # Only if it needs building.\nrun = ["PROGRAM", "ARGUMENT"]'


@dataclass(frozen=True)
class Recipe:
    name: str
    build: tuple[str, ...]
    run: tuple[str, ...]


def recipe_for(path: Path) -> Recipe:
    """For one file, or a folder with no bot.toml. Where it can't tell, the error ends with the bot.toml to add."""
    try:
        return _folder_recipe(path) if path.is_dir() else _fill(_file_row(path), path.parent, [path.name])
    except OSError as error:
        raise InputError(f"Can't read {describe(error)}") from None


def is_project(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _MARKS) or bool(_without_recipe(folder))


def is_source(path: Path) -> bool:
    """Whether a bot could start from this file."""
    return os.path.isfile(path) and (path.suffix.lower() in table.SUFFIXES or _starts_with(path, b"#!", b"\x7fELF"))


def _file_row(path: Path) -> Row:
    rows = (*table.COMPILED, *table.SCRIPTS, *(() if os.access(path, os.X_OK) else table.UNLESS_EXECUTABLE))
    return next((row for row in rows if path.suffix.lower() in row.suffixes), table.PROGRAM)


def _folder_recipe(folder: Path) -> Recipe:
    files = list_files(folder, lambda name: bool(_NOT_THE_PROGRAM.search(name)))
    top = [name for name in files if "/" not in name and is_source(folder / name)]
    projects = [row for row in table.PROJECTS if os.path.isfile(folder / row.name) and _sources(row, files)]
    if not projects and any(os.path.isfile(folder / name) for name in _MAKEFILES) and _sources(table.MAKEFILE, files):
        projects = [table.MAKEFILE]
    compiled = [row for row in table.COMPILED if _sources(row, top)]
    scripts = [name for name in top if not _file_row(folder / name).build]
    if projects or compiled:  # What plays is built from the sources, and not left over from an earlier build.
        scripts = [name for name in scripts if not _is_output(folder / name, projects or compiled)]
    mains = [name for name in scripts if is_called_main(name)]

    if len(mains) == 1:
        return recipe_for(folder / mains[0])
    if len(projects) > 1:
        reason = f"it has both {projects[0].name} and {projects[1].name}"
        raise _cant_tell(reason, _as_manifest(_fill(projects[0], folder, files)))
    if projects:
        return _fill(projects[0], folder, files)
    if other := _without_recipe(folder):
        if len(scripts) == 1 and scripts != ["gradlew"]:
            return recipe_for(folder / scripts[0])
        raise _cant_tell(f"there is no recipe for {other}", _NO_RECIPE[other])
    return _loose_files_recipe(folder, files, scripts, compiled)


def _loose_files_recipe(folder: Path, files: list[str], scripts: list[str], compiled: list[Row]) -> Recipe:
    with_main = [row for row in compiled if any(map(is_called_main, _sources(row, files)))]
    python = _sources(table.PYTHON, files)
    if len(with_main) == 1 or (len(compiled) == 1 and not scripts):
        return _fill((with_main or compiled)[0], folder, files)
    if len(scripts) == 1 and scripts[0] not in python:
        return recipe_for(folder / scripts[0])
    if python and (len(scripts) == 1 or not compiled):
        return _fill(table.PYTHON, folder, files)
    choices = [*scripts, *(_sources(row, files)[0] for row in compiled)]
    if not choices:
        held = f", only {', '.join(files)}" if 0 < len(files) <= 3 else ""
        raise _cant_tell(f"it has no script or project that the arena knows{held}", _ANY_BOT)
    reason = f"it has several scripts ({', '.join(choices[:5])})"
    raise _cant_tell(reason, _as_manifest(recipe_for(folder / choices[0])))


def _fill(row: Row, folder: Path, files: list[str]) -> Recipe:
    sources = _sources(row, files) or files
    if len(sources) > _MOST_FILES:
        raise _cant_tell(f"it has more than {_MOST_FILES:,} source files", _ANY_BOT)
    try:
        return _recipe(row, row.fill(folder, sources))
    except CantTell as doubt:
        raise _cant_tell(
            str(doubt), _as_manifest(_recipe(row, {"libraries": [], "packages": []} | doubt.guess))
        ) from None


def _recipe(row: Row, blanks: Blanks) -> Recipe:
    def fill(word: str) -> list[str]:
        start, _, blank = word.removesuffix("}").partition("{")
        return [start + value for value in blanks[blank]] if blank in blanks else [word]

    build, run = (tuple(each for word in shlex.split(line) for each in fill(word)) for line in (row.build, row.run))
    return Recipe(row.name, build, run)


def _as_manifest(recipe: Recipe) -> str:
    def typed(words: tuple[str, ...]) -> str:
        line = " ".join(word if re.fullmatch(r"[^\s'\"\\]+", word) else shlex.quote(word) for word in words)
        return json.dumps(line, ensure_ascii=False)

    return (f"build = {typed(recipe.build)}\n" if recipe.build else "") + f"run = {typed(recipe.run)}"


def _cant_tell(reason: str, manifest: str) -> InputError:
    lines = "".join(f"\n    {printable(line)}" for line in manifest.split("\n"))
    return InputError(f"It has no bot.toml, and {printable(reason)}, so add a bot.toml like this one:\n{lines}")


def _sources(row: Row, files: list[str]) -> list[str]:
    return [name for name in files if os.path.splitext(name)[1].lower() in row.suffixes]


def _is_output(path: Path, rows: Sequence[Row]) -> bool:
    """Or a project's own script, which its recipe will find."""
    suffixes, suffix = {suffix for row in rows for suffix in row.suffixes}, path.suffix.lower()
    if suffix == ".jar":
        return ".java" in suffixes
    return (
        suffix in suffixes or (suffix == ".js" and path.with_suffix(".ts").exists()) or _starts_with(path, b"\x7fELF")
    )


def _without_recipe(folder: Path) -> str:
    return next((pattern for pattern in _NO_RECIPE if any(folder.glob(pattern))), "")


def _starts_with(path: Path, *starts: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).removeprefix(BOM_UTF8).startswith(starts)
