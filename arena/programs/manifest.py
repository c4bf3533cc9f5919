"""A manifest says what a bot is called, and how it is built and run. It comes from bot.toml, or else from a recipe."""

import json
import os
import re
import sys
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from arena import values
from arena.errors import InputError
from arena.text import printable
from arena.values import read_toml

MANIFEST = "bot.toml"
_SPELLINGS = (MANIFEST, f"{MANIFEST}.txt")
_MAX_BYTES = 64 * 1024  # Its commands and variables together must fit on one command line.
_SHELL_WORDS = re.compile(r"\|\|?|[12]?>>?|2>&1|<|&&|[12]?>/dev/null")


@dataclass(frozen=True)
class Manifest:
    name: str
    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, hash=False)
    author: str = ""
    tune: dict[str, tuple[float, float]] = field(default_factory=dict, hash=False)  # These are `arena tune`'s ranges.
    browser_play: bool = True
    recipe: str = ""  # If no bot.toml gave the commands, this names the recipe that did.
    lacked_run: bool = False  # There was a bot.toml, but it left the commands to the recipe.


def expand(command: tuple[str, ...], memory_mb: int = 1024) -> list[str]:
    heap_mb = max(16, (memory_mb - 64) * 3 // 4)
    return [word.replace("{python}", sys.executable).replace("{heap_mb}", str(heap_mb)) for word in command]


def build_steps(build: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Split a build at the word &&, which separates commands that run one after another."""
    return [tuple(words) for is_separator, words in groupby(build, lambda word: word == "&&") if not is_separator]


def _command(value: object, has_steps: bool = False) -> tuple[str, ...]:
    words = values.command(value)
    # Outside quotes and lists, such a word can only have been meant for a shell.
    typed = re.sub(r"""'[^']*'|"[^"]*"|\\.""", "x", value).split() if isinstance(value, str) else []
    for word in typed:
        if _SHELL_WORDS.fullmatch(word) and not (has_steps and word == "&&"):
            shell = json.dumps(["sh", "-c", value], ensure_ascii=False)[:300]
            raise ValueError(f"there is no shell to read its {word}. For one, write {shell}")
    if has_steps and "&&" in (words[0], words[-1]):
        raise ValueError("&& needs a command on each side.")
    return words


_READERS: dict[str, values.Reader] = {
    "name": values.optional(values.name),
    "author": values.optional(values.name),
    "build": lambda value: () if value in ("", []) else _command(value, has_steps=True),
    "run": _command,
    "env": values.variables,
    "tune": values.ranges,
    "browser_play": values.truth,
}


def is_manifest(path: Path) -> bool:
    """Return whether the file is a bot.toml. Windows hides the .txt that Notepad adds, and minds no letter case."""
    return path.name.lower() in _SPELLINGS and os.path.isfile(path)


def find_manifest(folder: Path) -> Path | None:
    return min(filter(is_manifest, folder.iterdir()), key=lambda path: (path.name != MANIFEST, path), default=None)


def read_manifest(folder: Path) -> Manifest:
    """Read a bot.toml that is known to have its commands, as the arena's own do."""
    return Manifest(**read_fields(folder))


def read_fields(folder: Path, default_name: str = "") -> dict[str, Any]:
    """Return the fields of a `Manifest` that the folder's bot.toml gives, and always its name."""
    path = find_manifest(folder) or folder / MANIFEST
    table = read_toml(path)
    if len(repr(table).encode()) > _MAX_BYTES:
        raise InputError(f"The values in {path} come to over {_MAX_BYTES >> 10} KiB. Keep data in a file of its own.")
    fields = values.read_table(table, _READERS, str(path))
    fields["name"] = fields.get("name") or default_name or name_from_file(folder.resolve().name)
    return fields


def name_from_file(file_name: str) -> str:
    return printable(values.plain_name(file_name))[: values.MAX_NAME] or "bot"
