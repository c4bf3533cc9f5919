"""The bots that ship with the arena."""

import contextlib
import shutil
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from arena.errors import InputError, suggest
from arena.programs.bot import Bot
from arena.programs.cache import PACKAGES, cache_root
from arena.programs.manifest import MANIFEST, read_manifest
from arena.programs.packages import installed_folder
from arena.programs.snapshot import as_begun
from arena.programs.source_files import digest_files, source_files

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the bots inside the package, and a checkout beside it.
BOTS_FOLDER = _PACKAGE / "bots" if (_PACKAGE / "bots").is_dir() else _PACKAGE.parent / "bots"


def house_names() -> list[str]:
    return sorted(path.parent.name for path in BOTS_FOLDER.glob(f"*/{MANIFEST}"))


def ready_made_names() -> list[str]:
    """The house bots that need no compiler."""
    return [name for name in house_names() if not read_manifest(BOTS_FOLDER / name).build]


def house_bot(name: str) -> Bot:
    if name.lower() not in house_names():
        raise InputError(f"There is no house bot called {name!r}. {suggest(name, house_names())}")
    return replace(read_manifest(BOTS_FOLDER / name.lower()), house=name.lower())


def installed(bot: Bot) -> Bot:
    """The bot as this machine is to launch it now."""
    if bot.house:  # The folder where it was stored or sent from may be gone.
        return replace(_installed_house_bot(bot.house), name=bot.name, env=bot.env)
    if bot.requirements:
        bot = replace(bot, packages=installed_folder(bot, Path(bot.cache, PACKAGES)))
    return as_begun(bot)


@cache
def _installed_house_bot(house: str) -> Bot:
    """One that needs building gets a copy in the user's cache, because the package may be read-only."""
    bot = house_bot(house)
    if not bot.build:
        return bot
    source, names = Path(bot.folder), source_files(bot)
    copy = cache_root() / f"{bot.house}-{digest_files(source, names)[:16]}"
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parent) as parent:
            for name in names:
                Path(parent, "bot", name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / name, Path(parent, "bot", name))
            with contextlib.suppress(OSError):  # Another worker got there first.
                Path(parent, "bot").rename(copy)
    return replace(bot, folder=str(copy))
