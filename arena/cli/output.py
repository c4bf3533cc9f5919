"""What several commands print."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.cli import exit_codes
from arena.text import printable, printable_lines

if TYPE_CHECKING:
    from arena.progress import ProgressEvent


def say(what: object) -> None:
    print(printable_lines(str(what)), flush=True)


def print_check_progress(event: "ProgressEvent") -> None:
    """A checklist is the command's result, so it goes to standard output."""
    from arena.render.text.progress import TerminalProgress
    from arena.workbench.checklist import CheckResult, TraceLine

    if isinstance(event, CheckResult | TraceLine):
        say(event)
    else:
        TerminalProgress()(event)


def print_results(folder: Path, style: str | None = None) -> int:
    """A comparison's verdict, or else the leaderboard. Writes the leaderboard files, and returns the exit code."""
    from arena.render.text.leaderboard import FORMATS, save_leaderboard
    from arena.storage.store import Store

    board, status = save_leaderboard(folder), exit_codes.DONE
    with Store.open(folder) as store:
        info = store.info()
        if info.kind == "comparison":
            from arena.render.text.comparison import result_as_json, result_as_text
            from arena.storage.comparisons import read_result

            result = read_result(store)
            assert result
            render = result_as_json if info.output_format == "json" else result_as_text
            print(render(result, *(entry.bot.name for entry in store.entries()[:2])))
            status = exit_codes.FOR_VERDICT[result.verdict]
        else:
            print(FORMATS[style or info.output_format or "table"](board), end="")
    click.echo(f"\nResults are in {printable(str(folder))}", err=True)
    return status
