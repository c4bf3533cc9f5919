from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("close")
@options.folder
def command(folder: Path) -> None:
    """Stop taking submissions."""
    from arena.league.admission import set_closed
    from arena.league.folder import open_league

    with open_league(folder) as league:
        say("Submissions are closed." if set_closed(league, True) else "Submissions were already closed.")
