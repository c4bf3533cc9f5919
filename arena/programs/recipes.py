"""A recipe says how a bot with no bot.toml is built and run.

The table of recipes comes first. A command's {blanks} are filled from the bot's files by entry_points.py, except for
{python} and {heap_mb}, which are filled at launch. The rest of the file finds the folder that holds a bot, and chooses
the recipe that fits it.
"""

import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.errors import InputError, describe
from arena.programs import entry_points as find
from arena.programs.contents import NEVER_SOURCE, list_files, starts_with
from arena.programs.entry_points import Blanks, CantTell, is_called_main
from arena.programs.manifest import MANIFEST, Manifest, find_manifest, name_from_file, read_manifest
from arena.text import printable


class Recipe(NamedTuple):
    name: str  # A project's recipe is named after the file that marks it.
    suffixes: tuple[str, ...]  # Its source files end with these.
    build: str
    run: str
    fill: Callable[[Path, list[str]], find.Blanks] = find.only_file  # It is given the folder and those files.


_C, _CPP = (".c",), (".cpp", ".cc", ".cxx")
_JS, _TS = (".js", ".mjs", ".cjs"), (".ts", ".mts")
_JAVA = "java -XX:+UseSerialGC -Xmx{heap_mb}m"
_NODE = "node --max-old-space-size={heap_mb}"
_NPM_INSTALL = "npm install --no-save --no-audit --no-fund --include=dev"
# Only make and CMake know what their program is called, so it is picked from what they have just made.
_START = "mkdir -p .arena-out && touch .arena-out/started"
_PICK = "{python} -P -m arena.programs.pick_program"
_ESBUILD = (
    "env NODE_PATH=.arena-out/node_modules .arena-out/node_modules/.bin/esbuild {file} --bundle --platform=node"
    " --format=esm --outfile=.arena-out/bot.mjs --log-level=warning"
    """ '--banner:js=globalThis.require = (await import("module")).createRequire(import.meta.url);'"""
)

PROJECTS = (
    Recipe(
        "Cargo.toml",
        (".rs",),
        build="cargo build --release --target-dir target --bin {program}",
        run="target/release/{program}",
        fill=find.cargo_program,
    ),
    Recipe(
        "go.mod",
        (".go",),
        build="go build -buildvcs=false -o .arena-out/bot {package}",
        run=".arena-out/bot",
        fill=find.go_package,
    ),
    Recipe(
        "package.json",
        _JS + _TS,
        build=f"{_NPM_INSTALL} && npm run build --if-present",
        run=f"{_NODE} {{arguments}}",
        fill=find.node_arguments,
    ),
    Recipe(
        "pom.xml",
        (".java", ".kt", ".scala"),
        build="mvn --batch-mode --quiet clean compile dependency:copy-dependencies -DincludeScope=runtime",
        run=f"{_JAVA} -cp target/classes:target/dependency/* {{class}}",
        fill=find.maven_class,
    ),
    Recipe(
        "CMakeLists.txt",
        _C + _CPP,
        build=f"{_START} && cmake -S . -B .arena-out/cmake -DCMAKE_BUILD_TYPE=Release"
        f" && cmake --build .arena-out/cmake --parallel 2 && {_PICK} cmake",
        run=".arena-out/bot",
        fill=find.nothing,
    ),
)

# Any kind of project may keep a Makefile for its chores, so this comes after the others.
MAKEFILE = Recipe(
    "Makefile",
    (*_C, *_CPP, ".rs", ".go", ".s", ".asm", ".f90", ".hs", ".ml", ".zig", ".d", ".nim", ".pas"),
    build=f"{_START} && make -B && {_PICK} make",
    run=".arena-out/bot",
    fill=find.nothing,
)

PYTHON = Recipe("Python", (".py",), build="", run="{python} {arguments}", fill=find.python_arguments)
TYPESCRIPT = Recipe(
    "TypeScript",
    _TS,
    build=f"{_NPM_INSTALL} --prefix .arena-out esbuild@0.25 {{packages}} && {_ESBUILD}",
    run=f"{_NODE} .arena-out/bot.mjs",
    fill=find.typescript_file,
)

COMPILED = (
    Recipe(
        "C",
        _C,
        build="mkdir -p .arena-out && cc -O2 -pthread -o .arena-out/bot {files} -lm {libraries}",
        run=".arena-out/bot",
        fill=find.c_files,
    ),
    Recipe(
        "C++",
        _CPP,
        build="mkdir -p .arena-out && c++ -std=c++20 -O2 -pthread -DMSGPACK_NO_BOOST -o .arena-out/bot {files}",
        run=".arena-out/bot",
        fill=find.c_files,
    ),
    Recipe(
        "Rust",
        (".rs",),
        build="mkdir -p .arena-out && rustc -O --edition 2021 --crate-name bot -o .arena-out/bot {file}",
        run=".arena-out/bot",
        fill=find.rust_file,
    ),
    Recipe(
        "Go",
        (".go",),
        build="rm -rf .arena-out/go && mkdir -p .arena-out/go && cp {files} .arena-out/go"
        " && go -C .arena-out/go mod init bot && go -C .arena-out/go mod tidy"
        " && go -C .arena-out/go build -buildvcs=false -o ../bot",
        run=".arena-out/bot",
        fill=find.go_files,
    ),
    Recipe(
        "Java",
        (".java",),
        build="rm -rf .arena-out/classes && javac -encoding UTF-8 -cp *:lib/* -d .arena-out/classes {files}",
        run=f"{_JAVA} -cp .arena-out/classes:*:lib/* {{class}}",
        fill=find.java_files,
    ),
    TYPESCRIPT,
)

SCRIPTS = (
    PYTHON,
    Recipe("JavaScript", _JS, build="", run=f"{_NODE} {{file}}"),
    Recipe("a jar", (".jar",), build="", run=f"{_JAVA} -jar {{file}}"),
)

UNLESS_EXECUTABLE = (
    Recipe("a shell script", (".sh",), build="", run="sh {file}"),
    Recipe("Perl", (".pl",), build="", run="perl {file}"),
    Recipe("Ruby", (".rb",), build="", run="ruby {file}"),
)

PROGRAM = Recipe("a program", (), build="", run="{file}")

SUFFIXES = tuple(suffix for recipe in (*COMPILED, *SCRIPTS, *UNLESS_EXECUTABLE) for suffix in recipe.suffixes)


_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")
_MARKS = (*(recipe.name for recipe in PROJECTS), *_MAKEFILES, "pyproject.toml", "requirements.txt")
_NOT_THE_PROGRAM = re.compile(
    r"(^|/)(\.[^/]+|tests?|examples?|benches|node_modules|target|build|dist|vendor|venv|cmake-build-[^/]+)/"
    r"|(^|/)(\.|test_)[^/]*$|[._](test|spec)\.\w+$"
)
_MOST_FILES = 2000  # One language may have this many files, since each may be read.
_GRADLE = 'build = ["gradle", "--no-daemon", "installDist"]\nrun = ["build/install/NAME/bin/NAME"]'
_NO_RECIPE = {
    "build.gradle": _GRADLE,
    "build.gradle.kts": _GRADLE,
    "*.csproj": 'build = ["dotnet", "publish", "--output", "out"]\nrun = ["dotnet", "out/NAME.dll"]',
}
_ANY_BOT = 'build = ["COMPILER", "ARGUMENT"]  # Only if it needs building.\nrun = ["PROGRAM", "ARGUMENT"]'
_MOST_FOLDERS = 20_000
_NEVER_THE_BOT = NEVER_SOURCE | {"node_modules", "__MACOSX"}


def manifest_by_recipe(path: Path) -> Manifest:
    """Work out the manifest of one file, or of a folder with no bot.toml.

    Where the files don't settle it, the error ends with the bot.toml to add.
    """
    try:
        return _manifest_for_folder(path) if path.is_dir() else _fill(_recipe_of_file(path), path.parent, [path.name])
    except OSError as error:
        raise InputError(f"Can't read {describe(error)}") from None


def is_project(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _MARKS) or bool(_without_recipe(folder))


def is_source(path: Path) -> bool:
    """Return whether a bot could start from this file."""
    return os.path.isfile(path) and (path.suffix.lower() in SUFFIXES or starts_with(path, b"#!", b"\x7fELF"))


def read_project(folder: Path, default_name: str = "") -> Manifest:
    if find_manifest(folder):
        return read_manifest(folder, default_name)
    return replace(manifest_by_recipe(folder), name=default_name or name_from_file(folder.resolve().name))


def find_root(folder: Path) -> Path:
    """Return the shallowest folder with a manifest or, if there is none, with a project or a source file."""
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


def _recipe_of_file(path: Path) -> Recipe:
    runs_by_itself = os.access(path, os.X_OK) and os.path.isfile(path) and starts_with(path, b"#!")
    recipes = (*COMPILED, *SCRIPTS, *(() if runs_by_itself else UNLESS_EXECUTABLE))
    return next((recipe for recipe in recipes if path.suffix.lower() in recipe.suffixes), PROGRAM)


def _manifest_for_folder(folder: Path) -> Manifest:
    files = list_files(folder, lambda name: bool(_NOT_THE_PROGRAM.search(name)))
    top = [name for name in files if "/" not in name and is_source(folder / name)]
    projects = [recipe for recipe in PROJECTS if os.path.isfile(folder / recipe.name) and _sources(recipe, files)]
    if not projects and any(os.path.isfile(folder / name) for name in _MAKEFILES) and _sources(MAKEFILE, files):
        projects = [MAKEFILE]
    compiled = [recipe for recipe in COMPILED if _sources(recipe, top)]
    scripts = [name for name in top if not _recipe_of_file(folder / name).build]
    if projects or compiled:  # What plays is built from the sources, and not left over from an earlier build.
        scripts = [name for name in scripts if not _is_output(folder / name, projects or compiled)]
    mains = [name for name in scripts if is_called_main(name)]

    if len(mains) == 1:
        return manifest_by_recipe(folder / mains[0])
    if len(projects) > 1:
        reason = f"it has both {projects[0].name} and {projects[1].name}"
        raise _cant_tell(reason, _as_toml(_fill(projects[0], folder, files)))
    if projects:
        return _fill(projects[0], folder, files)
    if other := _without_recipe(folder):
        if len(scripts) == 1 and scripts != ["gradlew"]:
            return manifest_by_recipe(folder / scripts[0])
        raise _cant_tell(f"there is no recipe for {other}", _NO_RECIPE[other])
    return _manifest_for_loose_files(folder, files, scripts, compiled)


def _manifest_for_loose_files(folder: Path, files: list[str], scripts: list[str], compiled: list[Recipe]) -> Manifest:
    with_main = [recipe for recipe in compiled if any(map(is_called_main, _sources(recipe, files)))]
    python = _sources(PYTHON, files)
    if len(with_main) == 1 or (len(compiled) == 1 and not scripts):
        return _fill((with_main or compiled)[0], folder, files)
    if len(scripts) == 1 and scripts[0] not in python:
        return manifest_by_recipe(folder / scripts[0])
    if python and (len(scripts) == 1 or not compiled):
        return _fill(PYTHON, folder, files)
    choices = [*scripts, *(_sources(recipe, files)[0] for recipe in compiled)]
    if not choices:
        held = f", only {', '.join(files)}" if 0 < len(files) <= 3 else ""
        raise _cant_tell(f"it has no script or project that the arena knows{held}", _ANY_BOT)
    reason = f"it has several scripts ({', '.join(choices[:5])})"
    raise _cant_tell(reason, _as_toml(manifest_by_recipe(folder / choices[0])))


def _fill(recipe: Recipe, folder: Path, files: list[str]) -> Manifest:
    sources = _sources(recipe, files) or files
    if len(sources) > _MOST_FILES:
        raise _cant_tell(f"it has more than {_MOST_FILES:,} source files", _ANY_BOT)
    try:
        return _filled(recipe, recipe.fill(folder, sources))
    except CantTell as doubt:
        raise _cant_tell(
            str(doubt), _as_toml(_filled(recipe, {"libraries": [], "packages": []} | doubt.guess))
        ) from None


def _filled(recipe: Recipe, blanks: Blanks) -> Manifest:
    def fill(word: str) -> list[str]:
        start, _, blank = word.removesuffix("}").partition("{")
        return [start + value for value in blanks[blank]] if blank in blanks else [word]

    build, run = (
        tuple(each for word in shlex.split(line) for each in fill(word)) for line in (recipe.build, recipe.run)
    )
    return Manifest("", run, build, recipe=recipe.name)


def _as_toml(manifest: Manifest) -> str:
    def typed(words: tuple[str, ...]) -> str:
        line = " ".join(word if re.fullmatch(r"[^\s'\"\\]+", word) else shlex.quote(word) for word in words)
        return json.dumps(line, ensure_ascii=False)

    return (f"build = {typed(manifest.build)}\n" if manifest.build else "") + f"run = {typed(manifest.run)}"


def _cant_tell(reason: str, manifest: str) -> InputError:
    lines = "".join(f"\n    {printable(line)}" for line in manifest.split("\n"))
    return InputError(f"It has no bot.toml, and {printable(reason)}, so add a bot.toml like this one:\n{lines}")


def _sources(recipe: Recipe, files: list[str]) -> list[str]:
    return [name for name in files if os.path.splitext(name)[1].lower() in recipe.suffixes]


def _is_output(path: Path, recipes: Sequence[Recipe]) -> bool:
    """Return whether the file is a build's output, or a project's own script, which its recipe will find."""
    suffixes, suffix = {suffix for recipe in recipes for suffix in recipe.suffixes}, path.suffix.lower()
    if suffix == ".jar":
        return ".java" in suffixes
    return suffix in suffixes or (suffix == ".js" and path.with_suffix(".ts").exists()) or starts_with(path, b"\x7fELF")


def _without_recipe(folder: Path) -> str:
    return next((pattern for pattern in _NO_RECIPE if any(folder.glob(pattern))), "")


def _holds_sources(folder: Path) -> bool:
    return is_project(folder) or any(os.path.isfile(path) and is_source(path) for path in folder.iterdir())


def _may_hold_a_bot(path: Path) -> bool:
    real = path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK)
    return real and path.name not in _NEVER_THE_BOT and not (path / "pyvenv.cfg").exists()
