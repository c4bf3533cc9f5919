"""Every recipe. A command's {blanks} are filled from the bot's files, except {python} and {heap_mb}, at launch."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from arena.programs.recipes import entry_points as find


class Row(NamedTuple):
    name: str  # A project's is the file that marks it.
    suffixes: tuple[str, ...]  # Of its sources.
    build: str
    run: str
    fill: Callable[[Path, list[str]], find.Blanks] = find.only_file  # From the folder and those sources.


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
    Row(
        "Cargo.toml",
        (".rs",),
        build="cargo build --release --target-dir target --bin {program}",
        run="target/release/{program}",
        fill=find.cargo_program,
    ),
    Row(
        "go.mod",
        (".go",),
        build="go build -buildvcs=false -o .arena-out/bot {package}",
        run=".arena-out/bot",
        fill=find.go_package,
    ),
    Row(
        "package.json",
        _JS + _TS,
        build=f"{_NPM_INSTALL} && npm run build --if-present",
        run=f"{_NODE} {{arguments}}",
        fill=find.node_arguments,
    ),
    Row(
        "pom.xml",
        (".java", ".kt", ".scala"),
        build="mvn --batch-mode --quiet clean compile dependency:copy-dependencies -DincludeScope=runtime",
        run=f"{_JAVA} -cp target/classes:target/dependency/* {{class}}",
        fill=find.maven_class,
    ),
    Row(
        "CMakeLists.txt",
        _C + _CPP,
        build=f"{_START} && cmake -S . -B .arena-out/cmake -DCMAKE_BUILD_TYPE=Release"
        f" && cmake --build .arena-out/cmake --parallel 2 && {_PICK} cmake",
        run=".arena-out/bot",
        fill=find.nothing,
    ),
)

# Any kind of project may keep a Makefile for its chores, so this comes after the others.
MAKEFILE = Row(
    "Makefile",
    (*_C, *_CPP, ".rs", ".go", ".s", ".asm", ".f90", ".hs", ".ml", ".zig", ".d", ".nim", ".pas"),
    build=f"{_START} && make -B && {_PICK} make",
    run=".arena-out/bot",
    fill=find.nothing,
)

PYTHON = Row("Python", (".py",), build="", run="{python} {arguments}", fill=find.python_arguments)
TYPESCRIPT = Row(
    "TypeScript",
    _TS,
    build=f"{_NPM_INSTALL} --prefix .arena-out esbuild@0.25 {{packages}} && {_ESBUILD}",
    run=f"{_NODE} .arena-out/bot.mjs",
    fill=find.typescript_file,
)

COMPILED = (
    Row(
        "C",
        _C,
        build="mkdir -p .arena-out && cc -O2 -pthread -o .arena-out/bot {files} -lm {libraries}",
        run=".arena-out/bot",
        fill=find.c_files,
    ),
    Row(
        "C++",
        _CPP,
        build="mkdir -p .arena-out && c++ -std=c++20 -O2 -pthread -DMSGPACK_NO_BOOST -o .arena-out/bot {files}",
        run=".arena-out/bot",
        fill=find.c_files,
    ),
    Row(
        "Rust",
        (".rs",),
        build="mkdir -p .arena-out && rustc -O --edition 2021 --crate-name bot -o .arena-out/bot {file}",
        run=".arena-out/bot",
        fill=find.rust_file,
    ),
    Row(
        "Go",
        (".go",),
        build="rm -rf .arena-out/go && mkdir -p .arena-out/go && cp {files} .arena-out/go"
        " && go -C .arena-out/go mod init bot && go -C .arena-out/go mod tidy"
        " && go -C .arena-out/go build -buildvcs=false -o ../bot",
        run=".arena-out/bot",
        fill=find.go_files,
    ),
    Row(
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
    Row("JavaScript", _JS, build="", run=f"{_NODE} {{file}}"),
    Row("a jar", (".jar",), build="", run=f"{_JAVA} -jar {{file}}"),
)

UNLESS_EXECUTABLE = (
    Row("a shell script", (".sh",), build="", run="sh {file}"),
    Row("Perl", (".pl",), build="", run="perl {file}"),
    Row("Ruby", (".rb",), build="", run="ruby {file}"),
)

PROGRAM = Row("a program", (), build="", run="{file}")

SUFFIXES = tuple(suffix for row in (*COMPILED, *SCRIPTS, *UNLESS_EXECUTABLE) for suffix in row.suffixes)
