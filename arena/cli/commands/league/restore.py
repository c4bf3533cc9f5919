from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("restore")
@options.folder
@click.argument("name")
@click.option("--version", metavar="N", help="[default: the one that it had when it withdrew]")
def command(folder: Path, name: str, version: str | None) -> None:
    """Undo a withdrawal, or go back to a version."""
    from arena.league.entrants import restore
    from arena.league.folder import open_league
    from arena.settings import values

    number = None if version is None else values.read_value(version, values.whole(1, 1_000_000), "--version")
    with open_league(folder) as league:
        entrant = restore(league, name, number)
    if entrant.current:
        say(f"Restored {entrant.name} to version {entrant.current.version}, with the matches that it has.")
    else:
        say(f"Restored {entrant.name}, which has no version yet.")
