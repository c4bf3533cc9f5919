from pathlib import Path

import click

from arena.cli import options
from arena.cli.output import say


@click.command("backup")
@options.folder
@click.argument("file", type=options.PATH)
def command(folder: Path, file: Path) -> None:
    """Pack the league as a tar.gz, even during a round."""
    from arena.league.backup import save_backup

    save_backup(folder, file)
    say(f"Wrote {file}. It holds entrants' code and unpublished seeds, so keep it private.")
