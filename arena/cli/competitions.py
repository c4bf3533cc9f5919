"""These commands play competitions: run, compare, tune, extend and resume."""

from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.settings import COMPARE, RUN, TUNE, WORKER_KEYS, load_settings

_TEXT_OR_JSON = "How to print the result: text (the default) or json."


@click.command("run", short_help="Play a tournament and print the leaderboard.")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.flags(*RUN.keys)
@options.config
def run_command(config: Path | None, **flags: Any) -> int:
    """Play a tournament and print the leaderboard.

    A BOT is a house bot (heavy), a folder, a script (mine.py), a zip or a git URL. NAME=BOT renames a bot,
    and NAME=COMMAND runs a command as a bot. With no BOT, the house bots play.
    """
    from arena.cli.running import run_competition
    from arena.competitions.tournament import Tournament

    return run_competition(Tournament, load_settings(flags, config, RUN))


@click.command("compare", short_help="Find out whether a new bot is better than an old one.")
@click.argument("new")
@click.argument("old")
@options.flags(*(key for key in COMPARE.keys if key != "anchor"), format=_TEXT_OR_JSON)
@options.config
def compare_command(new: str, old: str, config: Path | None, **flags: Any) -> int:
    """Play NEW against OLD until it is clear whether NEW is stronger.

    Each kind of wrong verdict has a 5% chance. Exits 0 for better, 3 for not better and 4 for undecided.
    """
    from arena.cli.running import run_competition
    from arena.competitions.comparison import Comparison

    return run_competition(Comparison, load_settings({**flags, "bots": (new, old)}, config, COMPARE))


@click.command("tune", short_help="Search for the best values of a bot's variables.")
@click.argument("bots", metavar="BOT", nargs=-1, required=True)
@click.option("--against", metavar="BOT ...", multiple=True, help="Its opponents.  [default: its own first values]")
@options.flags(*TUNE.keys, format=_TEXT_OR_JSON)
@options.config
def tune_command(bots: tuple[str, ...], against: tuple[str, ...], config: Path | None, **flags: Any) -> int:
    """Search the ranges in BOT's bot.toml, and then compare the best values with the first ones on new deals.

    Exits 0 on any verdict.
    """
    from arena.cli.running import run_competition
    from arena.competitions.tuning import Tuning

    bot, *others = bots  # click gives an option one word, so the rest of `--against A B` arrives here.
    if others and not against:
        raise click.UsageError("Name one bot to tune, and its opponents after --against.")
    return run_competition(Tuning, load_settings({**flags, "bots": (bot, *against, *others)}, config, TUNE))


@click.command("extend", short_help="Add bots or deals to a finished tournament.")
@options.folder
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.flags(
    "deals", "seed", "set", *WORKER_KEYS, "allow_changed", deals="Play this many more deals at every table of bots."
)
def extend_command(folder: Path, **flags: Any) -> int:
    """Add bots to a finished tournament, or deals to its tables. New tables get as many deals as the others have."""
    from arena.cli.running import run_competition
    from arena.competitions.tournament import Extension

    return run_competition(Extension, load_settings(flags), folder)


@click.command("resume", short_help="Finish a tournament that was interrupted.")
@options.folder
@options.flags("carry_on_to", *WORKER_KEYS, "allow_changed")
def resume_command(folder: Path, **flags: Any) -> int:
    """Play the matches that a tournament, a comparison, a tuning or a league's last round still lacks."""
    from arena.cli.running import run_competition
    from arena.kinds import kind_of
    from arena.results.store import Store

    with Store.open(folder) as store:
        kind = kind_of(store)
    if flags["carry_on_to"] is not None:
        kind.require_max_deals(folder)
    return run_competition(kind, kind.load_settings(flags, folder), folder, resume=True)


COMMANDS = [run_command, compare_command, tune_command, extend_command, resume_command]
