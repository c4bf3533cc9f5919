"""This file finds the files beside a script that it uses, and deals with those that would spoil its imports."""

import os
import re
import subprocess
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from arena.errors import InputError
from arena.programs.contents import is_code, walk
from arena.programs.manifest import MANIFEST, Manifest

_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from[ \t]+([\w.]+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_QUOTED_PATH = re.compile(r"""(?:["']|@ )([\w./+-]{1,200})(?=["'])""")
_RUNS_AS_A_BOT = re.compile(r"^(if __name__.*\n\s+)?(\w+\.)*run\(", re.MULTILINE)
_IMPORT_LINE = re.compile(r"^[ \t]*(?:from|import)\b.*|\brequire\(.*", re.MULTILINE)
_NEEDS_SDK = re.compile(r"^(?:from sdk import|import sdk)\b", re.MULTILINE)  # An indented one may have a fallback.
# This text is hashed with the bot, so it can never change.
_SDK_STAND_IN = "import sys\n\nimport arena.sdk\n\nsys.modules[__name__] = arena.sdk\n"
_READ = 1 << 20  # Only this much of each script is read.
_MOST_FILES = 1000
_MOST_FOLDERS = 20
_SDK_IMPORTS = "import sys; before = set(sys.modules); import arena.sdk; print(*set(sys.modules) - before)"


def files_used_by(script: Path) -> list[Path]:
    """Return the script, the modules beside it that it imports, the files that it names in quotes, and so on."""
    found = [script]
    for path in found:
        text = _text(path) if len(found) < _MOST_FILES and is_code(path) else ""
        quoted = list(dict.fromkeys(_QUOTED_PATH.findall(text)))
        places = _folders_named(path.parent, quoted)
        named = [place / (name + end) for place in places for name in quoted for end in ("", path.suffix)]
        for module in _modules(text) if path.suffix == ".py" else ():
            named += [script.parent / f"{module}.py", *(script.parent / module).rglob("*.py")]
        named = [Path(os.path.normpath(other)) for other in named if os.path.isfile(other)]
        found += [other for other in dict.fromkeys(named) if other not in found and other.is_relative_to(script.parent)]
    return found


def require_no_hidden_module(folder: Path, run: Sequence[str]) -> None:
    """Refuse a file that hides a module. Python looks beside a script first, so a random.py there would run instead."""
    script = next((folder / word for word in run if word.endswith(".py")), None)
    if not script or not os.path.isfile(script) or {"-P", "-I"} & set(run):
        return
    reserved = {*sys.stdlib_module_names, "arena", "msgpack"}
    suspects = [path for path in script.parent.glob("*.py") if path.stem in reserved]
    if not suspects:
        return
    imported = {name for path in files_used_by(script) if path.suffix == ".py" for name in _modules(_text(path))}
    by_sdk = _sdk_imports() if {"arena", "sdk"} & imported else set()
    for path in suspects:
        is_a_bot = path == script or _RUNS_AS_A_BOT.search(_text(path))
        if path.stem in by_sdk or (path.stem in imported - set(sys.builtin_module_names) and is_a_bot):
            raise InputError(
                f"{path.name} hides Python's own module {path.stem}, which {script.name} needs. "
                f"Rename {path.name}, as to my_{path.name}."
            )


def supply_sdk(folder: Path, manifest: Manifest) -> None:
    """Give a stand-in to a script that imports the starter's sdk.py, and has no way to find one."""
    script = next((folder / word for word in manifest.run if word.endswith(".py")), None)
    if not script or not os.path.isfile(script) or not script.resolve().is_relative_to(folder):
        return
    script = script.resolve()
    text = "\n".join(_text(path) for path in files_used_by(script) if path.suffix == ".py")
    if not _NEEDS_SDK.search(text) or manifest.build or "PYTHONPATH" in manifest.env or "sys.path" in text:
        return
    if not any(path.name.lower().partition(".")[0] == "sdk" for path in script.parent.iterdir()):
        script.with_name("sdk.py").write_text(_SDK_STAND_IN)


def compose_accents(folder: Path) -> None:
    """Rename the modules whose accents a Mac has stored apart from their letters, since no import finds them here.

    Any other file keeps its name, which is part of the bot's hash.
    """
    paths = [folder / name for name in walk(folder, with_folders=True)]
    if not (apart := [path for path in paths if not unicodedata.is_normalized("NFC", path.name)]):
        return
    imported: set[str] = set()
    for path in filter(is_code, paths):
        lines = "\n".join(_IMPORT_LINE.findall(_text(path)))
        # Python composes the names that it reads.
        imported.update(re.findall(r"\w+", unicodedata.normalize("NFC", lines) if path.suffix == ".py" else lines))
    commands = _text(folder / MANIFEST)
    for path in sorted(apart, reverse=True):  # A folder comes after all that it holds.
        composed = path.with_name(unicodedata.normalize("NFC", path.name))
        is_module = composed.stem in imported and (path.is_dir() or is_code(path))
        if (is_module or (is_code(path) and composed.name in commands)) and not os.path.lexists(composed):
            path.rename(composed)


def _folders_named(top: Path, quoted: Sequence[str]) -> list[Path]:
    """List `top` and the folders below it that those names spell out, because a path may be quoted part by part."""
    folders = [top]
    for folder in folders:
        inner = (Path(os.path.normpath(folder / name)) for name in quoted if len(folders) < _MOST_FOLDERS)
        folders += {path for path in inner if folder in path.parents and os.path.isdir(path)}.difference(folders)
    return folders


def _modules(text: str) -> set[str]:
    lists = (single or several for single, several in _IMPORT.findall(text))
    return {name for names in lists for name in re.findall(r"(?:^|,)\s*(\w+)", names)}


def _text(path: Path) -> str:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with path.open(errors="replace") as file:
        return file.read(_READ)


def _sdk_imports() -> set[str]:
    return set(subprocess.check_output([sys.executable, "-P", "-c", _SDK_IMPORTS], text=True).split())
