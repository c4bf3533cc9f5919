"""`open_class` works out whose files are whose in a class's work.

The source is a download from Moodle or Canvas, or a folder or zip with one file or folder for each entrant.
"""

import contextlib
import hashlib
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import InputError
from arena.league.folder import CONFIG
from arena.programs.archives import LimitedFolder, SizeLimits, is_litter, take_entry, take_zip_members, zip_name
from arena.programs.contents import file_state
from arena.programs.manifest import MANIFEST
from arena.programs.platforms import StudentFile, canvas_file, moodle_file
from arena.settings import Settings

_ARCHIVE = re.compile(r"\.(zip|tgz|tar|gz|bz2|xz|rar|7z)$", re.IGNORECASE)
_DOCUMENT = re.compile(r"\.(pdf|docx?|odt|rtf|pages|pptx?|xlsx?|csv|txt|md|html?|png|jpe?g|gif|mp4)$", re.IGNORECASE)
_EXTENSION = re.compile(r"(\.tar)?\.(?=\d*[a-z])[a-z0-9]{1,4}$", re.IGNORECASE)
# Canvas numbers a file whose name the student has used before, and from the eighth time gives it a UUID.
_RESUBMITTED = re.compile(r"-([1-9]\d?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.[A-Za-z0-9]+)*$)")
_SEARCHED_BYTES = 1 << 20


@dataclass
class Work:
    """A piece of work is what one entrant handed in."""

    name: str
    platform: str | None = None
    platform_id: str | None = None
    late: bool = False
    # This maps each file's path in the download to the name to give it, oldest first.
    files: dict[str, str] = field(default_factory=dict)
    path: Path | None = None  # This takes the place of `files` if the work can be submitted where it lies.


@dataclass(frozen=True)
class ClassFiles:
    works: list[Work]
    ignored: list[str]  # These paths are nobody's work.
    source: Path
    archive: zipfile.ZipFile | None
    members: dict[str, zipfile.ZipInfo]

    def fingerprint(self, work: Work) -> str:
        """Return a hash that changes whenever the work's files do, without reading any of them."""
        if self.archive:
            states: list[object] = [(self.members[path].CRC, self.members[path].file_size) for path in work.files]
        else:
            states = [file_state(os.path.realpath(self.source / path)) for path in work.files]
        return hashlib.sha256(ascii([work.files, states]).encode()).hexdigest()

    def take_out(self, work: Work, folder: Path, settings: Settings) -> Path:
        """Return the path to submit, copying into the new `folder` if need be. Raise InputError if the work is bad."""
        if work.path:
            return work.path
        if not work.files:
            raise InputError("It is text that was typed into the page, so upload the bot's files instead.")
        destination = LimitedFolder(folder, SizeLimits(settings.max_size, settings.max_files))
        # Canvas has no folders, so a number keeps apart two files of one name.
        names = [f"{at}/{name}" if work.platform == "Canvas" else name for at, name in enumerate(work.files.values())]
        if self.archive:
            members = [(name, self.members[path]) for name, path in zip(names, work.files, strict=True)]
            take_zip_members(self.archive, members, destination)
        else:
            destination.leave_out_environments(names)
            for name, path in zip(names, work.files, strict=True):
                take_entry(self.source / path, name, destination)
        destination.finish()
        if work.platform == "Canvas":
            folder = _under_uploaded_names(list(filter(None, map(destination.place, names))), folder / "bot")
        programs = [path for path in folder.iterdir() if not _is_document(path.name)]
        return programs[0] if len(programs) == 1 and _ARCHIVE.search(programs[0].name) else folder


@contextlib.contextmanager
def open_class(source: Path) -> Iterator[ClassFiles]:
    with contextlib.ExitStack() as stack:
        archive, members = None, {}
        if source.is_dir():
            paths = _paths_in(source)
        else:
            archive = stack.enter_context(_open_zip(source))
            members = {zip_name(info).replace("\\", "/"): info for info in archive.infolist()}
            paths = [path for path in members if not path.endswith("/")]
        paths = [path for path in paths if not is_litter(path)]
        works, ignored = _by_platform(paths) or _by_top_name(paths, None if archive else source)
        if not works:
            raise InputError(f"{source} holds nobody's work. It needs one file or folder for each entrant.")
        yield ClassFiles(works, ignored, source, archive, members)


def _open_zip(source: Path) -> zipfile.ZipFile:
    if not source.is_file():
        raise InputError(f"There is no file or folder called {str(source)!r}.")
    try:
        return zipfile.ZipFile(source)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise InputError(f"{source} isn't a whole zip. Download it again, or unpack it and give the folder.") from None


def _paths_in(folder: Path) -> list[str]:
    """Return every file's path. A link or an empty folder at the top is listed too, since it may be an entrant's."""
    paths = []
    for top in folder.iterdir():
        inner = [os.path.relpath(Path(parent, name), folder) for parent, _, names in os.walk(top) for name in names]
        paths += inner or [top.name]
    return sorted(paths)


def _by_platform(paths: Sequence[str]) -> tuple[list[Work], list[str]] | None:
    if any(map(moodle_file, paths)):
        files = {path: moodle_file(path) for path in paths}
    else:
        files = {path: canvas_file(path) for path in paths}
        owners = {path.rpartition("/")[0] for path, file in files.items() if file}
        others = [path for path, file in files.items() if not file and not _is_document(path)]
        if len(owners) != 1 or len(others) >= sum(map(bool, files.values())) or any("/" in path for path in others):
            return None
    found: list[tuple[str, StudentFile]] = [(path, file) for path, file in files.items() if file]
    works: dict[str, Work] = {}
    for path, file in sorted(found, key=lambda item: item[1].upload):
        work = works.setdefault(file.id, Work(file.student or "Participant", file.platform, file.id))
        work.late |= file.late
        if file.name:
            work.files[path] = file.name
    return sorted(works.values(), key=lambda work: work.name), [path for path, file in files.items() if not file]


def _by_top_name(paths: Sequence[str], folder: Path | None) -> tuple[list[Work], list[str]]:
    """Group the paths by their first part, and list those ignored. A zip may have one folder round them all."""
    first = paths[0].partition("/")[0] + "/" if paths else ""
    wrapper = first if folder is None and all(path.startswith(first) for path in paths) else ""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        groups[path.removeprefix(wrapper).partition("/")[0]][path] = path.removeprefix(wrapper)
    if MANIFEST in groups or CONFIG in groups:
        what = "one bot, so use `arena submit`" if MANIFEST in groups else "a league"
        raise InputError(f"The source is {what}. A class has one file or folder for each entrant.")
    works, ignored = [], []
    for top, files in sorted(groups.items()):
        is_file = top in files.values() and not (folder and (folder / top).is_dir())
        if top.startswith(".") or (is_file and _is_document(top)):
            ignored.append(top)
        else:
            inner = {path: name if is_file else name.partition("/")[2] for path, name in files.items()}
            place = (folder / top).absolute() if folder else None
            works.append(Work(_EXTENSION.sub("", top) if is_file else top, files=inner, path=place))
    return works, ignored


def _under_uploaded_names(files: Sequence[Path], folder: Path) -> Path:
    """Move the files into `folder` without Canvas's suffixes, and return that folder.

    A file keeps its suffix if another of the files uses that very name. Of two files that end up with one name,
    the later wins.
    """
    folder.mkdir()
    files, starts = [path for path in files if not path.is_symlink()], {}
    for path in files:
        with path.open("rb") as file:
            starts[path] = file.read(_SEARCHED_BYTES)
    for path in files:
        used = any(os.fsencode(path.name) in start for other, start in starts.items() if other != path)
        plain = _RESUBMITTED.sub("", path.name, count=1) or path.name
        path.replace(folder / (path.name if used else plain))
    return folder


def _is_document(name: str) -> bool:
    return bool(_DOCUMENT.search(name)) and not name.lower().endswith(f"{MANIFEST}.txt")
