from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("withdraw")
@options.folder
@click.argument("name")
def command(folder: Path, name: str) -> None:
    """Take an entrant out of the standings. Its matches stay on record."""
    from arena.league.folder import open_league
    from arena.render.text.leaderboard import save_leaderboard

    with open_league(folder) as league:
        league.withdraw(name)
    save_leaderboard(folder)
    say(f"{name} has withdrawn. A new submission under that name brings it back.")
