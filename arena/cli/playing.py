"""arena run and arena resume."""

from pathlib import Path
from typing import Any

import click

from arena.cli import comparing, options
from arena.text import printable


@click.command(short_help="Play a round robin and print the leaderboard.")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.deals
@click.option("--gauntlet", metavar="NAME", help="Play only the tables that hold this bot.")
@click.option("--max-tables", metavar="N", help="Play an even sample of the tables, if there are more than N.")
@options.switch("--skip-broken", "Play without the bots that don't start.")
@options.new_tournament
def run(config: Path | None, **flags: Any) -> None:
    """Play a round robin and print the leaderboard.

    A BOT is a house bot (heavy), a folder with a bot.toml, a script (mine.py), NAME=one of those,
    or "NAME=a command". With none, the house bots play.
    """
    from arena.cli.progress import Progress
    from arena.inputs.config import load_settings
    from arena.tournament.event import start_tournament

    settings = load_settings(flags, config)
    folder, plan = start_tournament(settings, Progress())
    if folder:
        print_leaderboard(folder)
    else:
        print(plan.describe_size())


@click.command(short_help="Finish a tournament that was interrupted.")
@options.folder
@options.workers
@click.option("--allow-changed", is_flag=True, help="Go on although a bot's files have changed.")
def resume(folder: Path, allow_changed: bool, **flags: Any) -> int:
    """Play the matches that a tournament, a comparison or a league's last round still lacks."""
    from arena.cli.progress import Progress
    from arena.inputs.config import load_settings
    from arena.league.rounds import resume_league
    from arena.results.store import Store
    from arena.tournament.event import resume_tournament

    with Store.open(folder) as store:
        kind = store.kind
    if kind == "comparison":
        return comparing.resume_comparison(folder, load_settings(flags), allow_changed)
    if kind == "league":
        resume_league(folder, flags, Progress())
    else:
        resume_tournament(folder, load_settings(flags), allow_changed, Progress())
    print_leaderboard(folder)
    return 0


def print_leaderboard(folder: Path) -> None:
    """Also writes the folder's leaderboard files."""
    from arena.publish.tables import as_table, save_leaderboard

    print(as_table(save_leaderboard(folder)), end="")
    click.echo(f"\nResults are in {printable(str(folder))}", err=True)


COMMANDS = (run, resume)
