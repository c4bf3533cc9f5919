"""Which recipe a folder gets. Nothing is built here."""

import json
import textwrap
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.programs.manifest import expand, read_manifest
from arena.programs.recipes import COMPILED, MAKEFILE, PROJECTS, manifest_by_recipe
from tests.support import ROOT, write

C_MAIN, ELF, SDK = "int main(void) {}", "\x7fELF", "from arena.sdk import run\n"
GO_MAIN, CRATE = "package main\nfunc main() {}", '[package]\nname = "pips"\n'
JAVA_MAIN = "package org.club;\nclass Tile {}\npublic class Player {\n  public static void main(String[] a) {}\n}"
GRADLE_INIT = {"settings.gradle.kts": "", "gradlew": "#!/bin/sh", "gradle/wrapper/gradle-wrapper.jar": ""}
GRADLE_INIT |= {"app/build.gradle.kts": "mainClass", "app/src/main/java/org/example/App.java": JAVA_MAIN}


def folder_of(files):
    for name, text in files.items():
        write(Path("bot", name), text if isinstance(text, str) else json.dumps(text))
    return Path("bot")


@pytest.mark.parametrize(
    ("files", "name", "word"),
    [
        ({"Cargo.toml": CRATE, "src/main.rs": "", "Makefile": "", "train.py": ""}, "Cargo.toml", "target/release/pips"),
        ({"Cargo.toml": CRATE + '[[bin]]\nname = "b"\npath = "src/main.rs"', "src/main.rs": ""}, "Cargo.toml", "b"),
        ({"Cargo.toml": CRATE + 'default-run = "b"', "src/bin/a.rs": "", "src/bin/b.rs": ""}, "Cargo.toml", "b"),
        ({"Cargo.toml": CRATE, "src/main.rs": "", "package.json": {}}, "Cargo.toml", "pips"),
        ({"go.mod": "", "cmd/play/play.go": GO_MAIN, "rules.go": "package rules"}, "go.mod", "./cmd/play"),
        ({"package.json": {"scripts": {"start": "tsc && node out/a.js"}}, "a.ts": ""}, "package.json", "out/a.js"),
        ({"package.json": {"main": "index.js"}, "a.js": "require('./b')", "b.js": ""}, "package.json", "./a.js"),
        ({"package.json": {"devDependencies": {"tsx": "4"}}, "src/a.ts": ""}, "package.json", "tsx"),
        ({"pom.xml": "", "src/main/java/org/club/Player.java": JAVA_MAIN}, "pom.xml", "org.club.Player"),
        ({"pom.xml": "<mainClass>a.BotKt</mainClass>", "src/Bot.kt": ""}, "pom.xml", "a.BotKt"),
        ({"CMakeLists.txt": "", "Makefile": "", "src/a.cc": "", "plot.py": ""}, "CMakeLists.txt", "cmake"),
        ({"makefile": "", "a.c": C_MAIN, "bot": ELF}, "Makefile", "make"),
        ({"bot.c": C_MAIN, "bot": ELF, "plot.py": ""}, "C", "./bot.c"),
        ({"Play.CPP": C_MAIN, "search/tree.cpp": ""}, "C++", "./search/tree.cpp"),
        ({"main.rs": "fn main() {}", "rules.rs": ""}, "Rust", "./main.rs"),
        ({"Player.java": JAVA_MAIN, "msgpack.jar": ""}, "Java", "org.club.Player"),
        ({"bot.ts": "import 'node:fs'; import { a } from '@club/tiles/x'", "bot.js": ""}, "TypeScript", "@club/tiles"),
        ({"bot.py": "", "Makefile": "", "fast.c": "", "other.py": ""}, "Python", "./bot.py"),
        (
            {"play.py": SDK + "import net", "net.py": "", "train.py": "import net", "test_a.py": SDK},
            "Python",
            "./play.py",
        ),
        ({"pyproject.toml": "", "src/play.py": SDK}, "Python", "./src/play.py"),
        ({"go.sh": "", "helper.c": ""}, "a shell script", "./go.sh"),
        ({"a.out": ELF}, "a program", "./a.out"),
    ],
)
def test_the_usual_files_are_enough(files, name, word):
    recipe = manifest_by_recipe(folder_of(files))
    assert recipe.recipe == name
    assert word in (*recipe.build, *recipe.run)


@pytest.mark.parametrize(
    ("files", "word"),
    [
        ({"Player.java": JAVA_MAIN, "examples/Demo.java": JAVA_MAIN}, "./examples/Demo.java"),
        ({"bot.c": '#include "include/x.h"\n' + C_MAIN, "include/x.h": ""}, "-Iinclude"),
        ({"Cargo.toml": CRATE + "[workspace]", "src/main.rs": ""}, "--workspace"),
        ({"package.json": {"scripts": {"start": "tsc && node a.js"}}, "a.js": ""}, "exec"),
        ({"package.json": {"scripts": {"start": "tsc && node a.js", "build": "tsc"}}, "a.ts": ""}, "exec"),
    ],
)
def test_a_build_has_nothing_that_it_doesnt_need_since_it_is_part_of_the_hash(files, word):
    assert word not in manifest_by_recipe(folder_of(files)).build


def test_of_several_mains_only_the_bots_is_compiled():
    recipe = manifest_by_recipe(folder_of({"bot.c": C_MAIN, "old.c": C_MAIN, "tiles.c": ""}))
    assert [word for word in recipe.build if word.endswith(".c")] == ["./bot.c", "./tiles.c"]


@pytest.mark.parametrize(
    ("files", "reason", "word"),
    [
        ({"Cargo.toml": CRATE, "src/bin/a.rs": "", "src/bin/b.rs": ""}, "more than one program (a, b)", "cargo"),
        ({"go.mod": "", "a/a.go": GO_MAIN, "b/b.go": GO_MAIN}, "more than one main package (a, b)", "./a"),
        ({"pom.xml": "", "src/A.java": "class A {}"}, "no class with a main", "mvn"),
        ({"package.json": {}, "a.ts": ""}, "no start script", "dist/a.js"),
        ({"Cargo.toml": CRATE, "src/main.rs": "", "go.mod": "", "a.go": ""}, "both Cargo.toml and go.mod", "cargo"),
        ({"a.py": SDK, "b.py": SDK}, "(a.py, b.py)", "./a.py"),
        ({"it's v1.cpp": C_MAIN, "v2.cpp": C_MAIN}, "more than one file with a main", "./it's v1.cpp"),
        ({"a.js": "", "b.rb": ""}, "several scripts (a.js, b.rb)", "./a.js"),
        ({"build.gradle": "", "gradlew": "#!/bin/sh", "src/A.java": ""}, "no recipe for Gradle", "gradle"),
        (GRADLE_INIT, "no recipe for Gradle", "gradlew"),
        (
            {"pom.xml": "<module>", "a/pom.xml": "", "a/A.java": JAVA_MAIN, "b/pom.xml": "", "b/B.java": JAVA_MAIN},
            "more than one Maven module with a main (a, b)",
            "a/target/classes:a/target/dependency/*",
        ),
        (
            {"Cargo.toml": "[workspace]", "a/Cargo.toml": CRATE, "a/src/main.rs": "", "a/src/bin/b.rs": ""},
            "more than one program (b, pips)",
            "--workspace",
        ),
        ({"a.c": '#include "x.h"\n' + C_MAIN, "b.c": C_MAIN, "include/x.h": ""}, "more than one file", "-Iinclude"),
        ({"bot.lua": "", "report.pdf": ""}, "no script", "PROGRAM"),
        ({"essay.txt": ""}, "no script", "PROGRAM"),
    ],
)
def test_where_it_cant_tell_it_prints_a_manifest_for_this_project(files, reason, word):
    with pytest.raises(InputError) as refusal:
        manifest_by_recipe(folder_of(files))
    sentence, manifest = str(refusal.value).split("\n\n")
    assert reason in sentence
    bot = read_manifest(write("bot/bot.toml", textwrap.dedent(manifest)).parent)
    assert word in (*bot.build, *bot.run)


@pytest.mark.parametrize("text", ["{", "[" * 100_000, '{"scripts": {"start": "node \'a"}}'], ids=len)
def test_a_broken_package_json_is_named(text):
    with pytest.raises(InputError, match=r"package\.json can't be read"):
        manifest_by_recipe(folder_of({"package.json": text, "a.js": ""}))


@pytest.mark.parametrize(("file", "flag"), [("a.jar", "-Xmx144m"), ("a.js", "--max-old-space-size=144")])
def test_a_heap_fits_the_memory_limit(file, flag):
    assert flag in expand(manifest_by_recipe(write(file, "")).run, 256)


def test_a_files_name_stays_one_word():
    name = "-o $(x) {files} && y.c"
    assert f"./{name}" in manifest_by_recipe(write(name, C_MAIN)).build


def test_the_page_lists_every_recipe():
    page = (ROOT / "docs/packaging.md").read_text()
    assert all(f"`{row.name}`" in page for row in (*PROJECTS, MAKEFILE))
    assert all(f"`{row.suffixes[0]}`" in page for row in COMPILED)
