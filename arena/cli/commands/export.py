import sys
from pathlib import Path

import click

from arena.cli import options


@click.command("export")
@options.folder
def command(folder: Path) -> None:
    """Print every match as a line of JSON."""
    from arena.records.exported import json_line
    from arena.storage.results import open_results

    with open_results(folder) as results:
        sys.stdout.buffer.writelines(map(json_line, results.matches()))
