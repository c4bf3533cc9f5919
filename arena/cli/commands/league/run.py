from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.output import print_results
from arena.errors import InputError


@click.command("run")
@options.folder
@click.option("--all", "afresh", is_flag=True, help="Play every table afresh, and start the standings over.")
@options.workers
@click.option("--seed", hidden=True)
def command(folder: Path, afresh: bool, seed: str | None, **flags: Any) -> int:
    """Play the tables that lack matches between current versions."""
    from arena.cli.interrupts import run_on_pool
    from arena.league.config import NO_SEED, load_config
    from arena.league.rounds import play_league

    if seed is not None:
        raise InputError(NO_SEED)
    config = load_config(folder, flags)
    jobs, cluster = config.settings.jobs, config.settings.cluster
    run_on_pool(partial(play_league, folder, config, afresh), jobs, cluster, ("league", "run"), ["--all"] * afresh)
    return print_results(folder)
