"""From the ways of naming a bot on the command line to bots."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from arena.errors import InputError, suggest
from arena.programs.bot import Bot
from arena.programs.cache import cache_for
from arena.programs.cached_copies import copy_of_file, copy_of_source
from arena.programs.house import house_bot, house_names
from arena.programs.imports import require_no_hidden_module
from arena.programs.manifest import MANIFEST, is_manifest, name_from_file
from arena.programs.packages import requirements_of
from arena.programs.project import find_root, read_project
from arena.programs.recipes import SUFFIXES, recipe_for
from arena.programs.sources import is_git_url
from arena.programs.stored_version import bot_of_version, version_holding
from arena.settings import values
from arena.settings.tournament import NamedBot
from arena.text import unique


class BrokenBot(InputError):
    """The path exists, but holds no bot that could be launched."""


def find_bots(
    specs: Sequence[str | NamedBot], base: Path, skip_broken: bool = False, sandboxed: bool = False
) -> tuple[list[Bot], list[str]]:
    """The bots, and why any were skipped. Reports every bad one at once."""
    bots: list[Bot] = []
    errors: list[InputError] = []
    for spec in specs:
        try:
            bots.append(find_bot(spec, base, sandboxed))
        except InputError as error:
            errors.append(error)
    if not all(skip_broken and isinstance(error, BrokenBot) for error in errors):
        raise InputError("\n".join(map(str, errors)))
    names = unique([bot.name for bot in bots])
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)], list(map(str, errors))


def find_bot(spec: str | NamedBot, base: Path = Path(), sandboxed: bool = False) -> Bot:
    bot = _find_bot(spec, base)
    if version_holding(Path(bot.folder)) and not sandboxed:
        raise InputError(f"{bot.name} is a league's entrant, so it plays only in the sandbox. Add --sandbox.")
    try:
        if not bot.house:
            require_no_hidden_module(bot)
        return for_this_machine(bot, sandboxed)
    except InputError as error:
        raise BrokenBot(str(error)) from None


def for_this_machine(bot: Bot, sandboxed: bool) -> Bot:
    """Adds what isn't stored with a tournament."""
    if bot.house:
        return bot
    if version := version_holding(Path(bot.folder)):
        return replace(bot_of_version(version), name=bot.name, env=bot.env)
    cache = bot.cache or str(cache_for("builds", bot.folder, bot.files, sandboxed))
    return replace(bot, cache=cache, requirements=requirements_of(bot))


def _find_bot(spec: str | NamedBot, base: Path) -> Bot:
    if isinstance(spec, str):
        if bot := _known_bot(spec, base):
            return bot
        name, equals, rest = spec.partition("=")
        if not equals:
            raise InputError(_unknown(spec, base))
        spec = NamedBot(values.read_value(name, values.name, "A bot's name"), rest)
    return replace(_known_bot(spec.source.strip(), base) or _command_bot(*spec, base), name=spec.name)


def bot_at(path: Path) -> Bot:
    """A folder or a script plays where it is. Anything else plays from a copy in the cache."""
    if version := version_holding(path):
        return bot_of_version(version)
    if is_manifest(path):
        path = path.parent
    if not path.is_dir():
        return _file_bot(path)
    try:
        return read_project(find_root(path))
    except InputError as error:
        named = "" if str(path) in str(error) else f"{path}: "
        house = f"\nFor the house bot, write house:{path.name}." if path.name in house_names() else ""
        raise InputError(f"{named}{error}{house}") from None


def _known_bot(spec: str, base: Path) -> Bot | None:
    if spec.startswith("house:") and "=" not in spec:
        return house_bot(spec.removeprefix("house:"))
    path = base / os.path.expanduser(spec)
    try:
        if spec and is_git_url(str(path)):
            return copy_of_source(str(path))
        if spec and os.path.exists(path):
            return bot_at(path)
        if is_git_url(spec):
            return copy_of_source(spec)
    except InputError as error:
        raise BrokenBot(str(error)) from None
    return house_bot(spec) if spec.lower() in house_names() else None


def _file_bot(path: Path) -> Bot:
    if path.suffix.lower() not in SUFFIXES and path.is_file():
        from arena.programs.archives import is_archive

        if is_archive(path):
            return copy_of_source(str(path))
    recipe = recipe_for(path)
    bot = Bot(name_from_file(path.stem), str(path.parent.resolve()), recipe.run, recipe.build)
    if recipe.build:
        return replace(bot, folder=str(copy_of_file(path)), recipe=recipe.name)
    return replace(bot, files=(path.name,))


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
        if path.suffix in SUFFIXES or os.path.isfile(path / MANIFEST)
    ]
    return f"There is no bot, file or folder called {spec!r}. {suggest(spec, [*house_names(), *nearby[:20]])}"
