"""What a Python bot asks for. Nothing is installed here."""

from dataclasses import replace
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.programs.manifest import Manifest
from arena.programs.requirements import Inputs, requirements_of
from tests.programs.inputs import find_bot
from tests.support import write

INLINE = '#!/usr/bin/env python3\n# /// script\n# dependencies = [\n#   "six",\n# ]\n# ///\n'
PROJECT = '[project]\ndependencies = ["idna >= 3", "domino_arena"]\n'


def bot_of(files, /, **fields):
    for name, text in ({"bot.py": ""} | files).items():
        write(Path("bot", name), "").write_bytes(text if isinstance(text, bytes) else text.encode())
    return replace(Manifest("mine", ("{python}", "./bot.py")), **fields), Path("bot").resolve()


def lines_of(manifest, folder):
    """Return the lines that uv is given, which are none if it isn't launched."""
    inputs = Inputs(folder)
    inputs.add_bot(manifest)
    lines = [*inputs.project.get("dependencies", []), *"\n".join(inputs.texts.values()).split("\n")]
    return [line for line in lines if line] if requirements_of(manifest, folder) else []


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        ({"requirements.txt": "# maths\nsix==1.16.0  # pinned\n\nidna"}, ["six==1.16.0", "idna"]),
        ({"Requirements.txt": "six\r\nidna\r\n".encode("utf-16")}, ["six", "idna"]),
        ({"requirements.txt.txt": "six  # café\r".encode("cp1252")}, ["six"]),
        ({"requirements.txt": "\ufeffsix==1 \\\n  --hash=sha256:ab"}, ["six==1 --hash=sha256:ab"]),
        ({"requirements.txt": "-r a.txt", "a.txt": "six\r\n".encode("utf-16")}, ["-r ./a.txt", "six"]),
        ({"requirements.txt": "# None yet.\n-r a.txt", "a.txt": ""}, []),
        ({"requirements.txt": "-e ."}, []),
        ({"pyproject.toml": PROJECT.replace("\n", "  # café\r\n").encode("cp1252")}, ["idna>=3"]),
        ({"pyproject.toml": PROJECT.encode("utf-16")}, ["idna>=3"]),
        ({"bot.py": "\ufeff" + INLINE.partition("\n")[2].rstrip()}, ["six"]),
        ({"requirements.txt": "-e .\nsix", "pyproject.toml": PROJECT}, ["idna>=3", "six"]),
        ({"requirements.txt": "six", "pyproject.toml": PROJECT}, ["six"]),
        ({"pyproject.toml": PROJECT}, ["idna>=3"]),
        ({"pyproject.toml": "[tool.ruff]"}, []),
        ({"bot.py": INLINE.replace("\n", "\r\n"), "requirements.txt": "idna"}, ["six"]),
        ({"requirements.txt": "Domino-Arena==0.1.0\n-e git+https://example.org/a@1#egg=domino_arena\n--pre"}, []),
        ({"requirements.txt": "-e /home/me/domino-arena\ndomino-arena-tools"}, ["domino-arena-tools"]),
        ({"requirements.txt": "-f https://example.org/\nsix"}, ["six", "-f https://example.org/"]),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3"\na = "^1.2"\nb = "^0.2.1"\nc = "*"\nd = "2"'},
            ["a==1.*,>=1.2", "b==0.2.*,>=0.2.1", "c", "d==2"],
        ),
    ],
)
def test_they_come_from_any_of_the_usual_places(files, lines):
    assert lines_of(*bot_of(files)) == lines


@pytest.mark.parametrize(
    ("fields", "asked"),
    [
        ({"run": ("python3", "-u", "bot.py")}, True),
        ({"build": ("make",)}, False),
        ({"run": (".venv/bin/python", "bot.py")}, False),
        ({"run": ("node", "bot.js")}, False),
    ],
)
def test_only_a_python_bots_own_folder_counts_and_not_with_a_build(fields, asked):
    assert bool(requirements_of(*bot_of({"requirements.txt": "six"}, **fields))) == asked


def test_a_lone_script_takes_no_notice_of_the_requirements_beside_it():
    bot_of({"requirements.txt": "six"})
    assert find_bot("bot/bot.py").version.requirements == ""
    assert find_bot("bot").version.requirements


@pytest.mark.parametrize(
    ("edit", "is_change"),
    [
        ({"bot.py": "pass", "notes.txt": "six"}, False),
        ({"more.txt": "\ufeff# A comment.\r\n\r\npips<2\r\n"}, False),
        ({"pyproject.toml": PROJECT + 'version = "2"\n[tool.ruff]'}, False),
        ({"more.txt": "pips<3"}, True),
        ({"wheels/a.whl": "2"}, True),
        ({"b.whl": "1"}, True),
        ({"uv.lock": "version = 1"}, True),
        ({"pyproject.toml": PROJECT + '[[tool.uv.index]]\nurl = "https://example.org/"'}, True),
    ],
)
def test_only_an_edit_to_what_uv_reads_is_a_change_of_requirements(edit, is_change):
    files = {"requirements.txt": "-f wheels\n-f .\n-c more.txt\n-e .", "more.txt": "pips<2", "wheels/a.whl": "1"}
    first = requirements_of(*bot_of(files | {"pyproject.toml": PROJECT}))
    assert (requirements_of(*bot_of(edit)) != first) == is_change


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"requirements.txt": "-r ../outside.txt"}, "../outside.txt, which isn't in its folder"),
        ({"requirements.txt": "-r link.txt"}, "link.txt, which isn't in its folder"),
        ({"requirements.txt": "-f .\nsix"}, "link.whl, which isn't in its folder"),
        ({"requirements.txt": "-r a.txt", "a.txt": "-c ../outside.txt"}, "outside.txt, which isn't in its folder"),
        ({"requirements.txt": "--pre -r ../outside.txt"}, "outside.txt, which isn't in its folder"),
        ({"requirements.txt": "-f ${HOME}", "${HOME}/a.whl": ""}, "which isn't in its folder"),
        ({"requirements.txt": "--extra-index-url ../\nsix"}, "which isn't in its folder"),
        ({"requirements.txt": "numpy @ file:///C:/b/numpy_1/work"}, "ask for the package by name"),
        ({"requirements.txt": "-r 0"} | {str(at): f"-r {at + 1}" for at in range(30)}, "more than 20 files"),
        ({"requirements.txt": " " * 2**21}, "at most 1 MiB"),
        ({"pyproject.toml": '[project]\ndependencies = "six"'}, "must be a list"),
        ({"pyproject.toml": PROJECT + '[tool.uv.sources]\nidna = {path = ".."}'}, "isn't in its folder"),
        ({"pyproject.toml": PROJECT + '[[tool.uv.index]]\nurl = "../"'}, "isn't in its folder"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\na = {path = "x"}'}, r"entry for a \(it has `path`\)"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\na = "1 || 2"'}, "Poetry's entry for a"),
        ({"bot.py": INLINE.replace("six", "six = 1")}, "bot.py has a dependency that can't be read.*six = 1"),
        ({"bot.py": INLINE.removesuffix("# ///\n")}, "must end with `# ///`"),
        ({"bot.py": INLINE.replace('"', "")}, "script block of bot.py isn't valid TOML"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(files, cause):
    bot = bot_of(files)
    for link in ("bot/link.txt", "bot/link.whl"):
        Path(link).symlink_to(write("outside.txt", "private").resolve())
    with pytest.raises(InputError, match=cause):
        requirements_of(*bot)
