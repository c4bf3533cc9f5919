import click

from arena.cli.options import add_commands


@click.group("league", short_help="Run a contest that takes submissions.")
def command() -> None:
    """Run a contest: init it, `arena submit` bots to it, and run a round whenever you like."""


add_commands(command, __name__)
