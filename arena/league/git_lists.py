"""A class may be a text file of git URLs, each after a name and a comma."""

import csv
import os
from pathlib import Path

from arena import values
from arena.errors import InputError
from arena.league.class_work import Work
from arena.programs.sources import is_git_url

_MAX_BYTES = 1 << 20


def read_git_list(path: Path) -> list[Work]:
    """Return a piece of work for each line, or raise InputError at the first bad one."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    text = values.decode_text(content)
    if len(content) > _MAX_BYTES or "\0" in text:
        raise InputError(f"{path} is neither a zip nor a text file of git URLs. Unpack it, and give the folder.")
    works: list[Work] = []
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        where = f"{path}, line {number}"
        if not line.strip(", \t") or line.lstrip().startswith("#"):
            continue
        name, url = _name_and_url(line, where)
        if not works and name.casefold() == "name" and not {"/", ":"} & set(url):
            continue  # This is a header.
        if lines.setdefault(name, number) != number:
            raise InputError(f"{where} has the same name as line {lines[name]}, {name}.")
        works.append(Work(name, url=_repository(url, path.parent, where)))
    return works


def _name_and_url(line: str, where: str) -> tuple[str, str]:
    if "\ufffd" in line:
        raise InputError(f"{where} isn't UTF-8 text. Save the file as UTF-8.")
    try:
        *name, url = [cell.strip() for cell in next(csv.reader([line], skipinitialspace=True)) if cell.strip()]
    except (csv.Error, ValueError):
        name = []
    if not name:
        raise InputError(f"{where} needs a name, a comma and a git URL.")
    return values.read_value(", ".join(name), values.name, f"{where}: the name"), url


def _repository(typed: str, base: Path, where: str) -> str:
    """Return the URL to submit. A path is taken from the list's folder, and means what has been committed there."""
    folder, _, revision = typed.partition("#")
    local = base.absolute() / os.path.expanduser(folder)
    if folder and (os.path.exists(local / ".git") or is_git_url(str(local))):
        return f"{local}#{revision}"
    if not is_git_url(typed):
        raise InputError(f"{where}: {typed[:200]!r} isn't a git URL, or a repository on this machine.")
    return typed
