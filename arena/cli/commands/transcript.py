import sys

import click


@click.command("transcript", short_help="Print the lines that one seat was sent in a match.")
@click.argument("place", metavar="DIR")
@click.argument("match", type=int)
@click.option("--seat", type=int, required=True, metavar="N", help="From 0.")
@click.option("--decode", is_flag=True, help="Print them as JSON.")
def command(place: str, match: int, seat: int, decode: bool) -> None:
    """Print the lines that one seat was sent, as a fresh process would get them.

    Feed them to the bot to reproduce any turn.
    """
    import trio

    from arena.protocol.readable import line_as_json
    from arena.storage.results import open_results
    from arena.workbench.transcript import transcript

    with open_results(place) as results:
        lines = trio.run(transcript, results.match(match), seat).lines
    sys.stdout.writelines(f"{line_as_json(line)}\n" if decode else line.decode() for line in lines)
