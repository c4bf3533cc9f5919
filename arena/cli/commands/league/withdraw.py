from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("withdraw")
@options.folder
@click.argument("name")
def command(folder: Path, name: str) -> None:
    """Take an entrant out of the standings. Its matches stay on record."""
    from arena.league.entrants import withdraw
    from arena.league.folder import open_league

    with open_league(folder) as league:
        entrant, anchor = withdraw(league, name), league.store.info().anchor
    say(f"{entrant.name} has withdrawn. A new submission under that name brings it back, as does `league restore`.")
    if anchor and anchor.bot == entrant.name:
        say("It was the anchor, so the ratings now have a mean of 1500. `league run --anchor` sets another.")
