import csv
import json

from markdown_it import MarkdownIt

from tests.support import arena, play

NAMES = ["<b>x</b> | *y*", "+SUM(A1)", "[a](b) `c` &amp;", "007"]


def test_names_stay_text_in_every_format():
    play(*(f"{name}=heavy" for name in NAMES), "--deals", 1, "--preset", "four", "--name", "<i>Cup</i>")
    table, markdown, data, sheet = (arena("show", "out", "--format", f).stdout for f in ("table", "md", "json", "csv"))
    assert all(name in table for name in NAMES)
    assert {row["bot"] for row in json.loads(data)["standings"]} == set(NAMES)
    assert {row["bot"] for row in csv.DictReader(sheet.splitlines())} == {NAMES[0], "'+SUM(A1)", *NAMES[2:]}
    cells = [token.children for token in MarkdownIt().enable("table").parse(markdown) if token.children]
    texts = {cell[0].content for cell in cells if [child.type for child in cell] == ["text"]}
    assert {*NAMES, "<i>Cup</i>"} <= texts


def test_a_name_with_control_characters_is_refused():
    assert "printable" in arena("run", "\x1b[2Jx=heavy", "random", status=2).stderr
