"""bot.toml."""

from pathlib import Path

from arena.errors import InputError
from arena.programs.bot import Bot
from arena.settings import values
from arena.settings.toml import read_toml
from arena.text import printable

MANIFEST = "bot.toml"


_READERS: dict[str, values.Reader] = {
    "name": values.optional(values.name),
    "author": values.optional(values.name),
    "build": lambda value: () if value in ("", []) else values.command(value),
    "run": values.command,
    "env": values.variables,
    "tune": values.ranges,
    "browser_play": values.truth,
}


def read_manifest(folder: Path, default_name: str = "") -> Bot:
    path = folder / MANIFEST
    fields = values.read_table(read_toml(path), _READERS, str(path))
    if "run" not in fields:
        raise InputError(f'{path} has no run command. Add one, as in run = ["node", "bot.js"].')
    fields["name"] = fields.get("name") or default_name or name_from_file(folder.resolve().name)
    return Bot(folder=str(folder.resolve()), **fields)


def name_from_file(file_name: str) -> str:
    return printable(values.plain_name(file_name))[: values.MAX_NAME] or "bot"
