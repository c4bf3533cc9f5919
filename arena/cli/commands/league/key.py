from pathlib import Path

import click

from arena.cli import options
from arena.errors import InputError


@click.command("key")
@options.folder
@click.argument("name", required=False)
@click.option("--organiser", is_flag=True, help="The organiser's key, in place of an entrant's.")
def command(folder: Path, name: str | None, organiser: bool) -> None:
    """Print a new key for `arena serve`, and end the old one."""
    from arena.league.entrants import get_entrant
    from arena.league.folder import open_league
    from arena.server.keys import ORGANISER, issue_key

    if organiser == (name is not None):
        raise InputError("Give either an entrant's name or --organiser.")
    with open_league(folder) as league:
        print(issue_key(league.store.database, ORGANISER if name is None else get_entrant(league, name).id))
