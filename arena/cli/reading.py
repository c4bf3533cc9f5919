"""arena show and arena export."""

import sys
from pathlib import Path

import click

from arena.cli import options


@click.command()
@options.folder
@click.option("--format", "style", metavar="NAME", default="table", help="table (the default), md, json or csv.")
def show(folder: Path, style: str) -> None:
    """Print a leaderboard, even during a run."""
    from arena.inputs import values
    from arena.publish.tables import FORMATS
    from arena.results.snapshot import load_leaderboard
    from arena.results.store import Store

    render = FORMATS[values.read_value(style, values.choice(FORMATS), "--format")]
    with Store.open(folder) as store:
        print(render(load_leaderboard(store)), end="")


@click.command()
@options.folder
def export(folder: Path) -> None:
    """Print every match as a line of JSON."""
    from arena.results.export import Exporter
    from arena.results.store import Store

    with Store.open(folder) as store:
        sys.stdout.writelines(Exporter(store).lines())


COMMANDS = (show, export)
