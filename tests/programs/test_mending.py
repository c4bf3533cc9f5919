"""What entrants hand in that is nearly a bot, or not one at all."""

import platform
import shutil
import unicodedata
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.programs.contents import list_files
from arena.programs.house import STARTERS_FOLDER
from tests.programs.inputs import BOT, find_bot, folder, unpacked, zipped
from tests.support import FIRST_MOVE_BOT, arena, write

TUNABLE = 'name = "Mine"\ntune = { A = [-1.0, 1.0] }\n[env]\nA = "0"\n'


def files_of(source):
    return list_files(unpacked(source).folder / "source")


def test_the_python_starters_strategy_plays_alone():
    shutil.copy(STARTERS_FOLDER / "python/strategy.py", ".")
    arena("run", "strategy.py", "heavy", "--dry-run", "--jobs", 1)
    assert not Path("sdk.py").exists()
    assert files_of("strategy.py") == ["bot.toml", "sdk.py", "strategy.py"]


@pytest.mark.parametrize(
    "files",
    [
        {"bot.py": FIRST_MOVE_BOT},
        {"bot.py": "try:\n    import sdk\nexcept ImportError:\n    from arena import sdk"},
        {"bot.py": "import sdk", "sdk/__init__.py": ""},
        {"bot.py": "import sys\nsys.path.append('lib')\nimport sdk", "lib/sdk.py": ""},
    ],
)
def test_a_bot_that_needs_no_sdk_is_given_none(files):
    assert files_of(folder("mine", BOT | files)) == sorted(BOT | files)


@pytest.mark.parametrize(
    ("make", "sentence"),
    [
        (lambda: write("report.PDF", "%PDF-1.7"), "report.PDF is a PDF, not a bot. Send the bot's code"),
        (lambda: zipped("bot.docx", {"word/document.xml": ""}), "bot.docx is a Word document"),
        (lambda: write("bot.ipynb", "{}"), "bot.ipynb is a Jupyter notebook, not a bot. Export its code"),
        (lambda: zipped("a.zip", {"a/about.pdf": "", "a/bot.ipynb": "", "a/README.md": ""}), "is a Jupyter notebook"),
        (lambda: zipped("a.zip", {}), "It is empty. Send the bot's code"),
        (lambda: zipped("a.zip", {"mine/": "", "mine/.DS_Store": ""}), "It is empty"),
    ],
)
def test_what_is_no_bot_is_told_what_it_is_and_what_to_send(make, sentence):
    with pytest.raises(InputError, match=sentence):
        unpacked(make())


def wrapped(name, times=1):
    for _ in range(times):
        zipped(name, {f"sent/{name}": Path(name).read_bytes(), "__MACOSX/sent/._a": ""})
    return name


def test_a_zip_that_holds_only_a_zip_is_unpacked_within_the_same_limits():
    files = BOT | {"weights": bytes(4 << 20)}
    assert unpacked(wrapped(zipped("a.zip", files, method=0), 2)).sha256 == unpacked(zipped("b.zip", files)).sha256
    with pytest.raises(InputError, match="over 5 MB"):
        unpacked(wrapped(zipped("a.zip", BOT | {"weights": bytes(6 << 20)})))
    with pytest.raises(InputError, match=r"only sent/a\.zip"):
        unpacked(wrapped(zipped("a.zip", BOT), 4))
    assert "b.zip" in files_of(zipped("a.zip", BOT | {"b.zip": Path("b.zip").read_bytes()}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_manifest_without_run_gets_the_recipe_and_keeps_its_keys(encoding):
    Path(folder("mine", {"bot.py": FIRST_MOVE_BOT}), "bot.toml").write_text(TUNABLE, encoding)
    version = unpacked("mine")
    assert version.notices() == ["Its bot.toml has no run command, so it uses the recipe for Python."]
    sent_on = unpacked(version.folder / "source")
    assert sent_on.sha256 == version.sha256
    for manifest in (version.manifest, sent_on.manifest, find_bot("mine").version.manifest):
        assert (manifest.name, manifest.run) == ("Mine", ("{python}", "./bot.py"))
        assert (manifest.env, manifest.tune) == ({"A": "0"}, {"A": (-1.0, 1.0)})


def test_tune_writes_no_recipe_into_the_authors_manifest():
    folder("mine", {"bot.py": FIRST_MOVE_BOT, "bot.toml": TUNABLE})
    arena("tune", "mine", "--against", "heavy", "--deals", 10, "--write", "--jobs", 1)
    assert "run" not in Path("mine/bot.toml").read_text()


def test_a_manifest_without_run_keeps_its_build_unless_the_recipe_has_one():
    version = unpacked(folder("mine", {"bot.py": "", "bot.toml": "build = 'true'"}))
    assert version.manifest.build == unpacked(version.folder / "source").manifest.build == ("true",)
    with pytest.raises(InputError, match="has a build but no run"):
        unpacked(folder("other", {"bot.c": "", "bot.toml": "build = 'cc bot.c'"}))
    with pytest.raises(InputError, match=r"Its bot\.toml has no run command, and it has several scripts"):
        unpacked(folder("third", {"a.js": "", "b.rb": "", "bot.toml": ""}))


@pytest.mark.parametrize(
    ("files", "asked"),
    [
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.99"'}, ">=3.99"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.99"', "requirements.txt": ""}, "^3.99"),
        ({"bot.py": '# /// script\n# requires-python = "<3"\n# ///\n'}, "<3"),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.8, <4"'}, None),
        ({"pyproject.toml": "[", "requirements.txt": ""}, None),
    ],
)
def test_a_bot_that_asks_for_another_python_is_told_both_versions(files, asked):
    both = f"It asks for Python {asked}, but the arena runs it with Python {platform.python_version()}"
    assert [note.startswith(both) for note in unpacked(folder("mine", BOT | files)).notes] == [True] * bool(asked)


def test_a_macs_accents_are_composed_in_modules_and_nowhere_else():
    files = {"bot.py": f"from peões.mão import *\n{FIRST_MOVE_BOT}", "peões/mão.py": "", "relatório.md": ""}
    zipped("mac.zip", {unicodedata.normalize("NFD", name): text for name, text in files.items()})
    assert files_of("mac.zip") == ["bot.py", "bot.toml", "peões/mão.py", unicodedata.normalize("NFD", "relatório.md")]
    arena("run", "mac.zip", "heavy", "--dry-run", "--jobs", 1)
