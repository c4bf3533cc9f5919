from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import print_check_progress, say


@click.command("submit", short_help="Enter a bot in a league, or replace one.")
@click.argument("source")
@click.option("--league", "folder", metavar="DIR", type=options.PATH, required=True, help="The league's folder.")
@click.option("--name", metavar="TEXT", help="The entrant. Needed to replace a bot.  [default: the bot's own]")
@click.option("--author", metavar="TEXT", help="[default: from bot.toml]")
def command(source: str, folder: Path, name: str | None, author: str | None) -> None:
    """Copy, build and check a bot, and make it an entrant's current version.

    SOURCE is a file, a folder, a zip, a tar.gz, or a git URL with an optional #ref.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.league.folder import open_league
    from arena.league.submit import submit
    from arena.settings import values

    name = name if name is None else values.read_value(name, values.name, "--name")
    author = author and values.read_value(author, values.name, "--author")
    with open_league(folder) as league:
        entry = run_on_pool(lambda pool, _: submit(league, source, name, author, pool, print_check_progress), jobs=1)
    say(f"\nAccepted {entry.bot.name} as version {entry.version}, with SHA-256 {entry.sha256}.")
