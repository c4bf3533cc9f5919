"""A version is one copy of a bot's files, known by its hash, together with the build that is made from it.

A league keeps its versions in versions/, and a run keeps them in the user's cache. The folder is the same in both:

    source/      The files as they were copied. They never change, and their hash is the version's.
    built/       A second copy, in which the build has run. The bot plays here.
    packages/    Its Python packages.
    built.json   The record of that build.
"""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from arena.errors import InputError
from arena.files import remove_folder, write_atomically
from arena.programs import format_1
from arena.programs.contents import build_outputs, digest_file, digest_folder, file_state, is_code, walk
from arena.programs.manifest import Manifest
from arena.programs.sources import Source

SOURCE, BUILT, PACKAGES = "source", "built", "packages"
EARLIER = "earlier-build"  # It is there only while a league's version is being built again.
OUTSIDE = ".outside"  # In source/, it holds the files that a command names outside its own folder, by their paths.
IN_SANDBOX = "/bot"  # Every sandboxed bot finds its folder here.
_RECORD = "built.json"
# Few makefiles say that their program depends on these, so after an edit to one, make would leave the old program.
_UNSEEN_BY_MAKE = re.compile(r"(?i)(makefile|bot\.toml|\.(mk|h|hh|hpp|hxx|inc|inl))$")

_alterations: dict[tuple[Path, str], tuple[int, str]] = {}  # `altered` keeps each answer with the files' state.


@dataclass(frozen=True)
class Version:
    folder: Path
    sha256: str
    manifest: Manifest
    requirements: str = ""  # This text stands for its Python packages. requirements.py says how.
    source: Source | None = None  # A version that is read back from a league's folder has none.
    commit: str | None = None
    grew_from: tuple[str, ...] = ()  # These hashes are of versions that became this one by the bot's own writing.
    notes: tuple[str, ...] = ()  # They tell its author how it was copied.
    sealed: bool = False  # A league's version is built from nothing, and every file of its build is hashed.
    # Outside the sandbox, an author's bot may use files around its own folder, which is this one. So its copy lies
    # at the same path below built/, among links to all that wasn't copied. surroundings.py makes those.
    home: Path | None = None

    @property
    def built(self) -> Path:
        """Return the folder in which it is built and played."""
        return self.folder / BUILT / self.home.relative_to("/") if self.home else self.folder / BUILT

    @property
    def run(self) -> tuple[str, ...]:
        outside = f"./{OUTSIDE}/"
        return tuple(
            str(self.built_path(word)) if self.home and word.startswith(outside) else word for word in self.manifest.run
        )

    def built_path(self, name: str) -> Path:
        """Say where one of the files in source/ lies in the copy that plays."""
        if self.home and Path(name).is_relative_to(OUTSIDE):
            return self.folder / BUILT / Path(name).relative_to(OUTSIDE)
        return self.built / name

    def notices(self) -> list[str]:
        recipe = self.manifest.recipe
        lack = "Its bot.toml has no run command" if self.manifest.lacked_run else "It has no bot.toml"
        return [f"{lack}, so it uses the recipe for {recipe}.", *self.notes] if recipe else [*self.notes]


@dataclass(frozen=True)
class Bot:
    """A bot is a version, with the name and the variables that it plays under."""

    name: str
    version: Version
    env: dict[str, str] = field(default_factory=dict, hash=False)
    partner: "Bot | None" = None  # With teams, this other bot holds its second seat.

    @property
    def pair(self) -> list["Bot"]:
        """Return it, and its partner if it has one, each as a bot by itself."""
        return [replace(self, partner=None), self.partner] if self.partner else [self]

    @classmethod
    def of(cls, version: Version, name: str | None = None) -> "Bot":
        return cls(name or version.manifest.name, version, version.manifest.env)


class BuildRecord(Struct, omit_defaults=True):
    """This is the record in built.json. File names in it are escaped, since they needn't be UTF-8."""

    sha256: str  # This is the hash of the source that was built. It is empty if the build didn't succeed.
    place: str
    machine: str
    requirements: str  # They are locked to exact versions.
    files: dict[str, str]  # A sealed version has each file's hash here, and any other its size and times.
    copied: list[bytes] = []  # These came from source/.
    rewritten: list[bytes] = []  # The build wrote over these of the copied files.
    home: bytes = b""  # This is the author's own folder, if what the bot writes is to be brought back there.


def read_record(folder: Path) -> BuildRecord | None:
    try:
        return msgspec.json.decode((folder / _RECORD).read_bytes(), type=BuildRecord)
    except FileNotFoundError:
        return None
    except msgspec.MsgspecError:
        raise InputError(f"{folder / _RECORD} is damaged. Put it back from a copy.") from None


def write_record(folder: Path, record: BuildRecord) -> None:
    write_atomically(folder / _RECORD, msgspec.json.encode(record))


def take_record(folder: Path) -> BuildRecord | None:
    """Remove the record of an author's last build, and return it. A build that left none is cleared away."""
    if not (record := read_record(folder)):
        remove_folder(folder / BUILT)
    (folder / _RECORD).unlink(missing_ok=True)
    return record


def record_of_build(version: Version, sandboxed: bool, requirements: str) -> BuildRecord:
    """Describe the version's build as it now stands."""
    files = file_hashes(version.folder) if version.sealed else file_states(version.folder, built_files(version.folder))
    place, home = _place_of(version, sandboxed), os.fsencode(version.home or "")
    return BuildRecord(version.sha256, place, this_machine(), requirements, files, home=home)


def has_current_build(version: Version, sandboxed: bool) -> bool:
    """Return whether the build can play. It does so only where it was made, and on the same kind of machine."""
    record = read_record(version.folder)
    if not record or record.sha256 != version.sha256 or not _has_build(version.folder):
        return False
    if version.manifest.build and record.place != _place_of(version, sandboxed):
        return False
    return record.machine == this_machine() or not (version.manifest.build or version.requirements)


@cache
def this_machine() -> str:
    """Describe what must be the same for a build to work."""
    system = (sys.platform, platform.machine(), *platform.libc_ver())
    return f"{' '.join(system)}, Python {sys.version_info.major}.{sys.version_info.minor}"


def copy_for_build(version: Version, earlier: BuildRecord | None) -> tuple[list[str], bool]:
    """Bring built/ up to date with source/, and leave the earlier build's outputs for the tools to use again.

    Return the names that were copied, and whether tools can trust the files' dates to show what has changed.
    """
    source, root = version.folder / SOURCE, version.folder / BUILT
    outputs = build_outputs(source) if version.manifest.build else None
    names = sorted(walk(source, outputs, with_folders=True))
    _make_folders(root, version.built)
    removed = sorted(set(map(os.fsdecode, earlier.copied if earlier else ())) - set(names), reverse=True)
    for name in removed:
        path = version.built_path(name)
        _make_folders(root, path.parent)
        if not name.endswith("/"):
            _remove(path)

    changed = []
    for name in names:
        original, path = source / name, version.built_path(name)
        _make_folders(root, path if name.endswith("/") else path.parent)
        if not name.endswith("/") and _digest(original) != _digest(path):
            _remove(path)
            shutil.copy(original, path, follow_symlinks=False)
            changed.append(name)
    if not (earlier and earlier.files) or removed or any(map(_UNSEEN_BY_MAKE.search, changed)):
        return names, False
    return names, set(changed).isdisjoint(map(os.fsdecode, earlier.rewritten))


def altered(folder: Path, sha256: str) -> str:
    """Say in a sentence how a sealed version differs from what was accepted, or return "" if it doesn't.

    Its files are read again only if their sizes or times have changed.
    """
    states = frozenset((entry.path, file_state(entry.path)) for entry in _entries(folder))
    state, key = hash((states, (folder / EARLIER).exists())), (folder.resolve(), sha256)
    if key not in _alterations or _alterations[key][0] != state:
        _alterations[key] = state, _find_alteration(folder, sha256)
    return _alterations[key][1]


def file_hashes(folder: Path) -> dict[str, str]:
    entries = (entry for part in (BUILT, PACKAGES) for entry in _entries(folder / part))
    return {escaped(os.path.relpath(entry.path, folder)): _digest(Path(entry.path)) for entry in entries}


def file_states(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Describe these files of built/ by its size and times, which is far quicker than reading it."""
    return {escaped(path): str(file_state(f"{folder}/{BUILT}/{path}")) for path in names}


def built_files(folder: Path) -> list[str]:
    """List the real files in built/, relative to it, without Python's bytecode."""
    paths = (entry.path for entry in _entries(folder / BUILT) if entry.is_file(follow_symlinks=False))
    return [path.removeprefix(f"{folder / BUILT}/") for path in paths if "/__pycache__/" not in path]


def escaped(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _make_folders(root: Path, folder: Path) -> None:
    """Make real folders all the way down, because a stranger's build may have left a link in place of one."""
    for step in reversed([step for step in (folder, *folder.parents) if step.is_relative_to(root)]):
        if step.is_symlink() or not step.is_dir():
            step.unlink(missing_ok=True)
            step.mkdir()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_folder(path)
    path.unlink(missing_ok=True)
    if path.suffix == ".py":  # Python would miss an edit that keeps the size and comes within the same second.
        remove_folder(path.with_name("__pycache__"))


def _find_alteration(folder: Path, sha256: str) -> str:
    source, shown = folder / SOURCE, f"{folder.parent.name}/{folder.name}"
    if sha256 != digest_folder(source) and sha256 != format_1.version_hash(source):
        return f"The files in {shown}/{SOURCE} aren't those that were accepted. Put them back from a backup."
    if not _has_build(folder):
        return ""  # It is built again before it plays.
    try:
        record = read_record(folder)
    except InputError as error:
        return str(error)
    if record is None:
        changed = [f"{BUILT}/{name}" for name in format_1.changed_code(source, folder / BUILT)]
    else:
        changed = _changed_since(record, folder) if record.sha256 == sha256 else [_RECORD]
    if changed:
        return f"{shown}/{changed[0]} has changed since it was built. Delete {shown}/{BUILT} to have it built again."
    return ""


def _changed_since(record: BuildRecord, folder: Path) -> list[str]:
    now = file_hashes(folder)
    if record.place == IN_SANDBOX:
        names = record.files.keys() | now.keys()
    else:  # Outside the sandbox a bot may keep data in its folder, and Python does.
        names = {name for name in record.files if "__pycache__" not in name and is_code(folder / name)}
    return sorted(name for name in names if now.get(name) != record.files.get(name))


def _has_build(folder: Path) -> bool:
    return (folder / BUILT).is_dir() and not (folder / EARLIER).exists()


def _place_of(version: Version, sandboxed: bool) -> str:
    return IN_SANDBOX if sandboxed else escaped(str(version.built.resolve()))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """List everything below the folder, except for real folders."""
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
    return f"link to {escaped(os.readlink(path))}" if path.is_symlink() else digest_file(path).hex()
