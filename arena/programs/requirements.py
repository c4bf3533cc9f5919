"""What a Python bot asks for, from any of the three places, as the text of one requirements.txt."""

import os
import re
from pathlib import Path
from typing import Any

from arena.errors import InputError, describe
from arena.programs.contents import digest_files, list_files
from arena.programs.manifest import Manifest
from arena.text import printable
from arena.values import decode_text, parse_toml, read_toml

MAX_BYTES = 1024 * 1024
MAX_LINES = 2000
_MOST_FILES = 20
_FILE_NAMES = ("requirements.txt", "requirements.txt.txt")
# The arena is always there, and a registry's package of that name would be a stranger's.
_THE_ARENA = re.compile(r"(?i)^domino[-_.]arena(?![\w.-])|[/=]domino[-_.]arena(\.git)?(@[\w.]+)?(\[[\w,]*\])?$")
_LOCAL_PATH = re.compile(
    r"(?:(?:-f|--find-links|-c|--constraint)[ =]*(?![\w+]+://)(?P<option>[^ =].*)"
    r"|(?:[\w.\[\],-]+ ?@ ?)?(?P<path>file:.*?|[A-Za-z]:[\\/].*?|[./~].*?|[\w.-]+/.*?|[\w.+-]+\.(?:whl|zip|tar\.gz))"
    r"(?:\[[\w,-]*\])?(?: ?;.*| --hash.*)?)"
)


def interpreter_of(manifest: Manifest) -> str:
    """Name the Python that runs the bot, or return "" if none does, or it is one with an environment of its own."""
    program = manifest.run[0]
    if program == "{python}" or re.fullmatch(r"python(3(\.\d+)?)?", program):
        return program
    return "python3" if program.endswith(".py") else ""


def requirements_of(manifest: Manifest, folder: Path) -> str:
    """Empty if there is nothing to install. Raises InputError for a file that can't be used."""
    if manifest.build or not interpreter_of(manifest):
        return ""
    try:
        lines = [line for line in _declared(manifest, folder) if not _THE_ARENA.search(line)]
        if all(line.startswith("-") for line in lines):
            return ""
        if len(lines) > MAX_LINES:
            raise InputError(f"It has more than {MAX_LINES:,} requirements.")
        if files := local_files(lines, folder):  # A change in one of these is a change of requirements.
            lines.append(f"# files {digest_files(folder, files)}")
    except OSError as error:
        raise InputError(f"Can't read {describe(error)}") from None
    return "\n".join(lines) + "\n"


def local_files(lines: list[str], folder: Path) -> list[str]:
    """The wheels, packages and constraints that it brings along."""
    files: set[str] = set()
    matches = filter(None, map(_LOCAL_PATH.fullmatch, lines))
    for name in {_inside(folder, found["option"] or found["path"]) for found in matches}:
        inner = [os.path.join(name, file) for file in list_files(folder / name)] if (folder / name).is_dir() else [name]
        files.update(_inside(folder, file) for file in inner)
    return sorted(files)


def _declared(manifest: Manifest, folder: Path) -> list[str]:
    script = next((word for word in manifest.run if word.lower().endswith(".py") and os.path.isfile(folder / word)), "")
    if script and (metadata := _inline_metadata(folder / script)) is not None:
        return _dependencies(metadata, metadata, Path(script).name)
    names = [name for name in os.listdir(folder) if name.lower() in _FILE_NAMES and os.path.isfile(folder / name)]
    if names:
        return _requirements_file(folder, min(names, key=lambda name: (name != _FILE_NAMES[0], name)), [])
    return _pyproject(folder)


def _requirements_file(folder: Path, name: str, already_read: list[str]) -> list[str]:
    name = _inside(folder, name)
    if name in already_read:
        return []
    already_read.append(name)
    if len(already_read) > _MOST_FILES:
        raise InputError(f"Its requirements are spread over more than {_MOST_FILES} files.")
    if not (folder / name).is_file() or (folder / name).stat().st_size > MAX_BYTES:
        raise InputError(f"Its {printable(name)} must be a file of at most 1 MiB.")
    text = decode_text((folder / name).read_bytes())
    lines = []
    for line in re.sub(r"(?m)(^|\s)#.*", "", text).replace("\\\n", " ").split("\n"):
        line = re.sub(r"^(-e|--editable)[ =]*", "", " ".join(line.split()))
        if included := re.fullmatch(r"(?:-r|--requirement)[ =]*(.+)", line):
            lines += _requirements_file(folder, os.path.join(os.path.dirname(name), included[1]), already_read)
        elif re.fullmatch(r"\./?(\[.*\])?", line):  # The bot itself, which runs from its folder.
            lines += _pyproject(folder)
        elif line:
            lines.append(line)
        if len(lines) > MAX_LINES:
            break
    return lines


def _pyproject(folder: Path) -> list[str]:
    if not os.path.isfile(folder / "pyproject.toml"):
        return []
    settings = read_toml(folder / _inside(folder, "pyproject.toml"))
    if "dependencies" in _table(settings, "project"):
        return _dependencies(settings["project"], settings, "pyproject.toml")
    poetry = _table(settings, "tool", "poetry", "dependencies")
    return [_from_poetry(name, wanted) for name, wanted in poetry.items() if name != "python"]


def _inline_metadata(script: Path) -> dict[str, Any] | None:
    """PEP 723: TOML in comments, between `# /// script` and `# ///`."""
    with script.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.rstrip() for line in file.read(MAX_BYTES).split("\n")]
    if "# /// script" not in lines:
        return None
    lines = lines[lines.index("# /// script") + 1 :]
    comments = lines[: next((at for at, line in enumerate(lines) if not line.startswith("#")), None)]
    if "# ///" not in comments:
        raise InputError(f"In {printable(script.name)}, the comments after `# /// script` must end with `# ///`.")
    toml = "\n".join(line[1:] for line in comments[: comments.index("# ///")])
    return parse_toml(toml.encode(), f"The script block of {printable(script.name)}")


def _dependencies(table: dict[str, Any], settings: dict[str, Any], where: str) -> list[str]:
    wanted = table.get("dependencies", [])
    if not isinstance(wanted, list) or not all(isinstance(line, str) for line in wanted):
        raise InputError(f'In {printable(where)}, dependencies must be a list, as in ["numpy", "onnxruntime>=1.17"].')
    names = {_package_name(line) for line in wanted} - {"domino-arena"}
    if elsewhere := sorted(names.intersection(map(_package_name, _table(settings, "tool", "uv", "sources")))):
        raise InputError(
            f"{printable(where)} takes {elsewhere[0]} from [tool.uv.sources], which the arena doesn't read, "
            "so list the packages and where they come from in a requirements.txt instead."
        )
    return [" ".join(line.split()) for line in wanted]


def _from_poetry(name: str, wanted: object) -> str:
    version = wanted.get("version") if isinstance(wanted, dict) and "source" not in wanted else wanted
    if version == "*" or _THE_ARENA.search(name):
        return name
    if isinstance(version, str) and re.fullmatch(r"(?:[<>=!]|~=)[\w<>=!~.,* ]+", version):
        return name + version
    found = re.fullmatch(r"([\^~]?)(\d{1,9}(?:\.\d{1,9})*)", version) if isinstance(version, str) else None
    if not found:
        raise InputError(f"The arena can't follow Poetry's entry for {printable(name)}, so add a requirements.txt.")
    sign, number = found.groups()
    parts = number.split(".")
    kept = 2 if sign == "~" else next((at + 1 for at, part in enumerate(parts) if int(part)), len(parts))
    return f"{name}>={number},=={'.'.join(parts[:kept])}.*" if sign else f"{name}=={number}"


def _package_name(line: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", line.strip())[0]).lower()


def _table(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _inside(folder: Path, named: str) -> str:
    name = os.path.normpath(named.replace("\\", "/").removeprefix("file:"))
    leaves = os.path.isabs(name) or name.startswith("../") or not os.path.exists(folder / name)
    if leaves or not (folder / name).resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"Its requirements name {printable(named[:200])}, which isn't in its folder, "
            "so put it there or ask for the package by name and version."
        )
    return name
