from functools import partial
from pathlib import Path
from typing import Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import print_results, say
from arena.errors import InputError


@click.command("run", short_help="Play a round, or finish one.")
@options.folder
@click.option("--all", "afresh", is_flag=True, help="Play afresh, and start the standings over.")
@options.pairing
@click.option("--deals", metavar="N", help="For each table or tie.  [default: from league.toml]")
@options.workers
@click.option("--dry-run", is_flag=True, help="Estimate the time from the bots' measured speed, and stop.")
@click.option("--cancel", is_flag=True, help="Drop an unfinished round, and record that.")
@click.option("--seed", hidden=True)
def command(folder: Path, afresh: bool, dry_run: bool, cancel: bool, seed: str | None, **flags: Any) -> int:
    """Play the tables that lack matches between current versions, or adaptive rounds, or a knockout."""
    from arena.cli.interrupts import run_on_pool
    from arena.league.config import NO_SEED, load_config
    from arena.league.estimate import estimate_play
    from arena.league.folder import League, open_league
    from arena.league.rounds import cancel_unfinished, play_league
    from arena.render.text.leaderboard import save_leaderboard
    from arena.storage.store import Store, lock_for_play
    from arena.system import default_jobs

    if seed is not None:
        raise InputError(NO_SEED)
    if cancel and (dry_run or afresh):
        raise InputError("--cancel only drops the unfinished round, so give it alone.")
    config = load_config(folder, flags)
    settings = config.settings
    if dry_run:
        with Store.open(folder) as store:
            say(estimate_play(League(folder, config, store), settings, afresh, settings.jobs or default_jobs()))
    elif cancel:
        with lock_for_play(folder), open_league(folder, config) as league:
            if not (dropped := cancel_unfinished(league)):
                raise InputError(f"{folder} has no unfinished round to cancel.")
        save_leaderboard(folder)
        say(f"Play is cancelled at round {dropped.number}, and the league's history says so.")
    else:
        play = partial(play_league, folder, config, afresh)
        run_on_pool(play, settings.jobs, settings.cluster, ("league", "run"), ["--all"] * afresh)
        return print_results(folder)
    return exit_codes.DONE
