from pathlib import Path

import click

from arena.cli import options


@click.command("list")
@options.folder
def command(folder: Path) -> None:
    """List the entrants and their current versions."""
    from arena.league.folder import require_league
    from arena.render.text.entrants import entrants_table
    from arena.storage.store import Store

    with Store.open(folder) as store:
        require_league(store)
        print(entrants_table(store))
