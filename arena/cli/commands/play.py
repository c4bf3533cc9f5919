from functools import partial
from typing import Any

import click

from arena.cli import options


@click.command("play", short_help="Take a seat yourself.")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@options.rules
@options.seed
@click.option("--seat", metavar="N", default="0", help="Yours, counted from 0.  [default: 0]")
@options.limits
def command(seat: str, **flags: Any) -> None:
    """Play a match in the terminal. The limits are for the bots: you have all the time you like.

    The bots take the seats after yours in order, and the list repeats if it is short. With teams,
    the second is your partner. With none, you play tracker.
    """
    from arena.cli.interrupts import run_on_pool
    from arena.cli.terminal_game import play_in_terminal
    from arena.settings import values
    from arena.settings.tournament import load_settings

    settings = load_settings(flags)
    number = values.read_value(seat, values.whole(0, settings.rules.players - 1), "--seat")
    run_on_pool(partial(play_in_terminal, settings, number), jobs=1)
