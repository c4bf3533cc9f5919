"""The bots that ship with the arena."""

from dataclasses import replace
from pathlib import Path

from arena.bot import Bot
from arena.errors import InputError, suggest
from arena.players.manifest import MANIFEST, read_manifest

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
