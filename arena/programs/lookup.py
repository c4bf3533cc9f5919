"""From the ways of naming a bot on the command line to bots."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import InputError, suggest
from arena.programs.bot import Bot
from arena.programs.house import house_bot, house_names
from arena.programs.manifest import MANIFEST, name_from_file, read_manifest
from arena.settings import values
from arena.settings.tournament import NamedBot
from arena.text import unique

_ALWAYS_RUN_BY = {".py": ("{python}",), ".js": ("node",), ".mjs": ("node",), ".cjs": ("node",)}
_UNLESS_EXECUTABLE = {".sh": ("sh",), ".pl": ("perl",), ".rb": ("ruby",), ".jar": ("java", "-jar")}
SCRIPT_SUFFIXES = (*_ALWAYS_RUN_BY, *_UNLESS_EXECUTABLE)


class BrokenBot(InputError):
    """The path exists, but holds no bot that could be launched."""


def find_bots(specs: Sequence[str | NamedBot], base: Path, skip_broken: bool = False) -> tuple[list[Bot], list[str]]:
    """The bots, and why any were skipped. Reports every bad one at once."""
    bots: list[Bot] = []
    errors: list[InputError] = []
    for spec in specs:
        try:
            bots.append(find_bot(spec, base))
        except InputError as error:
            errors.append(error)
    if not all(skip_broken and isinstance(error, BrokenBot) for error in errors):
        raise InputError("\n".join(map(str, errors)))
    names = unique([bot.name for bot in bots])
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)], list(map(str, errors))


def find_bot(spec: str | NamedBot, base: Path = Path()) -> Bot:
    if isinstance(spec, str):
        if bot := _known_bot(spec, base):
            return bot
        name, equals, rest = spec.partition("=")
        if not equals:
            raise InputError(_unknown(spec, base))
        spec = NamedBot(values.read_value(name, values.name, "A bot's name"), rest)
    return replace(_known_bot(spec.source.strip(), base) or _command_bot(*spec, base), name=spec.name)


def bot_at(path: Path) -> Bot:
    if path.name == MANIFEST:
        path = path.parent
    if not path.is_dir():
        return _script_bot(path)
    if not (path / MANIFEST).is_file():
        house = f" For the house bot, write house:{path.name}." if path.name in house_names() else ""
        raise InputError(f"The folder {path} has no {MANIFEST}. Add one, or name the script in it.{house}")
    return read_manifest(path)


def _known_bot(spec: str, base: Path) -> Bot | None:
    if spec.startswith("house:") and "=" not in spec:
        return house_bot(spec.removeprefix("house:"))
    path = base / os.path.expanduser(spec)
    if spec and os.path.exists(path):
        try:
            return bot_at(path)
        except InputError as error:
            raise BrokenBot(str(error)) from None
    return house_bot(spec) if spec.lower() in house_names() else None


def _script_bot(path: Path) -> Bot:
    suffix = path.suffix.lower()
    interpreter: tuple[str, ...] = _ALWAYS_RUN_BY.get(suffix, ())
    if suffix == ".jar" or (not interpreter and not os.access(path, os.X_OK)):
        interpreter = _UNLESS_EXECUTABLE.get(suffix, ())
    run = (*interpreter, f"./{path.name}")
    return Bot(name_from_file(path.stem), str(path.parent.resolve()), run, files=(path.name,))


def _command_bot(name: str, line: str, base: Path) -> Bot:
    run = values.read_value(line, values.command, f"The command of {name}")
    run = tuple(os.path.expanduser(word) for word in run)
    files = tuple(word for word in run if os.path.isfile(base / word))
    return Bot(name, str(base.resolve()), run, files=files)


def _unknown(spec: str, base: Path) -> str:
    if " " in spec.strip():
        return f'There is no file called {spec!r}. To run a command, give it a name: "NAME={spec}".'
    typed = Path(spec)
    nearby = [
        str(typed.parent / path.name)
        for path in sorted((base / typed.parent).glob("*") if os.path.isdir(base / typed.parent) else [])[:500]
        if path.suffix in SCRIPT_SUFFIXES or os.path.isfile(path / MANIFEST)
    ]
    return f"There is no bot, file or folder called {spec!r}. {suggest(spec, [*house_names(), *nearby[:20]])}"
