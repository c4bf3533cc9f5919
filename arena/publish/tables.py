"""A leaderboard as text: for the terminal, and as Markdown, JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import asdict, astuple, fields
from pathlib import Path

from tabulate import tabulate

from arena.files import write_atomically
from arena.publish.wording import describe_rules
from arena.record import FORMAT
from arena.results.standings import Leaderboard, Standing, load_leaderboard
from arena.results.store import Store
from arena.text import counted, printable


def as_table(board: Leaderboard) -> str:
    return f"{printable(board.name)}\n{_summary(board)}\n\n{_standings(board, printable, 'simple')}\n"


def as_markdown(board: Leaderboard) -> str:
    return f"# {markdown_text(board.name)}\n\n{_summary(board)}\n\n{_standings(board, markdown_text, 'pipe')}\n"


def as_json(board: Leaderboard) -> str:
    return json.dumps({"format": FORMAT, **asdict(board)}, indent=1, allow_nan=False) + "\n"


def as_csv(board: Leaderboard) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(Standing))
    writer.writerows(map(_spreadsheet_text, astuple(row)) for row in board.standings)
    return text.getvalue()


FORMATS = {"table": as_table, "md": as_markdown, "json": as_json, "csv": as_csv}


def save_leaderboard(folder: Path) -> Leaderboard:
    """Bring the folder's leaderboard files up to date."""
    with Store.open(folder) as store:
        board = load_leaderboard(store)
    for suffix in ("md", "json", "csv"):
        write_atomically(folder / f"leaderboard.{suffix}", FORMATS[suffix](board).encode())
    return board


def markdown_text(text: str) -> str:
    entities = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*_\[\]|~#!$:@]|(?<=www)\.", r"\\\g<0>", entities)


def _spreadsheet_text(value: object) -> object:
    """A leading quote keeps a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def _summary(board: Leaderboard) -> str:
    progress = counted(board.matches, "match", "matches") + ("." if board.complete else " so far.")
    warning = " Played without the sandbox." if board.unsandboxed_league else ""
    return f"{describe_rules(board.rules)} {progress}{warning}"


def _standings(board: Leaderboard, escape: Callable[[str], str], style: str) -> str:
    headers = ["Rank", "Bot", "Rating", "95% interval", "Matches", "Wins", "Faults"]
    rows = [
        [
            s.rank,
            escape(s.bot),
            f"{s.rating:.0f}",
            f"{s.low:.0f} to {s.high:.0f}",
            s.matches,
            s.wins,
            s.faults,
        ]
        for s in board.standings
    ]
    align = ["left" if header == "Bot" else "right" for header in headers] if rows else None
    return tabulate(rows, headers, style, disable_numparse=True, colalign=align)
