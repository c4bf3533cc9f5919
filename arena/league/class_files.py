"""`open_class` works out whose files are whose in a class's work.

It reads a platform's download, a list of git URLs, or a folder or zip with one file or folder for each entrant.
"""

import contextlib
import hashlib
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from arena.errors import InputError
from arena.league.class_downloads import works_of_download
from arena.league.class_work import Work
from arena.league.folder import CONFIG
from arena.league.git_lists import read_git_list
from arena.programs.archives import LimitedFolder, SizeLimits, is_litter, take_entry, take_zip_members, zip_name
from arena.programs.contents import file_state, first_bytes
from arena.programs.manifest import MANIFEST
from arena.programs.platforms import GRADESCOPE_LIST, is_document, strays, student_files
from arena.settings import Settings

_ARCHIVE = re.compile(r"\.(zip|tgz|tar|gz|bz2|xz|rar|7z)$", re.IGNORECASE)
_EXTENSION = re.compile(r"(\.tar)?\.(?=\d*[a-z])[a-z0-9]{1,4}$", re.IGNORECASE)
# Canvas numbers a file whose name the student has used before, and from the eighth time gives it a UUID.
_RESUBMITTED = re.compile(r"-([1-9]\d?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.[A-Za-z0-9]+)*$)")
_SEARCHED_BYTES = 1 << 20
_UTF8_NAMES = 0x800


@dataclass(frozen=True)
class ClassFiles:
    works: list[Work]
    ignored: list[str]  # These paths are nobody's work.
    source: Path
    archive: zipfile.ZipFile | None
    members: dict[str, zipfile.ZipInfo]

    def fingerprint(self, work: Work) -> str:
        """Return a hash that changes whenever the work's files do, without reading any. A repository has none."""
        if work.url:
            return ""
        if self.archive:
            states: list[object] = [(self.members[path].CRC, self.members[path].file_size) for path in work.files]
        else:
            states = [file_state(os.path.realpath(self.source / path)) for path in work.files]
        return hashlib.sha256(ascii([work.files, states]).encode()).hexdigest()

    def same_files(self, works: Sequence[Work]) -> bool:
        """Say whether the pieces of work hold the same files, whatever those are called."""
        return len(works) == 1 or len({(work.url, *sorted(map(self._checksum, work.files))) for work in works}) == 1

    def read(self, path: str, most: int) -> bytes:
        """Return the start of one of the download's own files."""
        try:
            with self.archive.open(self.members[path]) if self.archive else (self.source / path).open("rb") as file:
                return file.read(most)
        except Exception as error:  # Each decompressor has errors of its own.
            raise InputError(f"{path} in {self.source} can't be read, so download it again: {error}") from None

    def take_out(self, work: Work, folder: Path, settings: Settings) -> Path | str:
        """Return what to submit, copying into the new `folder` if need be. Raise InputError if the work is bad."""
        if work.url:
            return work.url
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
        programs = [path for path in folder.iterdir() if not is_document(path.name)]
        return programs[0] if len(programs) == 1 and _ARCHIVE.search(programs[0].name) else folder

    def _checksum(self, path: str) -> str:
        if self.archive:
            return f"{self.members[path].CRC} {self.members[path].file_size}"
        if not (self.source / path).is_file():
            return path
        with (self.source / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def open_class(source: Path) -> Iterator[ClassFiles]:
    with contextlib.ExitStack() as stack:
        files = ClassFiles([], [], source, None, {})
        if source.is_dir():
            files = _sorted_out(files, _paths_in(source))
        elif source.is_file() and source.suffix.lower() != ".zip" and first_bytes(source, 4) != b"PK\3\4":
            files = replace(files, works=read_git_list(source))
        else:
            archive = stack.enter_context(_open_zip(source))
            members = {zip_name(info).replace("\\", "/"): info for info in archive.infolist()}
            paths = [path for path in members if not path.endswith("/")]
            files = _sorted_out(replace(files, archive=archive, members=members), paths)
        if not files.works:
            raise InputError(f"{source} holds nobody's work. It needs one file, folder or line for each entrant.")
        yield files


def _sorted_out(files: ClassFiles, paths: Sequence[str]) -> ClassFiles:
    paths = [path for path in paths if not is_litter(path)]
    if owned := student_files(paths):
        works, others = works_of_download(owned, files.read, files.same_files), strays(owned, paths)
        ignored = sorted(path for path in {*paths} - {*owned, *others} if not path.endswith(GRADESCOPE_LIST))
        first = next(iter(owned.values()))
        for name in sorted({path.removeprefix(first.top).partition("/")[0] for path in others}):
            if name.startswith("."):
                ignored.append(name)
            else:
                doubt = f"It isn't named as {first.platform} names a student's work. Remove it, or import it apart."
                works.append(Work(name, doubt=doubt))
    else:
        works, ignored = _by_top_name(paths, None if files.archive else files.source)
    for work in works:
        work.misread |= _is_misread(work, files.members)
    return replace(files, works=works, ignored=ignored)


def _is_misread(work: Work, members: dict[str, zipfile.ZipInfo]) -> bool:
    """Say whether the work's name came from a path in an old code page. Nothing says which code page that is."""
    if re.search("[\udc80-\udcff]", work.name):  # Such a path was unpacked as it was.
        return True
    infos = [members[path] for path in work.files if path in members and work.name in path]
    guessed = any(not info.flag_bits & _UTF8_NAMES and zip_name(info) == info.orig_filename for info in infos)
    return guessed and not work.name.isascii()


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
        if top.startswith(".") or (is_file and is_document(top)):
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
