"""Mending what zip tools, Windows and haste do to a submission."""

import json
import os
from codecs import BOM_UTF8
from pathlib import Path

from arena.errors import InputError
from arena.programs.limited_folder import require_links_inside
from arena.programs.lookup import SCRIPT_SUFFIXES, bot_at
from arena.programs.manifest import MANIFEST

_MISNAMED = (MANIFEST, f"{MANIFEST}.txt")
_MAIN_STEMS = ("bot", "main")


def repair(unpacked: Path) -> tuple[Path, str]:
    """Returns the bot's folder, which then has a bot.toml, and the name that its files suggest, if any."""
    root = _find_root(unpacked)
    require_links_inside(root)
    for path in root.rglob("*"):
        if path.is_file() and not path.is_symlink():
            _repair_program(path)
    if manifests := _manifests_in(root):
        manifests[0].rename(root / MANIFEST)
        return root, "" if root == unpacked else root.name
    script = _lone_script(root)
    if (root / MANIFEST).is_dir() or (root / MANIFEST).is_symlink():
        raise InputError(f"Its {MANIFEST} isn't a file.")
    (root / MANIFEST).write_text(f"run = {json.dumps(bot_at(script).run, ensure_ascii=False)}\n", errors="replace")
    return root, "" if script.stem.lower() in _MAIN_STEMS else script.stem


def _find_root(folder: Path) -> Path:
    """The shallowest folder with a manifest or, if there is none, with a script."""
    for marks_a_bot in (_manifests_in, _scripts_in):
        level = [folder]
        while level:
            found = [place for place in level if marks_a_bot(place)]
            if len(found) > 1:
                names = ", ".join(str(place.relative_to(folder)) for place in found[:5])
                raise InputError(f"It holds more than one bot: {names}. Submit one, with a {MANIFEST} at its top.")
            if found:
                return found[0]
            level = [inner for place in level for inner in sorted(place.iterdir()) if _is_real_folder(inner)]
    return folder


def _scripts_in(folder: Path) -> list[Path]:
    files = [path for path in sorted(folder.iterdir()) if os.path.isfile(path)]
    return [path for path in files if path.suffix.lower() in SCRIPT_SUFFIXES or _is_program(path)]


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _manifests_in(folder: Path) -> list[Path]:
    found = [path for path in folder.iterdir() if path.name.lower() in _MISNAMED and os.path.isfile(path)]
    return sorted(found, key=lambda path: path.name != MANIFEST)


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


def _lone_script(root: Path) -> Path:
    scripts = _scripts_in(root)
    mains = [path for path in scripts if path.stem.lower() in _MAIN_STEMS]
    for candidates in (scripts, mains):
        if len(candidates) == 1:
            return candidates[0]
    held = f"several scripts ({', '.join(path.name for path in scripts[:5])})" if scripts else "no script"
    raise InputError(f'It has no {MANIFEST}, and {held}. Add a {MANIFEST} with a line such as run = "node bot.js".')
