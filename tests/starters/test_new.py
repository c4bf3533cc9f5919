"""arena new."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from arena.programs.house import languages
from tests.support import ROOT, arena, play, write


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("language", languages())
def test_it_points_at_a_small_file_that_says_edit_here(language):
    said = arena("new", language.upper(), "bots/mine").stdout
    (strategy,) = [Path(word) for word in said.split() if word.startswith("bots/mine/")]
    assert "edit here" in strategy.read_text().lower()
    assert len(strategy.read_text().splitlines()) < 40
    assert {"bot.toml", ".gitignore", "README.md"} <= files_in("bots/mine").keys()
    assert language in arena("new", "--help").stdout


@pytest.mark.parametrize("name", ["Ana's bot", "heavy", "-x"])
def test_the_suggested_match_works_and_the_folder_names_the_bot(name):
    said = arena("new", "--", "python", name).stdout
    (command,) = [shlex.split(line, comments=True) for line in said.splitlines() if "arena run" in line]
    match = play(*command[2:], "--deals", 1)[0]
    assert name in match["bots"]
    noted = {event["seat"] for hand in match["hands"] for event in hand["events"] if "note" in event}
    assert noted == {match["bots"].index(name)}


@pytest.mark.parametrize("present", ["mine", "mine/strategy.py", "mine/.gitignore", "mine/thesis.tex"])
def test_it_writes_nothing_where_there_is_work_already(present):
    write(present, "precious")
    assert "new or empty folder" in arena("new", "python", "mine", status=2).stderr
    assert files_in(".") == {present: b"precious"}


def test_it_fills_a_new_repository():
    write(".git/HEAD", "ref: refs/heads/main")
    arena("new", "go", ".")
    assert {".git/HEAD", "strategy.go"} <= files_in(".").keys()


def test_bad_input_names_the_mend():
    assert "Did you mean python?" in arena("new", "pyhton", "mine", status=2).stderr
    assert "Choose from c, cpp, go" in arena("new", "../heavy", "mine", status=2).stderr
    assert not Path("mine").exists()
    assert "Can't make a bot in file/mine" in arena("new", "c", write("file", "") / "mine", status=2).stderr


def test_a_wheel_and_a_checkout_give_the_same_files_and_no_build_outputs(tmp_path):
    for name in ("arena", "bots"):
        shutil.copytree(ROOT / name, f"checkout/{name}", symlinks=True, ignore=shutil.ignore_patterns("target"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, "checkout")
    leavings = [
        "c/bot",
        "cpp/build/bot",
        "typescript/dist/a.js",
        "go/bot",
        "go/.arena-build",
        "java/target/bot.jar",
        "rust/target/release/bot",
    ]
    for name in [*leavings, "javascript/node_modules/a.js", "python/__pycache__/sdk.pyc"]:
        write(f"checkout/bots/kits/{name}", "left by a build")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd="checkout", check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall("wheel")
    for source in ("checkout", "wheel"):
        for language in languages():
            arena("new", language, f"from-{source}/{language}", env=os.environ | {"PYTHONPATH": str(tmp_path / source)})
    made = files_in("from-wheel")
    assert made == files_in("from-checkout")
    assert made["python/sdk.py"] == (ROOT / "arena" / "sdk.py").read_bytes()
    assert "java/.gitignore" in made
    assert b"left by a build" not in [*made.values(), *files_in("wheel").values()]
