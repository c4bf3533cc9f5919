"""arena check and arena transcript."""

import sys
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.text import printable_lines


@click.command(short_help="See whether a bot follows the protocol.")
@click.argument("spec", metavar="BOT")
@click.option("--trace", is_flag=True, help="Show the conversation, decoded, and the bot's log.")
@options.rules
@options.limits
@options.sandbox
def check(spec: str, trace: bool, **flags: Any) -> int:
    """See whether a bot follows the protocol. Exits 1 if any check fails.

    It plays every preset and both games, or only the one that --preset and --rule describe.
    """
    from arena.checks.checklist import check_bot, every_game
    from arena.cli.progress import Progress
    from arena.inputs.config import load_settings
    from arena.players.confinement import sandbox_for
    from arena.players.naming import find_bot

    settings, bot = load_settings(flags), find_bot(spec)
    games = {"the chosen game": settings.rules} if flags["preset"] or flags["rule"] else every_game()
    sandbox = sandbox_for([bot], Path("leaderboards")) if settings.sandbox else None
    passed = check_bot(bot, games, settings.limits, sandbox, say, Progress().warn, say if trace else None)
    say(f"\n{bot.name} {'is ready to play' if passed else 'failed'}.")
    return 0 if passed else 1


@click.command(short_help="Print the lines that one seat was sent in a match.")
@options.folder
@click.argument("match", type=int)
@click.option("--seat", type=int, required=True, metavar="N", help="From 0.")
@click.option("--decode", is_flag=True, help="Print them as JSON.")
def transcript(folder: Path, match: int, seat: int, decode: bool) -> None:
    """Print the lines that one seat was sent, as a fresh process would get them.

    Feed them to the bot under a debugger to reproduce any turn.
    """
    import trio

    from arena.checks.trace import line_as_json
    from arena.checks.transcript import transcript
    from arena.results.store import Store

    with Store.open(folder) as store:
        lines = trio.run(transcript, store, match, seat)
    sys.stdout.writelines(f"{line_as_json(line)}\n" if decode else line.decode() for line in lines)


def say(what: object) -> None:
    print(printable_lines(str(what)), flush=True)


COMMANDS = (check, transcript)
