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
from arena.programs.contents import NEVER_SOURCE, list_files, starts_with, walk
from arena.programs.documents import SEND_CODE, document_kind, not_a_bot
from arena.programs.entry_points import Blanks, CantTell, is_called_main
from arena.programs.manifest import MANIFEST, Manifest, find_manifest, name_from_file, read_fields
from arena.text import printable


class Recipe(NamedTuple):
    name: str  # A project's recipe is named after the file that marks it.
    suffixes: tuple[str, ...]  # Its source files end with these.
    build: str
    run: str
    fill: Callable[[Path, list[str]], find.Blanks] = find.only_file  # It is given the folder and those files.


_C, _CPP = (".c",), (".cpp", ".cc", ".cxx")
_JS, _TS = (".js", ".mjs", ".cjs"), (".ts", ".mts")
_JVM = (".java", ".kt", ".scala")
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
        build="cargo build --release --target-dir target {workspace} --bin {program}",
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
        build=f"{_NPM_INSTALL} && npm run build --if-present {{steps}}",
        run=f"{_NODE} {{arguments}}",
        fill=find.node_arguments,
    ),
    Recipe(
        "pom.xml",
        _JVM,
        build="mvn --batch-mode --quiet clean {goals} dependency:copy-dependencies -DincludeScope=runtime",
        run=f"{_JAVA} -cp {{classpath}} {{class}}",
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

# This one is only ever printed, as the bot.toml to add.
_GRADLE = Recipe(
    "Gradle",
    (".gradle", ".kts"),
    build="{gradle} --no-daemon installDist",
    run="sh -c {start}",
    fill=find.gradle_program,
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
        build="mkdir -p .arena-out && cc -O2 -pthread {headers} -o .arena-out/bot {files} -lm {libraries}",
        run=".arena-out/bot",
        fill=find.c_files,
    ),
    Recipe(
        "C++",
        _CPP,
        build="mkdir -p .arena-out && c++ -std=c++20 -O2 -pthread -DMSGPACK_NO_BOOST {headers}"
        " -o .arena-out/bot {files}",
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
    r"(^|/)(\.[^/]+|tests?|benches|node_modules|target|build|dist|vendor|venv|cmake-build-[^/]+)/"
    r"|(^|/)(\.|test_)[^/]*$|[._](test|spec)\.\w+$"
)
_EXAMPLES = re.compile(r"(^|/)examples?/")
_MOST_FILES = 2000  # One language may have this many files, since each may be read.
_DOTNET = "*.csproj"
_NO_RECIPE = ("build.gradle", "build.gradle.kts", _DOTNET)
_DOTNET_BOT = 'build = ["dotnet", "publish", "--output", "out"]\nrun = ["dotnet", "out/NAME.dll"]'
# Sources in src/ need what lies in these folders beside it, so the bot is the folder that holds both.
_BESIDE_SRC = (("include", (".h", ".hh", ".hpp", ".hxx"), _C + _CPP), ("lib", (".jar",), (".java",)))
_ANY_BOT = 'build = ["COMPILER", "ARGUMENT"]  # Only if it needs building.\nrun = ["PROGRAM", "ARGUMENT"]'
_BESIDE_DOCUMENTS = (".txt", ".md", ".csv")  # These can't be a bot in a language that has no recipe.
_MOST_FOLDERS = 20_000
_NEVER_THE_BOT = NEVER_SOURCE | {"node_modules", "__MACOSX"}


class _Unsettled(Exception):
    """The files settle no recipe. `commands` are the lines of bot.toml that the bot needs."""

    def __init__(self, reason: str, commands: str) -> None:
        super().__init__(reason)
        self.commands = commands


def manifest_by_recipe(path: Path) -> Manifest:
    """Work out the commands of one file, or of a folder whose bot.toml doesn't give them.

    Where the files don't settle it, the error ends with the bot.toml to add.
    """
    try:
        return _manifest_for_folder(path) if path.is_dir() else _manifest_for_file(path)
    except OSError as error:
        raise InputError(f"Can't read {describe(error)}") from None
    except _Unsettled as doubt:
        lines = "".join(f"\n    {printable(line)}" for line in doubt.commands.split("\n"))
        lack, remedy = "It has no bot.toml", "add a bot.toml like this one"
        if path.is_dir() and find_manifest(path):
            lack, remedy = "Its bot.toml has no run command", "add lines like these at its top"
        raise InputError(f"{lack}, and {printable(str(doubt))}, so {remedy}:\n{lines}") from None


def is_project(folder: Path) -> bool:
    return any(os.path.isfile(folder / name) for name in _MARKS) or bool(_without_recipe(folder))


def is_source(path: Path) -> bool:
    """Return whether a bot could start from this file."""
    return os.path.isfile(path) and (path.suffix.lower() in SUFFIXES or starts_with(path, b"#!", b"\x7fELF"))


def read_project(folder: Path, default_name: str = "") -> Manifest:
    """Return the folder's manifest. A recipe gives the commands, unless its bot.toml has a `run`."""
    if not find_manifest(folder):
        return replace(manifest_by_recipe(folder), name=default_name or name_from_file(folder.resolve().name))
    fields = read_fields(folder, default_name)
    if "run" in fields:
        return Manifest(**fields)
    manifest = manifest_by_recipe(folder)
    if "build" in fields and manifest.build:  # The recipe's program is the one that its own build makes.
        raise InputError(
            f"Its {MANIFEST} has a build but no run command. Add the command that starts what it builds, "
            f"or remove the build to use the recipe for {manifest.recipe}."
        )
    return replace(manifest, **fields, lacked_run=True)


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


def _manifest_for_file(path: Path) -> Manifest:
    if document_kind(path.name) and not is_source(path):
        raise InputError(not_a_bot(path.name))
    return _fill(_recipe_of_file(path), path.parent, [path.name])


def _program_files(folder: Path) -> list[str]:
    """List the files that may be part of the program, which leaves out such things as tests and examples."""
    found = list_files(folder, lambda name: bool(_NOT_THE_PROGRAM.search(name)))
    files = [name for name in found if not _EXAMPLES.search(name)]
    # Java's tools start a project in a package such as org.example, so the program itself may be there.
    packaged = [name for name in found if _EXAMPLES.search(name) and name.endswith(_JVM)]
    if packaged and not find.has_java_main(folder, [name for name in files if name.endswith(_JVM)][:_MOST_FILES]):
        return sorted(files + packaged)
    return files


def _manifest_for_folder(folder: Path) -> Manifest:
    files = _program_files(folder)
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
        return _manifest_for_file(folder / mains[0])
    if len(projects) > 1:
        reason = f"it has both {projects[0].name} and {projects[1].name}"
        raise _Unsettled(reason, _as_toml(_fill(projects[0], folder, files)))
    if projects:
        return _fill(projects[0], folder, files)
    if other := _without_recipe(folder):
        if len(scripts) == 1 and scripts != ["gradlew"]:
            return _manifest_for_file(folder / scripts[0])
        if other == _DOTNET:
            raise _Unsettled(f"there is no recipe for {other}", _DOTNET_BOT)
        return _fill(_GRADLE, folder, files)
    if not top and (suffixes := _kept_in_src(folder)):
        files = [name for name in files if name.startswith("src/")]
        compiled = [recipe for recipe in COMPILED if recipe.suffixes[0] in suffixes and _sources(recipe, files)]
    return _manifest_for_loose_files(folder, files, scripts, compiled)


def _manifest_for_loose_files(folder: Path, files: list[str], scripts: list[str], compiled: list[Recipe]) -> Manifest:
    with_main = [recipe for recipe in compiled if any(map(is_called_main, _sources(recipe, files)))]
    python = _sources(PYTHON, files)
    if len(with_main) == 1 or (len(compiled) == 1 and not scripts):
        return _fill((with_main or compiled)[0], folder, files)
    if len(scripts) == 1 and scripts[0] not in python:
        return _manifest_for_file(folder / scripts[0])
    if python and (len(scripts) == 1 or not compiled):
        return _fill(PYTHON, folder, files)
    choices = [*scripts, *(_sources(recipe, files)[0] for recipe in compiled)]
    if not choices:
        raise _holds_no_bot(folder, files)
    reason = f"it has several scripts ({', '.join(choices[:5])})"
    raise _Unsettled(reason, _as_toml(_manifest_for_file(folder / choices[0])))


def _holds_no_bot(folder: Path, files: list[str]) -> Exception:
    documents = [name for name in files if document_kind(name)]
    if documents and all(name.lower().endswith(_BESIDE_DOCUMENTS) for name in set(files) - set(documents)):
        return InputError(not_a_bot(next((name for name in documents if name.endswith(".ipynb")), documents[0])))
    if not list_files(folder):
        return InputError(f"It is empty. {SEND_CODE}")
    held = f", only {', '.join(files)}" if 0 < len(files) <= 3 else ""
    return _Unsettled(f"it has no script or project that the arena knows{held}", _ANY_BOT)


def _fill(recipe: Recipe, folder: Path, files: list[str]) -> Manifest:
    sources = _sources(recipe, files) or files
    if len(sources) > _MOST_FILES:
        raise _Unsettled(f"it has more than {_MOST_FILES:,} source files", _ANY_BOT)
    try:
        return _filled(recipe, recipe.fill(folder, sources))
    except CantTell as doubt:
        raise _Unsettled(str(doubt), _as_toml(_filled(recipe, {"packages": []} | doubt.guess))) from None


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


def _sources(recipe: Recipe, files: list[str]) -> list[str]:
    return [name for name in files if os.path.splitext(name)[1].lower() in recipe.suffixes]


def _is_output(path: Path, recipes: Sequence[Recipe]) -> bool:
    """Return whether the file is a build's output, or a project's own script, which its recipe will find."""
    suffixes, suffix = {suffix for recipe in recipes for suffix in recipe.suffixes}, path.suffix.lower()
    if suffix == ".jar":
        return ".java" in suffixes
    return suffix in suffixes or (suffix == ".js" and path.with_suffix(".ts").exists()) or starts_with(path, b"\x7fELF")


def _without_recipe(folder: Path) -> str:
    if any(folder.glob("settings.gradle*")) and any(folder.glob("*/build.gradle*")):  # gradle init lays it out so.
        return "settings.gradle"
    return next((pattern for pattern in _NO_RECIPE if any(folder.glob(pattern))), "")


def _kept_in_src(folder: Path) -> tuple[str, ...]:
    """Return the suffixes of any sources that lie in src/ and need a folder beside it."""

    def holds(inner: str, suffixes: tuple[str, ...]) -> bool:
        return _may_hold_a_bot(folder / inner) and any(name.endswith(suffixes) for name in walk(folder / inner))

    return next((own for beside, needed, own in _BESIDE_SRC if holds(beside, needed) and holds("src", own)), ())


def _holds_sources(folder: Path) -> bool:
    return is_project(folder) or any(map(is_source, folder.iterdir())) or bool(_kept_in_src(folder))


def _may_hold_a_bot(path: Path) -> bool:
    real = path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK)
    return real and path.name not in _NEVER_THE_BOT and not (path / "pyvenv.cfg").exists()
