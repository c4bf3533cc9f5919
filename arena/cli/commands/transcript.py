import sys
from pathlib import Path

import click

from arena.cli import options


@click.command("transcript", short_help="Print the lines that one seat was sent in a match.")
@options.folder
@click.argument("match", type=int)
@click.option("--seat", type=int, required=True, metavar="N", help="From 0.")
@click.option("--decode", is_flag=True, help="Print them as JSON.")
def command(folder: Path, match: int, seat: int, decode: bool) -> None:
    """Print the lines that one seat was sent, as a fresh process would get them.

    Feed them to the bot to reproduce any turn.
    """
    import trio

    from arena.protocol.readable import line_as_json
    from arena.storage.results import open_results
    from arena.workbench.transcript import transcript

    with open_results(folder) as results:
        lines = trio.run(transcript, results.match(match), seat)
    sys.stdout.writelines(f"{line_as_json(line)}\n" if decode else line.decode() for line in lines)
