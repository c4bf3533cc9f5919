"""What a Python bot asks for. Nothing is installed here."""

from dataclasses import replace
from pathlib import Path

import pytest

from arena.errors import InputError
from arena.programs.manifest import Manifest
from arena.programs.requirements import requirements_of
from tests.programs.inputs import find_bot
from tests.support import write

INLINE = '#!/usr/bin/env python3\n# /// script\n# dependencies = [\n#   "six",\n# ]\n# ///\n'
PROJECT = '[project]\ndependencies = ["idna >= 3", "domino_arena"]\n'


def bot_of(files, /, **fields):
    for name, text in ({"bot.py": ""} | files).items():
        write(Path("bot", name), "").write_bytes(text if isinstance(text, bytes) else text.encode())
    return replace(Manifest("mine", ("{python}", "./bot.py")), **fields), Path("bot").resolve()


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        ({"requirements.txt": "# maths\nsix==1.16.0  # pinned\n\nidna"}, ["six==1.16.0", "idna"]),
        ({"Requirements.txt": "six\r\nidna\r\n".encode("utf-16")}, ["six", "idna"]),
        ({"requirements.txt.txt": "six  # café\r".encode("cp1252")}, ["six"]),
        ({"requirements.txt": "\ufeffsix==1 \\\n  --hash=sha256:ab"}, ["six==1 --hash=sha256:ab"]),
        ({"requirements.txt": "-r more/a.txt", "more/a.txt": "-r b.txt\n-r a.txt", "more/b.txt": "six"}, ["six"]),
        ({"requirements.txt": "-e .\nsix", "pyproject.toml": PROJECT}, ["idna >= 3", "six"]),
        ({"requirements.txt": "six", "pyproject.toml": PROJECT}, ["six"]),
        ({"pyproject.toml": PROJECT}, ["idna >= 3"]),
        ({"pyproject.toml": "[tool.ruff]"}, []),
        ({"bot.py": INLINE.replace("\n", "\r\n"), "requirements.txt": "idna"}, ["six"]),
        ({"requirements.txt": "Domino-Arena==0.1.0\n-e git+https://example.org/a@1#egg=domino_arena\n--pre"}, []),
        ({"requirements.txt": "-e /home/me/domino-arena\ndomino-arena-tools"}, ["domino-arena-tools"]),
        ({"requirements.txt": "-f https://example.org/\nsix"}, ["-f https://example.org/", "six"]),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3"\na = "^1.2"\nb = "^0.2.1"\nc = "*"\nd = "2"'},
            ["a>=1.2,==1.*", "b>=0.2.1,==0.2.*", "c", "d==2"],
        ),
    ],
)
def test_they_come_from_any_of_the_usual_places(files, lines):
    assert requirements_of(*bot_of(files)).splitlines() == lines


@pytest.mark.parametrize(
    ("fields", "asked"),
    [
        ({"run": ("python3", "-u", "bot.py")}, "six\n"),
        ({"build": ("make",)}, ""),
        ({"run": (".venv/bin/python", "bot.py")}, ""),
        ({"run": ("node", "bot.js")}, ""),
    ],
)
def test_only_a_python_bots_own_folder_counts_and_not_with_a_build(fields, asked):
    assert requirements_of(*bot_of({"requirements.txt": "six"}, **fields)) == asked


def test_a_lone_script_takes_no_notice_of_the_requirements_beside_it():
    bot_of({"requirements.txt": "six"})
    assert find_bot("bot/bot.py").version.requirements == ""
    assert find_bot("bot").version.requirements == "six\n"


def test_a_changed_wheel_is_a_change_of_requirements_and_a_changed_script_is_not():
    first = requirements_of(*bot_of({"requirements.txt": "-f wheels\npips", "wheels/a.whl": "1"}))
    assert requirements_of(*bot_of({"bot.py": "pass"})) == first != requirements_of(*bot_of({"wheels/a.whl": "2"}))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"requirements.txt": "-r ../outside.txt"}, "../outside.txt, which isn't in its folder"),
        ({"requirements.txt": "-r link.txt"}, "link.txt, which isn't in its folder"),
        ({"requirements.txt": "-f .\nsix"}, "link.txt, which isn't in its folder"),
        ({"requirements.txt": "numpy @ file:///C:/b/numpy_1/work"}, "ask for the package by name"),
        ({"requirements.txt": "six\n" * 2001}, "more than 2,000"),
        ({"requirements.txt": " " * 2**21}, "at most 1 MiB"),
        ({"pyproject.toml": '[project]\ndependencies = "six"'}, "must be a list"),
        ({"pyproject.toml": PROJECT + '[tool.uv.sources]\nidna = {path = "x"}'}, r"idna from \[tool.uv.sources"),
        ({"bot.py": INLINE.removesuffix("# ///\n")}, "must end with `# ///`"),
        ({"bot.py": INLINE.replace('"', "")}, "script block of bot.py isn't valid TOML"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause(files, cause):
    bot = bot_of(files)
    Path("bot/link.txt").symlink_to(write("outside.txt", "private").resolve())
    with pytest.raises(InputError, match=cause):
        requirements_of(*bot)
