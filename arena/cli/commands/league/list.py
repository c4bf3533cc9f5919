import sys
from pathlib import Path

import click

from arena.cli import options


@click.command("list")
@options.folder
@click.option(
    "--format", "style", type=click.Choice(["table", "csv", "json"]), default="table", help="csv is for Excel."
)
def command(folder: Path, style: str) -> None:
    """List the entrants, or write the marks sheet."""
    from arena.league.folder import require_league
    from arena.render.text.entrants import FORMATS
    from arena.storage.marks import read_marks
    from arena.storage.store import Store

    with Store.open(folder) as store:
        require_league(store)
        text = FORMATS[style](read_marks(store))
    if style == "csv":
        sys.stdout.buffer.write(text.encode())  # UTF-8, whatever the terminal uses.
    else:
        print(text, end="")
