"""Several commands share these flags. The flags for settings are made from the table in arena/settings.py.

Their values stay text, so that flags and config files have one reader.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from arena import values
from arena.settings import KEYS, flags_of

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)
folder = click.argument("folder", metavar="DIR", type=PATH)
config = click.option("--config", metavar="FILE", type=PATH, help="Read these options from a TOML file.")
competition_number = click.option(
    "--competition", type=click.IntRange(1), required=True, metavar="N", help="As `arena league competitions` lists it."
)


def competition(default: str) -> Decorator:
    """Add a flag that chooses one of a league's competitions, or its ladder."""

    def read(context: click.Context, option: click.Parameter, typed: str | None) -> int | str | None:
        return None if typed is None else values.read_value(typed, values.competition, "--competition")

    return click.option(
        "--competition", metavar="N|ladder", callback=read, help=f"In a league, whose standings.  {default}"
    )


def flags(*keys: str, **helps: str) -> Decorator:
    """Add a flag for each of these settings. A keyword gives one a help of the command's own."""

    def decorate(command: Any) -> Any:
        for name in reversed(keys):
            key = KEYS[name]
            if not key.help:  # The bots are arguments.
                continue
            # A switch that is absent gives None, so that it doesn't override a config file.
            kind: dict[str, Any] = (
                {"metavar": key.placeholder} if key.placeholder else {"is_flag": True, "default": None}
            )
            option = click.option(
                *flags_of(name), name, multiple=bool(key.read_repeated), help=helps.get(name, key.help), **kind
            )
            command = option(command)
        return command

    return decorate
