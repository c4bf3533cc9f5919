import shlex
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.output import say
from arena.errors import InputError


@click.command("init")
@options.folder
@options.name
@options.deals
@options.rules
@options.limits
@click.option("--seed", hidden=True)
def command(folder: Path, seed: str | None, **flags: Any) -> None:
    """Make a league, with its settings in DIR/league.toml."""
    from arena.league.config import CONFIG, NO_SEED
    from arena.league.folder import create_league
    from arena.settings.tournament import load_settings

    if seed is not None:
        raise InputError(NO_SEED)
    create_league(folder, load_settings(flags))
    say(f"Wrote {folder / CONFIG}. Add bots with: arena submit SOURCE --league {shlex.quote(str(folder))}")
