from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("open")
@options.folder
def command(folder: Path) -> None:
    """Take submissions again, until the deadline."""
    from arena.league.admission import now, set_closed, why_late
    from arena.league.config import CONFIG
    from arena.league.folder import open_league

    with open_league(folder) as league:
        changed = set_closed(league, False)
        if reason := why_late(league, now()):
            say(f"{reason} Submissions are refused until you change it in {folder / CONFIG}.")
        else:
            say("Submissions are open." if changed else "Submissions were already open.")
