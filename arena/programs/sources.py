"""A source is where a bot's files come from. This file reads the ways in which a user names one."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from arena import values
from arena.errors import InputError, suggest
from arena.programs.house import house_folder, house_names
from arena.programs.manifest import MANIFEST, is_manifest
from arena.programs.recipes import SUFFIXES
from arena.settings import NamedBot

HOUSE = "house:"


@dataclass(frozen=True)
class Source:
    place: str  # This is an absolute path, a git URL, or house:NAME.
    command: tuple[str, ...] = ()  # For a bot that is named by its command, `place` is the folder that it runs in.

    @property
    def path(self) -> Path | None:
        """Return the user's own file or folder. A house bot and a repository have none."""
        return None if self.place.startswith(HOUSE) or self.is_git else Path(self.place)

    @property
    def is_git(self) -> bool:
        return not self.command and is_git_url(self.place)

    def __str__(self) -> str:
        return self.place.removeprefix(f"{Path.cwd()}/")


def read_bot_name(spec: str | NamedBot, base: Path = Path()) -> tuple[str | None, Source]:
    """Read SOURCE, NAME=SOURCE or NAME=COMMAND, and return the name if one was given. Paths are relative to `base`."""
    if isinstance(spec, str):
        if source := _known_source(spec, base):
            return None, source
        name, equals, rest = spec.partition("=")
        if not equals:
            raise InputError(_unknown(spec, base))
        spec = NamedBot(values.read_value(name, values.name, "A bot's name"), rest)
    if source := _known_source(spec.source.strip(), base):
        return spec.name, source
    words = values.read_value(spec.source, values.command, f"The command of {spec.name}")
    return spec.name, Source(str(base.resolve()), tuple(map(os.path.expanduser, words)))


def read_submitted_source(typed: str) -> Source:
    """Read a submission's source. It can't be a command, and its entrant is named apart from it."""
    if source := _known_source(typed, Path()):
        return source
    raise InputError(f"There is no file or folder called {typed!r}, and it isn't a git URL.")


def is_git_url(source: str) -> bool:
    place, has_ref, _ = source.partition("#")
    if os.path.exists(source):
        return os.path.isfile(Path(source, "HEAD")) and os.path.isdir(Path(source, "objects"))
    return bool(re.match(r"[a-z+]+://|[\w.-]+@[\w.-]+:", place)) or (bool(has_ref) and os.path.isdir(place))


def league_version_holding(path: Path) -> Path | None:
    for folder in (path, *path.parents):
        if folder.parent.name == "versions" and (folder.parent.parent / "league.toml").is_file():
            return folder
    return None


def _known_source(typed: str, base: Path) -> Source | None:
    """Read a path, a git URL or a house bot's name, or return None. A path that exists wins over other readings."""
    if typed.startswith(HOUSE) and "=" not in typed:
        return Source(HOUSE + house_folder(typed.removeprefix(HOUSE)).name)
    if not typed or "\0" in typed:
        return None
    path = base / os.path.expanduser(typed)
    if os.path.exists(path) and not is_git_url(str(path)):
        path = path.parent if is_manifest(path) else path
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name  # A link keeps its own name.
        return Source(str(league_version_holding(path) or path))
    folder, mark, revision = typed.partition("#")  # A revision is no part of the path, so it isn't tidied as one.
    repository = base / os.path.expanduser(folder)
    if folder and is_git_url(f"{repository}{mark}{revision}"):
        return Source(f"{repository.resolve()}{mark}{revision}")
    if is_git_url(typed):
        return Source(typed)
    return Source(HOUSE + typed.lower()) if typed.lower() in house_names() else None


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
