from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("rename")
@options.folder
@click.argument("old")
@click.argument("new")
def command(folder: Path, old: str, new: str) -> None:
    """Rename an entrant. It keeps its versions and matches."""
    from arena.league.entrants import rename
    from arena.league.folder import open_league

    with open_league(folder) as league:
        entrant = rename(league, old, new)
    say(f"{old} is now {entrant.name}.")
