"""arena league and arena submit."""

import shlex
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.debugging import say
from arena.cli.playing import print_leaderboard
from arena.errors import InputError


@click.group(short_help="Run a contest that takes submissions.")
def league() -> None:
    """Run a contest: init it, `arena submit` bots to it, and run a round whenever you like."""


@league.command()
@options.folder
@options.name
@options.deals
@options.rules
@options.limits
@click.option("--seed", hidden=True)
def init(folder: Path, seed: str | None, **flags: Any) -> None:
    """Make a league, with its settings in DIR/league.toml."""
    from arena.inputs.config import load_settings
    from arena.league.config import CONFIG, NO_SEED
    from arena.league.folder import create_league

    if seed is not None:
        raise InputError(NO_SEED)
    create_league(folder, load_settings(flags))
    say(f"Wrote {folder / CONFIG}. Add bots with: arena submit SOURCE --league {shlex.quote(str(folder))}")


@click.command(short_help="Enter a bot in a league, or replace one.")
@click.argument("source")
@click.option("--league", "folder", metavar="DIR", type=options.PATH, required=True, help="The league's folder.")
@click.option("--name", metavar="TEXT", help="The entrant. Needed to replace a bot.  [default: the bot's own]")
@click.option("--author", metavar="TEXT", help="[default: from bot.toml]")
def submit(source: str, folder: Path, name: str | None, author: str | None) -> None:
    """Copy, build and check a bot, and make it an entrant's current version.

    SOURCE is a file, a folder, a zip, a tar.gz, or a git URL with an optional #ref.
    """
    from arena.cli.progress import Progress
    from arena.inputs import values
    from arena.league.folder import open_league
    from arena.league.submit import submit

    name = name if name is None else values.read_value(name, values.name, "--name")
    author = author and values.read_value(author, values.name, "--author")
    with open_league(folder) as opened:
        entry = submit(opened, source, name, author, say, Progress().warn)
    say(f"\nAccepted {entry.bot.name} as version {entry.version}, with SHA-256 {entry.sha256}.")


@league.command("run")
@options.folder
@click.option("--all", "afresh", is_flag=True, help="Play every table afresh, and start the standings over.")
@options.workers
@click.option("--seed", hidden=True)
def run_round(folder: Path, afresh: bool, seed: str | None, **flags: Any) -> None:
    """Play the tables that lack matches between current versions."""
    from arena.cli.progress import Progress
    from arena.league.config import NO_SEED
    from arena.league.folder import open_league
    from arena.league.rounds import play_league

    if seed is not None:
        raise InputError(NO_SEED)
    with open_league(folder, flags) as opened:
        play_league(opened, afresh, Progress())
    print_leaderboard(folder)


@league.command("list")
@options.folder
def list_entrants(folder: Path) -> None:
    """List the entrants and their current versions."""
    from arena.league.roster import roster
    from arena.results.store import Store

    with Store.open(folder) as store:
        print(roster(store))


@league.command()
@options.folder
@click.argument("name")
def withdraw(folder: Path, name: str) -> None:
    """Take an entrant out of the standings. Its matches stay on record."""
    from arena.league.folder import open_league
    from arena.publish.tables import save_leaderboard

    with open_league(folder) as opened:
        opened.withdraw(name)
    save_leaderboard(folder)
    say(f"{name} has withdrawn. A new submission under that name brings it back.")


COMMANDS = (league, submit)
