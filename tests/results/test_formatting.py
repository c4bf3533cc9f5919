import csv
import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from wcwidth import wcswidth

from arena.dominoes import Rules
from arena.results.formatting import as_markdown, as_table
from tests.simulation import Character, field_of, tournament, write_leaderboard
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


@pytest.mark.parametrize("letter", ["x", "牌"])
def test_forty_long_names_fit_eighty_columns_with_every_meeting(letter):
    field = [Character(f"{letter * 62}{place:02}", place / 39) for place in range(40)]
    board = write_leaderboard(tournament("out", field, Rules(target=1), deals=1, name=letter * 64))
    table = as_table(board)
    assert max(map(wcswidth, table.splitlines())) <= 80
    _, standings, _, *blocks = table.split("\n\n")
    assert standings.count(letter) == 40 * 62
    cells = [[] for _ in field]
    for block in blocks:
        for row, line, standing in zip(cells, block.splitlines()[-40:], board.standings, strict=True):
            _, name, *scores = line.split()
            assert name[-2:] == standing.bot[-2:]
            row += scores
    assert [int(cell) for row in cells for cell in row if cell != "-"] == [100 * m.score for m in board.head_to_head]


@pytest.mark.parametrize("render", [as_table, as_markdown])
def test_a_league_without_the_sandbox_says_so_even_with_no_entrants(render):
    board = write_leaderboard(tournament("out", field_of(2)))
    assert "sandbox" not in render(board)
    assert "without the sandbox" in render(replace(board, unsandboxed_league=True, standings=[], head_to_head=[]))
