"""One folder of a league's versions/, and whether it still holds what was accepted."""

import os
import platform
import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from arena.errors import InputError
from arena.files import write_atomically
from arena.programs.bot import Bot
from arena.programs.cache import PACKAGES
from arena.programs.file_kinds import is_code
from arena.programs.manifest import read_manifest
from arena.programs.packages import installed_folder
from arena.programs.source_files import digest_file, digest_files, file_state, list_files
from arena.programs.stamp import read_stamp

SOURCE, BUILT = "source", "built"  # As it was submitted, and the copy that plays.
EARLIER = "earlier-build"  # There only while it is being built again.
IN_SANDBOX = "/bot"  # Where every sandboxed bot finds its folder.
_RECORD = "built.json"
_findings: dict[tuple[Path, str], tuple[int, str]] = {}  # With the state of the files that each was made from.


class BuildRecord(msgspec.Struct):
    sha256: str  # Of the source.
    place: str
    machine: str
    requirements: str  # Locked.
    files: dict[str, str]  # The digest of everything in built/ and packages/. Names are escaped.


def place_of(folder: Path, sandboxed: bool) -> str:
    return IN_SANDBOX if sandboxed else _escaped(str(folder.resolve()))


@cache
def this_machine() -> str:
    """What must be the same for a build to work."""
    system = (sys.platform, platform.machine(), *platform.libc_ver())
    return f"{' '.join(system)}, Python {sys.version_info.major}.{sys.version_info.minor}"


def read_record(version: Path) -> BuildRecord | None:
    """None for a version of the first release, which kept none."""
    try:
        return msgspec.json.decode((version / _RECORD).read_bytes(), type=BuildRecord)
    except FileNotFoundError:
        return None
    except msgspec.MsgspecError:
        raise InputError(f"{version / _RECORD} is damaged. Put it back from a copy.") from None


def write_record(version: Path, sha256: str, sandboxed: bool, requirements: str) -> None:
    files = {_escaped(name): _digest(version / name) for name in _built_files(version)}
    record = BuildRecord(sha256, place_of(version / BUILT, sandboxed), this_machine(), requirements, files)
    write_atomically(version / _RECORD, msgspec.json.encode(record))


def locked_requirements(version: Path) -> str:
    return record.requirements if (record := read_record(version)) else ""


def needs_building(version: Path, bot: Bot, sandboxed: bool) -> bool:
    """A build plays only at the path where it was made, and on the same kind of machine."""
    if not (version / BUILT).is_dir() or (version / EARLIER).exists():
        return True
    if not (record := read_record(version)) or not (bot.build or bot.requirements):
        return False
    if bot.requirements and not os.path.isdir(installed_folder(bot, version / PACKAGES)):
        return True
    moved = record.place != place_of(version / BUILT, sandboxed)
    return record.machine != this_machine() or (moved and bool(bot.build))


def altered(version: Path, sha256: str) -> str:
    """A sentence, or nothing if all is as it was. Files are read again only if their sizes or times have changed."""
    state, key = _state(version), (version.resolve(), sha256)
    if key not in _findings or _findings[key][0] != state:
        _findings[key] = state, _find_alteration(version, sha256)
    return _findings[key][1]


def version_holding(path: Path) -> Path | None:
    for folder in (path.resolve(), *path.resolve().parents):
        if folder.parent.name == "versions" and (folder.parent.parent / "league.toml").is_file():
            return folder
    return None


def bot_of_version(version: Path) -> Bot:
    """For a version that is named by its path, outside its league's rounds."""
    record = read_record(version)
    if record and (problem := altered(version, record.sha256)):
        raise InputError(problem)
    if not (version / BUILT).is_dir() or not (version / SOURCE).is_dir():
        raise InputError(f"{version} isn't built. The league's next round builds it.")
    bot = read_manifest(version / SOURCE, re.sub(r"^\d+-", "", version.name))
    requirements = locked_requirements(version)
    return replace(bot, folder=str(version / BUILT), build=(), cache=str(version), requirements=requirements)


def _find_alteration(version: Path, sha256: str) -> str:
    source, shown = version / SOURCE, f"{version.parent.name}/{version.name}"
    if digest_files(source, list_files(source)) != sha256:
        return f"The files in {shown}/{SOURCE} aren't those that were accepted. Put them back from a backup."
    if not (version / BUILT).is_dir() or (version / EARLIER).exists():
        return ""  # It is built again before it plays.
    try:
        record = read_record(version)
    except InputError as error:
        return str(error)
    if record and record.sha256 != sha256:
        changed = [_RECORD]
    elif record:
        changed = _changed_since(record, version)
    else:
        rewritten = read_stamp(version / BUILT).rewritten
        code = [name for name in list_files(source) if name not in rewritten and is_code(source / name)]
        changed = [f"{BUILT}/{name}" for name in code if _digest(source / name) != _digest(version / BUILT / name)]
    if changed:
        return f"{shown}/{changed[0]} has changed since it was built. Delete {shown}/{BUILT} to have it built again."
    return ""


def _changed_since(record: BuildRecord, version: Path) -> list[str]:
    paths = {_escaped(name): version / name for name in _built_files(version)}
    if record.place == IN_SANDBOX:
        names = record.files.keys() | paths.keys()
    else:  # Outside the sandbox a bot may keep data in its folder, and Python does.
        names = {name for name in record.files if "__pycache__" not in name and is_code(version / name)}
    return sorted(name for name in names if name not in paths or _digest(paths[name]) != record.files.get(name))


def _built_files(version: Path) -> list[str]:
    return [os.path.relpath(entry.path, version) for part in (BUILT, PACKAGES) for entry in _entries(version / part)]


def _state(version: Path) -> int:
    files = frozenset((entry.path, file_state(entry.path)) for entry in _entries(version))
    return hash((files, (version / EARLIER).exists()))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Everything below it but real folders."""
    found, waiting = [], [str(folder)]
    while waiting:
        if os.access(place := waiting.pop(), os.R_OK | os.X_OK):
            for entry in list(os.scandir(place)):
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    found.append(entry)
    return found


def _digest(path: Path) -> str:
    return f"link to {_escaped(os.readlink(path))}" if path.is_symlink() else digest_file(path).hex()


def _escaped(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
