"""This file finds the files beside a script that it uses, and those that hide a module of Python's."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from arena.errors import InputError
from arena.programs.contents import is_code

_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from[ \t]+([\w.]+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_QUOTED_PATH = re.compile(r"""(?:["']|@ )([\w./+-]{1,200})(?=["'])""")
_RUNS_AS_A_BOT = re.compile(r"^(if __name__.*\n\s+)?(\w+\.)*run\(", re.MULTILINE)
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
