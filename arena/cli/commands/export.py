import sys

import click


@click.command("export")
@click.argument("place", metavar="DIR")
def command(place: str) -> None:
    """Print every match as a line of JSON."""
    from arena.records.exported import json_line
    from arena.storage.results import open_results

    with open_results(place) as results:
        sys.stdout.buffer.writelines(map(json_line, results.matches()))
