import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.dominoes import Rules
from arena.dominoes.limits import NO_LIMIT_MS, Limits
from arena.errors import InputError
from arena.programs.manifest import read_manifest
from arena.programs.recipes import read_project
from arena.settings import RULE_READERS, RUN, load_settings
from arena.values import parse_toml
from tests.support import write

CLEAN = """name = "Café cup"
bots = ["heavy", "random"]
preset = "teams"
deals = 1000
move_time = "250ms"
memory = "512M"
skip_broken = true
[rules]
first_lead = "double-six"
target = 150
"""


def load(content, **flags):
    Path("cup.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_settings(flags, Path("cup.toml"))


def test_a_clean_file():
    got = load(CLEAN)
    assert (got.name, got.bots, got.deals, got.skip_broken) == ("Café cup", ("heavy", "random"), 1000, True)
    assert got.rules == Rules(4, True, target=150, first_lead="double-six")
    assert got.limits == Limits(move_ms=250, memory_mb=512)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é ", "e\u0301\u00a0").replace("teams", "ｔｅａｍｓ"),
        CLEAN.replace("move_time", "Move-Time").replace("[rules]", "[RULES]"),
        CLEAN.replace("teams", "Teams").replace("double-six", "DOUBLE_SIX"),
        CLEAN.replace("1000", '"1,000"').replace("150", '"150"').replace("true", '"Yes"'),
        CLEAN.replace('"250ms"', "0.25").replace("512M", "0.5 GiB"),
    ],
)
def test_files_as_people_save_them_read_like_clean_ones(saved):
    assert load(saved) == load(CLEAN)


def test_flags_override_the_file():
    got = load(CLEAN, preset="three", rules=["target=30"], move_time="none", bots=("random",))
    assert (got.rules, got.bots) == (Rules(3, target=30, first_lead="double-six"), ("random",))
    assert got.limits == Limits(move_ms=NO_LIMIT_MS, memory_mb=512)


def test_a_comment_in_an_old_code_page_does_no_harm():
    assert parse_toml("deals = 3  # café".encode("cp1252"), "file") == {"deals": 3}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("move_tim = 1", "Did you mean move_time"),
        ('preset = "team"', "Did you mean teams"),
        ("[rules]\ntaget = 5", "Did you mean target"),
        ("target = 5", r"belongs under a \[rules\]"),
        ("[rules]\ndeals = 5", r"above the \[rules\]"),
        ("move_time = 1\nmove-time = 2", "given twice"),
        ("move_time = 250ms", "line 1.*\n.*in quotes"),
        ("name = “Cup”", "straight quotes"),
        ('deals = "1.000"', "whole number"),
        ("deals = true", "whole number"),
        ("memory = 512", "with a unit"),
        ("bank = -1", "write a time"),
        ('name = "caf\xe9"'.encode("cp1252"), "Save the file as UTF-8"),
    ],
)
def test_a_bad_file_names_its_cause(content, complaint):
    with pytest.raises(InputError, match=complaint):
        load(content)


def test_a_manifest_takes_lists_or_strings():
    write("mine/bot.toml", "\ufeffRun = \"java -jar 'my bot.jar'\"\r\nbuild = ['make']\nenv = { DEPTH = 6 }")
    bot = read_manifest(Path("mine"))
    assert (bot.name, bot.run, bot.build, bot.env) == (
        "mine",
        ("java", "-jar", "my bot.jar"),
        ("make",),
        {"DEPTH": "6"},
    )


VALUES = st.sampled_from(["1", "-1", "1e999", "nan", "true", "[]", "[[1]]", "{a=[]}", '""', '"\\u0000"', "1979-05-27"])
KEYS = st.sampled_from([*RUN.keys, *RULE_READERS, "run", "build", "env", "author", "rules.target", "env.A"])
LINES = st.builds("{} = {}".format, KEYS, VALUES | st.text().map('"{}"'.format)) | st.just("[rules]") | st.text()


@settings(max_examples=600)
@given(st.lists(LINES, max_size=4).map(lambda lines: "\n".join(lines).encode()) | st.binary())
def test_any_text_is_read_or_refused_with_a_message(content):
    Path("bot.toml").write_bytes(content)
    with contextlib.suppress(InputError):
        assert load_settings({}, Path("bot.toml")).deals >= 1
    with contextlib.suppress(InputError):
        assert read_project(Path()).run[0]
