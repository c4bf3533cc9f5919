from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.output import print_results


@click.command("extend", short_help="Add bots or deals to a finished tournament.")
@options.folder
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@click.option("--deals", metavar="N", help="Play this many more at every table.")
@options.seed
@options.variables
@options.workers
def command(folder: Path, **flags: Any) -> int:
    """Add bots to a finished tournament, or deals to its tables. New tables get as many deals as the others have."""
    from arena.cli.interrupts import run_on_pool
    from arena.settings.tournament import load_settings
    from arena.tournaments.extension import extend_tournament

    settings = load_settings(flags)
    run_on_pool(partial(extend_tournament, folder, settings), settings.jobs, settings.cluster)
    return print_results(folder)
