"""arena new and arena play."""

import shlex
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.text import printable


@click.command(short_help="Make a working bot to edit.")
@click.argument("language")
@options.folder
def new(language: str, folder: Path) -> None:
    """Make a working bot in DIR, a new or empty folder, which gives the bot its name.

    LANGUAGE is c, go, java, javascript, python or rust.
    """
    from arena.players.kits import copy_kit

    strategy = copy_kit(language, folder.expanduser())
    bot = str(folder.expanduser())
    bot = printable(shlex.quote(f"./{bot}" if bot.startswith(("-", "house:")) else bot))
    heavy = "house:heavy" if Path("heavy").exists() else "heavy"
    steps = {
        f"arena check {bot}": "does it follow the protocol?",
        f"arena run {bot} {heavy}": "play a house bot",
        f"arena compare {bot} {heavy}": "is it really better?",
    }
    print(f"Made a bot in {printable(str(folder))}. It plays as it is. To make it yours, edit\n")
    print(f"  {printable(str(strategy))}\n\nThen:\n")
    for command, purpose in steps.items():
        print(f"  {command:{max(map(len, steps))}}  # {purpose}")


@click.command(short_help="Take a seat yourself.")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.rules
@options.seed
@click.option("--seat", metavar="N", default="0", help="Yours, counted from 0.  [default: 0]")
@options.limits
def play(seat: str, **flags: Any) -> None:
    """Play a match in the terminal. The limits are for the bots: you have all the time you like.

    The bots take the seats after yours in order, and the list repeats if it is short. With teams,
    the second is your partner. With none, you play tracker.
    """
    from arena.cli.progress import Progress
    from arena.inputs import values
    from arena.inputs.config import load_settings
    from arena.play.table import play_match
    from arena.tournament.lifecycle import run_interruptibly

    settings = load_settings(flags)
    number = values.read_value(seat, values.whole(0, settings.rules.players - 1), "--seat")
    run_interruptibly(lambda: play_match(settings, number, Progress().warn))


COMMANDS = (new, play)
