"""Setting up the sandbox for a field of bots."""

import os
from collections.abc import Iterable
from pathlib import Path

from arena.errors import InputError
from arena.programs.bot import Bot
from arena.runtime.sandbox.bubblewrap import Sandbox


def sandbox_for(bots: Iterable[Bot], results: Path) -> Sandbox:
    """One that hides the results, earlier tournaments and each bot from the others."""
    hidden = [results.resolve()]
    for bot in (bot for bot in bots if not bot.house):
        if bot.files is not None:
            hidden += [Path(bot.folder, name).resolve() for name in bot.files if not _is_program(bot, name)]
        elif Path(bot.folder) == hidden[0]:
            raise InputError(f"{results} is {bot.name}'s own folder, where it could read the seed. Choose another.")
        else:
            hidden += [Path(bot.folder), *(Path(at) for at, _, files in os.walk(bot.folder) if "results.db" in files)]
    return Sandbox(tuple(map(str, hidden)))


def _is_program(bot: Bot, name: str) -> bool:
    """An interpreter that a command names in full, which others need too."""
    return name == bot.run[0] and os.path.isabs(name)
