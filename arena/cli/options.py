"""Several commands share these flags. The flags for settings are made from the table in arena/settings.py.

Their values stay text, so that flags and config files have one reader.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from arena.settings import KEYS, flags_of

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)
folder = click.argument("folder", metavar="DIR", type=PATH)
config = click.option("--config", metavar="FILE", type=PATH, help="A TOML file of settings. Flags override it.")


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
