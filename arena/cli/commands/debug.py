import signal
import sys
from functools import partial

import click

from arena.cli.output import say


@click.command("debug", short_help="Play a seat's turns to a bot again, with no clock.")
@click.argument("place", metavar="DIR")
@click.argument("match", type=int)
@click.argument("spec", metavar="BOT")
@click.option("--seat", type=int, required=True, metavar="N", help="From 0.")
@click.option("--hand", type=int, metavar="H", help="With --move: where to stop. They count from 1, as in a replay.")
@click.option("--move", type=int, metavar="M")
@click.option("--gdb", is_flag=True, help="Run the bot under gdb.")
def command(place: str, match: int, spec: str, seat: int, hand: int | None, move: int | None, gdb: bool) -> None:
    """Play a seat's turns to BOT again, in its own folder, with no clock and with the terminal free.

    In a Python bot, breakpoint() opens pdb: from the chosen move, if there is one. Exits 1 if the bot faults.
    """
    import trio

    from arena.cli.interrupts import run_interruptibly, run_on_pool
    from arena.errors import InputError
    from arena.render.text.tiles import fit_encoding
    from arena.settings.tournament import Settings
    from arena.storage.results import open_results
    from arena.tournaments.field import built_bot
    from arena.workbench.debug import chosen_turn, debug
    from arena.workbench.transcript import transcript

    if (hand is None) != (move is None):
        raise InputError("Give --hand and --move together, as in --hand 2 --move 5.")
    with open_results(place) as results:
        sent = trio.run(transcript, results.match(match), seat)
    stop = None if hand is None or move is None else chosen_turn(sent.turns, hand, move)
    bot = run_on_pool(partial(built_bot, spec, Settings()), jobs=1)
    work = partial(debug, bot, sent, stop, gdb, lambda event: say(fit_encoding(str(event), sys.stdout.encoding)))
    if gdb:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is meant for gdb.
        trio.run(work)
    else:
        run_interruptibly(work)
