"""Mending what zip tools, Windows and haste do to a submission."""

import json
import os
from codecs import BOM_UTF8
from pathlib import Path

from arena.errors import InputError
from arena.programs.bot import Bot
from arena.programs.manifest import MANIFEST, find_manifest


def repair(folder: Path) -> None:
    if os.path.lexists(folder / MANIFEST) and not os.path.isfile(folder / MANIFEST):
        raise InputError(f"Its {MANIFEST} isn't a file.")
    if manifest := find_manifest(folder):
        manifest.rename(folder / MANIFEST)
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            _repair_program(path)


def store_manifest(bot: Bot) -> None:
    """A recipe becomes part of the version, so that a later arena's recipes can't change it."""
    if bot.recipe:
        commands = {"build": bot.build, "run": bot.run}
        lines = [f"{key} = {json.dumps(words, ensure_ascii=False)}\n" for key, words in commands.items() if words]
        Path(bot.folder, MANIFEST).write_text("".join(lines), errors="replace")


def _repair_program(path: Path) -> None:
    start = _start_of(path)
    if start.startswith(b"#!") or path.suffix == ".sh" or path.name.lower() == "makefile":
        content = path.read_bytes().removeprefix(BOM_UTF8)
        if content.partition(b"\n")[0].endswith(b"\r"):  # Otherwise any CRLF may be part of a binary payload.
            content = content.replace(b"\r\n", b"\n")
        path.write_bytes(content)
    if _is_program(path) or path.suffix == ".sh":
        path.chmod(0o755)


def _is_program(path: Path) -> bool:
    return _start_of(path).startswith((b"#!", b"\x7fELF"))


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8).removeprefix(BOM_UTF8)
