from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.commands.tune import finish_tuning
from arena.cli.output import print_results


@click.command("resume", short_help="Finish a tournament that was interrupted.")
@options.folder
@options.workers
@click.option("--allow-changed", is_flag=True, help="Go on although a bot's files have changed.")
def command(folder: Path, allow_changed: bool, **flags: Any) -> int:
    """Play the matches that a tournament, a comparison, a tuning or a league's last round still lacks."""
    from arena.cli.interrupts import run_on_pool
    from arena.league.config import load_config
    from arena.league.rounds import resume_league
    from arena.settings.tournament import load_settings
    from arena.storage.store import Store
    from arena.tournaments.comparison import resume_comparison
    from arena.tournaments.tournament import resume_tournament
    from arena.workbench.tuning.run import resume_tuning

    with Store.open(folder) as store:
        kind = store.info().kind
    if kind == "league":
        config = load_config(folder, flags)
        settings = config.settings
        run_on_pool(partial(resume_league, folder, config), settings.jobs, settings.cluster, ("league", "run"))
    else:
        settings = load_settings(flags)
        ways = {"comparison": resume_comparison, "tuning": resume_tuning}
        resume = partial(ways.get(kind, resume_tournament), folder, allow_changed)
        run_on_pool(resume, settings.jobs, settings.cluster, resume_flags=["--allow-changed"] * allow_changed)
    return finish_tuning(folder) if kind == "tuning" else print_results(folder)
