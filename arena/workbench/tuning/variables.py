"""The variables that bot.toml offers for tuning: reading their first values, and writing new ones."""

import json
from pathlib import Path

import tomlkit

from arena.errors import InputError, suggest
from arena.files import write_atomically
from arena.programs.bot import Bot
from arena.programs.cache import cache_root
from arena.programs.manifest import MANIFEST
from arena.workbench.tuning.optimiser import Values


def first_values(bot: Bot) -> Values:
    if not bot.tune:
        raise InputError(
            f"{bot.name} has nothing to tune. In its {MANIFEST}, give each variable a first value and a range, as in:\n"
            '  env = { DOUBLE = "0" }\n  tune = { DOUBLE = [-10.0, 10.0] }'
        )
    return {key: _first_value(bot, key) for key in bot.tune}


def manifest_of(bot: Bot) -> Path:
    if bot.house or Path(bot.folder).is_relative_to(cache_root()):
        raise InputError(f"--write needs {bot.name} as a folder of your own, with its {MANIFEST}.")
    return Path(bot.folder, MANIFEST).resolve()


def write_values(path: Path, values: Values) -> None:
    """The file keeps its comments, its layout and its encoding."""
    content = path.read_bytes()
    encoding = json.detect_encoding(content)
    try:
        document = tomlkit.parse(content.decode(encoding))
    except ValueError as error:
        raise InputError(f"Can't write to {path}: {error}.") from None
    table = next((key for key in document if key.lower() == "env"), "env")
    env = document.setdefault(table, tomlkit.inline_table())
    for key, value in values.items():
        env[key] = value if isinstance(env.get(key), int | float) else str(value)
    mode = path.stat().st_mode
    write_atomically(path, tomlkit.dumps(document).encode(encoding))
    path.chmod(mode)


def _first_value(bot: Bot, key: str) -> int | float:
    low, high = bot.tune[key]
    if key not in bot.env:
        advice = suggest(key, bot.env) if bot.env else f'Add one, as in env = {{ {key} = "{low}" }}.'
        raise InputError(f"{bot.name} has a range for {key}, but its env gives that no first value. {advice}")
    try:
        value = type(low)(bot.env[key])
    except ValueError:
        kind = f"a whole number, as its range is. For fractions, write [{low}.0, {high}.0]"
        kind = kind if isinstance(low, int) else "a number"
        raise InputError(f"{bot.name}'s {key} is {bot.env[key]!r}, which isn't {kind}.") from None
    if not low <= value <= high:
        raise InputError(f"{bot.name}'s {key} is {bot.env[key]}, which is outside its range of {low} to {high}.")
    return value
