"""A stranger's files, zips and tars are written into a folder within limits, and never outside it.

Every name and every byte goes through a `LimitedFolder`, which enforces that. The `take_` functions read an archive or
a single file into one.
"""

import bz2
import contextlib
import errno
import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from arena.errors import InputError
from arena.files import remove_folder
from arena.programs.contents import NEVER_SOURCE, first_bytes
from arena.programs.documents import document_kind

_HEADER_BYTES = 512
_IGNORED_NAMES = NEVER_SOURCE | {"__MACOSX", "Thumbs.db", "desktop.ini"}
_DEEPEST = 64

_OWN_LIMIT = "which is the most that the arena copies. Keep large data outside the bot's folder"

_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_UNREAD_SUFFIXES = (".rar", ".7z", ".zst", ".tzst")
_TAR_BYTES_A_FILE = 4096
_UTF8_NAMES = 0x800


class SizeLimits(NamedTuple):
    megabytes: int
    files: int


OWN_LIMITS = SizeLimits(4096, 200_000)


class LimitedFolder:
    def __init__(self, root: Path, limits: SizeLimits | None = None) -> None:
        """Make the folder. Without `limits`, which are a league's, it has those that suit an author's own bot."""
        self._for_league = limits is not None
        max_megabytes, max_files = limits or OWN_LIMITS
        root.mkdir()
        self.root = root.resolve()
        self.max_bytes = max_megabytes << 20
        self.max_files = max_files
        self._bytes = 0
        self._files = 0
        self._folders: set[Path] = set()
        self._links: dict[Path, str] = {}
        self.environments: set[Path] = set()  # These are Python's virtual environments, which are left out.
        self.notes: list[str] = []  # These tell the bot's author how it was unpacked.

    def empty(self) -> None:
        """Remove all that has been written, which leaves the whole of the limits for what comes next."""
        remove_folder(self.root)
        self.root.mkdir()
        self._bytes = self._files = 0
        for record in (self._folders, self._links, self.environments, self.notes):
            record.clear()

    def leave_out_environments(self, names: Iterable[str]) -> None:
        """Find the virtual environments among the names. Call this first, with every name that is coming."""
        paths = [path for name in names if name.endswith(("pyvenv.cfg", ".py", ".toml")) and (path := self.place(name))]
        with_code = {path.parent for path in paths if path.name != "pyvenv.cfg"}
        self.environments |= {path.parent for path in paths} - with_code - {self.root}

    def require_room(self, files: int, size: int) -> None:
        if self._files + files > self.max_files or len(self._folders) > self.max_files:
            limit = "the league's max_files" if self._for_league else _OWN_LIMIT
            raise InputError(f"It holds more than {self.max_files:,} files, {limit}.")
        if self._bytes + size > self.max_bytes:
            limit = "the league's max_size" if self._for_league else _OWN_LIMIT
            raise InputError(f"It is over {self.max_bytes >> 20:,} MB unpacked, {limit}.")

    def add_folder(self, name: str) -> None:
        if path := self.place(name):
            self._make_folder(path)

    def add_file(self, name: str, content: IO[bytes], size: int, executable: bool) -> None:
        """Write a file. Read no more than `size`, whatever the content holds."""
        if path := self._admit(name, size):
            with path.open("wb") as file:
                while size and (chunk := content.read(min(size, 1 << 20))):
                    size -= file.write(chunk)
            path.chmod(0o755 if executable else 0o644)

    def add_link(self, name: str, target: str) -> None:
        """Note a link for `finish` to make. Links are made last, so that no file is ever written through one."""
        if path := self._admit(name, 0):
            self._links[path] = target

    def finish(self) -> None:
        for path, target in self._links.items():
            if path.exists() or not 0 < len(os.fsencode(target)) < 1024 or "\0" in target:
                raise InputError(f"Its link {str(path.relative_to(self.root))!r} is malformed.")
            path.symlink_to(target)
        require_links_inside(self.root)

    def place(self, name: str) -> Path | None:
        """Return where a name belongs, or None if it is left out."""
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name) or "\0" in name:
            raise InputError(f"Its path {name[:200]!r} leads out of its folder.")
        if (
            len(parts) > _DEEPEST
            or len(os.fsencode(name)) > 1024
            or any(len(os.fsencode(part)) > 255 for part in parts)
        ):
            raise InputError(f"Its path {name[:80]!r}... is too long.")
        if not parts or is_litter(name):
            return None
        path = self.root.joinpath(*parts)
        return None if self.environments and not self.environments.isdisjoint((path, *path.parents)) else path

    def _admit(self, name: str, size: int) -> Path | None:
        path = self.place(name)
        if path:
            self.require_room(1, size)
            self._files += 1
            self._bytes += size
            self._make_folder(path.parent)
            self._links.pop(path, None)  # Of two members with one name, the later counts.
            if path in self._folders:
                raise InputError(f"It has both a file and a folder called {name!r}.")
        return path

    def _make_folder(self, folder: Path) -> None:
        if folder != self.root and folder not in self._folders:
            self._make_folder(folder.parent)
            if folder.is_file() or folder in self._links:
                raise InputError(
                    f"Its path {str(folder.relative_to(self.root))!r} is both a folder and a file or link."
                )
            self._folders.add(folder)
            self.require_room(0, 0)
            folder.mkdir(exist_ok=True)


def is_litter(name: str) -> bool:
    return any(part in _IGNORED_NAMES or part.startswith("._") for part in re.split(r"[/\\]", name))


def require_links_inside(root: Path) -> None:
    """Refuse a link that climbs out of `root`, even to come back in, because the folder will be moved."""
    for parent, folders, files in os.walk(root):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path.is_symlink() and not _stays_inside(root, path):
                raise InputError(f"Its link {str(path.relative_to(root))!r} leads out of its folder.")


def is_archive(path: Path) -> bool:
    if not path.is_file() or document_kind(path.name):  # A .docx is a zip too.
        return False
    start, name = first_bytes(path, _HEADER_BYTES), path.name.lower()
    return _is_zip(name, start) or _is_tar(name, start) or name.endswith(_UNREAD_SUFFIXES)


def take_archive(source: Path, destination: LimitedFolder) -> None:
    destination.require_room(0, source.stat().st_size)
    start, name = first_bytes(source, _HEADER_BYTES), source.name.lower()
    if _is_zip(name, start):
        with _naming_damage(source):
            _take_zip(source, destination)
    elif _is_tar(name, start):
        take_tar(source, destination)
    else:
        raise InputError(f"{source.name} is a kind of archive that isn't read. Pack it as a zip or a tar.gz.")


def take_tar(source: Path, destination: LimitedFolder) -> None:
    with _naming_damage(source):
        with _open_tar(source, destination) as archive:
            destination.leave_out_environments(member.name for member in archive)
        with _open_tar(source, destination) as archive:
            for member in archive:
                _take_member(archive, member, destination)


def take_zip_members(
    archive: zipfile.ZipFile, members: list[tuple[str, zipfile.ZipInfo]], destination: LimitedFolder
) -> None:
    """Unpack each member under the name that it is paired with."""
    destination.leave_out_environments(name for name, _ in members)
    members = [(name, info) for name, info in members if destination.place(name)]
    if old := [name for name, info in members if _is_in_a_code_page(info)]:
        destination.notes.append(
            f"The zip has file names in an old Windows code page, so {old[0]!r} may be misread, and not be found. "
            "Rename such files with plain letters, or pack them as a tar.gz."
        )
    files = [(name, info) for name, info in members if not name.endswith(("/", "\\"))]
    destination.require_room(len(files), sum(info.file_size for _, info in files))
    for name, _ in members:
        if name.endswith(("/", "\\")):
            destination.add_folder(name)
    for name, info in files:
        mode = info.external_attr >> 16
        with _naming_damage(Path(archive.filename or name)), archive.open(info) as content:
            if stat.S_ISLNK(mode):
                destination.add_link(name, os.fsdecode(content.read(1024)))
            else:
                destination.add_file(name, content, info.file_size, bool(mode & 0o111))


def zip_name(info: zipfile.ZipInfo) -> str:
    """Return a member's name. Many tools write UTF-8 without saying so, and some add it beside a code page's name."""
    extra = b"" if info.flag_bits & _UTF8_NAMES else info.extra
    while extra:  # Python reads this field itself only from 3.12.
        end = 4 + int.from_bytes(extra[2:4], "little")
        if extra[:2] == b"up" and end > 9:
            checksum = zlib.crc32(info.orig_filename.encode("cp437", "replace")).to_bytes(4, "little")
            if extra[4:9] == b"\1" + checksum:
                return extra[9:end].decode(errors="replace")
        extra = extra[end:]
    try:
        return info.filename if info.flag_bits & _UTF8_NAMES else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def take_entry(path: Path, name: str, destination: LimitedFolder) -> None:
    if path.is_symlink():
        destination.add_link(name, os.readlink(path))
    elif path.is_file():
        with path.open("rb") as content:
            destination.add_file(name, content, path.stat().st_size, bool(path.stat().st_mode & 0o111))
    elif destination.place(name):
        raise InputError(f"Its {name!r} is a device or a pipe, not a file.")


def _stays_inside(root: Path, link: Path) -> bool:
    here = link.parent
    for part in link.readlink().parts:
        try:
            here = Path(os.path.realpath(here / part))
        except RecursionError:
            return False
        if not here.is_relative_to(root):
            return False
    return True


def _is_zip(name: str, start: bytes) -> bool:
    return name.endswith(".zip") or (start.startswith(b"PK\3\4") and not name.endswith(".jar"))


def _is_tar(name: str, start: bytes) -> bool:
    named = name.endswith((".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"))
    return named or start.startswith(tuple(_DECOMPRESSORS)) or start[257:262] == b"ustar"


@contextlib.contextmanager
def _naming_damage(source: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has errors of its own, and each Python adds decompressors.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # EINVAL is a seek to nowhere.
            raise
        cause = str(error)[:200].rstrip(".") or "it is cut short"
        raise InputError(f"{source.name} can't be read: {cause}. Pack it again as a plain zip or tar.gz.") from None


@contextlib.contextmanager
def _open_tar(source: Path, destination: LimitedFolder) -> Iterator[tarfile.TarFile]:
    start = first_bytes(source, _HEADER_BYTES)
    opener = next((opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), None)
    with opener(source) if opener else source.open("rb") as stream:
        metered = io.BufferedReader(_Metered(stream, destination))
        with tarfile.open(fileobj=metered, mode="r|") as archive:
            yield archive
        while metered.read(1 << 20):  # The checksum comes last.
            pass


def _take_member(archive: tarfile.TarFile, member: tarfile.TarInfo, destination: LimitedFolder) -> None:
    if member.isdir():
        destination.add_folder(member.name)
    elif member.issym():
        destination.add_link(member.name, member.linkname)
    elif member.islnk():
        original = destination.place(member.linkname)
        if original and original.is_file() and original != destination.place(member.name):
            take_entry(original, member.name, destination)
    elif member.isfile() and (content := archive.extractfile(member)):
        destination.add_file(member.name, content, member.size, bool(member.mode & 0o111))
    elif destination.place(member.name):
        raise InputError(f"Its {member.name!r} is a device or a pipe, not a file.")


def _take_zip(source: Path, destination: LimitedFolder) -> None:
    with zipfile.ZipFile(source) as archive:
        take_zip_members(archive, [(zip_name(info), info) for info in archive.infolist()], destination)


def _is_in_a_code_page(info: zipfile.ZipInfo) -> bool:
    """Return whether the name is in an old code page. Nothing says which, and Python takes it for the American one."""
    return not (info.flag_bits & _UTF8_NAMES or info.filename.isascii()) and zip_name(info) == info.orig_filename


class _Metered(io.RawIOBase):
    """This stream limits all that is read from a tar, whose headers and litter can be a decompression bomb too."""

    def __init__(self, stream: IO[bytes], destination: LimitedFolder) -> None:
        self._stream = stream
        self._destination = destination
        self._left = destination.max_bytes + (destination.max_files + 256) * _TAR_BYTES_A_FILE

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._left -= len(data)
        if self._left < 0:
            self._destination.require_room(0, self._destination.max_bytes + 1)
        buffer[: len(data)] = data
        return len(data)
