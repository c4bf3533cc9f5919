from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from arena.cli import exit_codes, options
from arena.cli.output import print_results

if TYPE_CHECKING:
    from arena.execution.pool import Pool
    from arena.progress import OnProgress


@click.command("run", short_help="Play a tournament and print the leaderboard.")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.deals
@options.pairing
@click.option("--gauntlet", metavar="NAME", multiple=True, help="Play only the tables that hold this bot.")
@click.option("--max-tables", metavar="N", help="Play an even sample of the tables, if there are more than N.")
@options.switch("--skip-broken", "Play without the bots that don't start.")
@click.option("--format", metavar="NAME", help="table (the default), md, json or csv.")
@options.new_tournament
def command(config: Path | None, **flags: Any) -> int:
    """Play a tournament and print the leaderboard.

    A BOT is a house bot (heavy), a folder with a bot.toml, a script (mine.py), NAME=one of those,
    or "NAME=a command". With none, the house bots play.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.settings.tournament import load_settings
    from arena.tournaments.tournament import play_tournament, prepare_tournament

    settings = load_settings(flags, config)

    async def play(pool: "Pool", report: "OnProgress") -> Path | None:
        ready = await prepare_tournament(settings, pool, report)
        if settings.dry_run:
            print(ready.describe_size())
            return None
        return await play_tournament(ready, pool, report)

    folder = run_on_pool(play, settings.jobs, settings.cluster)
    return print_results(folder) if folder else exit_codes.DONE
