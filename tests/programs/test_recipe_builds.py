"""Each recipe with its real tools, on the smallest program that can answer a hello."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.programs.inputs import find_bot
from tests.support import arena, encode, needs, write

READY = encode({"type": "ready", "protocol": 1}).decode().strip()
C = f'#include <stdio.h>\nint main(void) {{ puts("{READY}"); fflush(stdout); while (getchar() > 0); }}'
GO = f"""package main
import "os"
func main() {{
    os.Stdout.WriteString("{READY}\\n")
    for n := 1; n > 0; n, _ = os.Stdin.Read(make([]byte, 99)) {{}}
}}"""
RUST = f'fn main() {{ println!("{READY}"); for _ in std::io::stdin().lines() {{}} }}'
JAVA = f"""package club;
public class Player {{
    public static void main(String[] words) throws Exception {{
        System.out.println("{READY}");
        System.in.readAllBytes();
    }}
}}"""
TYPESCRIPT = """import { encode } from "@msgpack/msgpack";
const ready: Uint8Array = await encode({ type: "ready", protocol: 1 });
require("fs").writeSync(1, Buffer.from(ready).toString("base64") + "\\n");
process.stdin.resume();"""
PYTHON = "from arena.sdk import run\ndef main():\n    run(lambda turn: turn.moves[0])\n"
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target>
</properties><dependencies><dependency><groupId>org.msgpack</groupId><artifactId>msgpack-core</artifactId>
<version>0.9.10</version></dependency></dependencies></project>"""
CMAKE = "cmake_minimum_required(VERSION 3.13)\nproject(pips C)\nadd_executable(${PROJECT_NAME} src/a.c)\n"

LONE_FILES = {"a.c": C, "b.cpp": C, "c.rs": RUST, "d.go": GO, "Player.java": JAVA, "f.ts": TYPESCRIPT}
PROJECTS = {
    "cargo": {"Cargo.toml": '[package]\nname = "pips"\nversion = "0.1.0"\nedition = "2021"', "src/main.rs": RUST},
    "go": {"go.mod": "module pips\ngo 1.19", "cmd/play/play.go": GO},
    "npm": {
        "package.json": '{"scripts": {"build": "cp a.js made.js", "start": "node made.js"}}',
        "a.js": f'console.log("{READY}"); process.stdin.resume();',
    },
    "maven": {
        "pom.xml": POM,
        "src/main/java/club/Player.java": JAVA.replace(
            "System.out", "org.msgpack.value.ValueFactory.newNil();\nSystem.out"
        ),
    },
    "script": {"pyproject.toml": '[project.scripts]\npips = "pips.cli:main"', "src/pips/cli.py": PYTHON},
    "package": {"pyproject.toml": "", "pips/cli.py": PYTHON, "pips/__main__.py": "from .cli import main\nmain()"},
}
CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
MODULE = """<project><modelVersion>4.0.0</modelVersion><artifactId>{}</artifactId>
<parent><groupId>a</groupId><artifactId>a</artifactId><version>1</version></parent>{}</project>"""
ON_RULES = "<dependency><groupId>a</groupId><artifactId>rules</artifactId><version>1</version></dependency>"
MODULES = "<packaging>pom</packaging><modules><module>rules</module><module>app</module></modules>"
# Each name starts with the tool that it needs.
LAYOUTS = {
    "cc with src and include": {"src/a.c": f'#include "tiles.h"\n{C}', "include/tiles.h": ""},
    "c++ with src and include": {"src/a.cpp": f"#include <club/tiles.hpp>\n{C}", "include/club/tiles.hpp": ""},
    "mvn in org.example": {
        "pom.xml": POM,
        "src/main/java/org/example/Player.java": JAVA.replace("club", "org.example"),
    },
    "mvn with modules": {
        "pom.xml": POM.replace("<properties>", f"{MODULES}<properties>"),
        "rules/pom.xml": MODULE.format("rules", ""),
        "rules/src/main/java/tiles/Tile.java": "package tiles; public class Tile {}",
        "app/pom.xml": MODULE.format("app", f"<dependencies>{ON_RULES}</dependencies>"),
        "app/src/main/java/club/Player.java": JAVA.replace("System.out", "new tiles.Tile();\nSystem.out"),
    },
    "cargo with a workspace": {
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"',
        "crates/rules/Cargo.toml": CRATE.format("rules"),
        "crates/rules/src/lib.rs": "",
        "crates/app/Cargo.toml": CRATE.format("pips") + '[dependencies]\nrules = { path = "../rules" }',
        "crates/app/src/main.rs": RUST,
    },
    "npm with tsc in its start": {
        "package.json": '{"scripts": {"start": "tsc && node out/a.js"}, "devDependencies": {"typescript": "5"}}',
        "tsconfig.json": '{"compilerOptions": {"outDir": "out"}}',
        "src/a.ts": f'declare const process: any; console.log("{READY}"); process.stdin.resume();',
    },
}


def make(folder, files):
    for name, text in files.items():
        write(Path(folder, name), text)
    return folder


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    if "GOCACHE" not in os.environ:  # Filling an empty one takes half a minute.
        monkeypatch.setenv("GOCACHE", str(Path.home() / ".cache/go-build"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@needs("cc", "c++", "rustc", "go", "javac", "npm")
def test_lone_files_build_and_start_and_leave_nothing_beside_them():
    make("lone", LONE_FILES)
    done = arena("run", *(f"lone/{name}" for name in LONE_FILES), "--dry-run", "--jobs", 1, timeout=900)
    for language in ("C", "C++", "Rust", "Go", "Java", "TypeScript"):
        assert f"recipe for {language}" in done.stdout + done.stderr
    assert {path.name for path in Path("lone").iterdir()} == set(LONE_FILES)


@needs("cargo", "go", "npm", "mvn")
def test_projects_build_and_start():
    done = arena("run", *(make(*project) for project in PROJECTS.items()), "--dry-run", "--jobs", 1, timeout=900)
    for file in ("Cargo.toml", "go.mod", "package.json", "pom.xml", "Python"):
        assert f"recipe for {file}" in done.stdout + done.stderr


@pytest.mark.parametrize("layout", [pytest.param(name, marks=needs(name.split()[0])) for name in LAYOUTS])
def test_other_usual_layouts_build_and_start(layout):
    arena("run", make("mine", LAYOUTS[layout]), "heavy", "--dry-run", "--jobs", 1, timeout=900)


@needs("javac", "jar")
def test_java_in_src_finds_its_jars_in_lib():
    make("mine", {"src/Player.java": JAVA.replace("System.out", "new tiles.Tile();\nSystem.out"), "lib/notes.md": ""})
    write("Tile.java", "package tiles; public class Tile {}")
    subprocess.run("javac -d . Tile.java && jar cf mine/lib/tiles.jar tiles", shell=True, check=True)
    arena("run", "mine", "heavy", "--dry-run", "--jobs", 1)


def test_gradles_layout_gets_a_manifest_that_starts_what_gradle_installs():
    """The wrapper here stands in for Gradle, and leaves what its application plugin does."""
    scripts = "app/build/install/app/bin"
    files = {
        "settings.gradle": "include('app')",
        "gradlew": f'#!/bin/sh\n[ "$2" = installDist ] && mkdir -p {scripts} && cp app/start/* {scripts}',
        "gradle/wrapper/gradle-wrapper.jar": "",
        "app/build.gradle": "application { mainClass = 'club.Player' }",
        "app/start/app": f"#!/bin/sh\necho {READY}\ncat >/dev/null",
        "app/start/app.bat": "",
    }
    said = arena("run", make("mine", files), "heavy", "--dry-run", status=2).stderr
    assert "no recipe for Gradle" in said
    write("mine/bot.toml", said.partition("\n\n")[2])
    arena("run", "mine", "heavy", "--dry-run", "--jobs", 1)


@needs("bwrap", "cmake", "make", "cc")
def test_make_and_cmake_give_the_program_that_they_made_each_time():
    with_tests = CMAKE + "add_executable(unit_tests src/a.c)"
    bots = [
        make("made", {"Makefile": "bin/pips: a.c\n\tmkdir -p bin && cc -o $@ a.c", "a.c": C, "old": "\x7fELF"}),
        make("configured", {"CMakeLists.txt": with_tests, "src/a.c": C}),
    ]
    Path("made/old").chmod(0o755)
    for notes in ("first", "an edit that leaves the program as it is"):
        for bot in bots:
            write(f"{bot}/notes.md", notes)
        arena("run", *bots, "--dry-run", "--sandbox", "--jobs", 1)
    assert (find_bot("made", sandboxed=True).version.built / "bin/pips").exists()


@needs("make", "cc")
def test_a_makefile_of_two_programs_gets_a_manifest_that_works():
    make("two", {"Makefile": "all: left right", "left.c": C, "right.c": C})
    said = arena("run", "two", "heavy", "--dry-run", status=2).stderr
    assert "several programs (left, right)" in said
    write(
        "two/bot.toml", "\n".join(line for line in said.splitlines() if line.strip().startswith(("build =", "run =")))
    )
    arena("run", "two", "heavy", "--dry-run", "--jobs", 1)


@needs("javac", "jar")
def test_a_lone_jar_that_makes_garbage_stays_within_the_limit():
    garbage = "byte[][] kept = new byte[40][]; for (int i = 0; i < 2000; i++) kept[i % 40] = new byte[1 << 20];"
    report = """String peak = java.nio.file.Files.readString(java.nio.file.Path.of("/proc/self/status"));
        java.nio.file.Files.writeString(java.nio.file.Path.of("status"), peak);"""
    write("Player.java", JAVA.replace("System.out", f"{garbage}\n{report}\nSystem.out"))
    subprocess.run("javac -d . Player.java && jar cfe litter.jar club.Player club", shell=True, check=True)
    arena("run", "litter.jar", "heavy", "--dry-run", "--memory", "256M", "--start-time", 60, "--jobs", 1)
    (peak,) = [line.split()[1] for line in Path("status").read_text().splitlines() if line.startswith("VmHWM")]
    assert 40 < int(peak) / 1024 < 256
