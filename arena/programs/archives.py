"""Files, folders, zips and tars, fed to a LimitedFolder."""

import bz2
import contextlib
import errno
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from arena.errors import InputError
from arena.programs.limited_folder import LimitedFolder
from arena.programs.source_files import Filter, walk

_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_UNREAD_SUFFIXES = (".rar", ".7z", ".zst", ".tzst")
_TAR_BYTES_A_FILE = 4096
_UTF8_NAMES = 0x800


def is_archive(path: Path) -> bool:
    start, name = _start(path), path.name.lower()
    return _is_zip(name, start) or _is_tar(name, start) or name.endswith(_UNREAD_SUFFIXES)


def take_path(source: Path, destination: LimitedFolder, left_out: Filter | None = None) -> None:
    """`left_out` is for a folder."""
    if source.is_dir():
        names = list(walk(source, left_out, with_folders=True))
        destination.leave_out_environments(names)
        for name in names:
            if name.endswith("/"):
                destination.add_folder(name)
            else:
                take_entry(source / name, name, destination)
    elif not source.is_file():
        raise InputError("It is neither a file nor a folder.")
    else:
        destination.require_room(0, source.stat().st_size)
        start, name = _start(source), source.name.lower()
        if _is_zip(name, start):
            with _naming_damage(source):
                _take_zip(source, destination)
        elif _is_tar(name, start):
            take_tar(source, destination)
        elif name.endswith(_UNREAD_SUFFIXES):
            raise InputError(f"{source.name} is a kind of archive that isn't read. Pack it as a zip or a tar.gz.")
        else:
            take_entry(source.resolve(), source.name, destination)


def take_tar(source: Path, destination: LimitedFolder) -> None:
    with _naming_damage(source):
        with _open_tar(source, destination) as archive:
            destination.leave_out_environments(member.name for member in archive)
        with _open_tar(source, destination) as archive:
            for member in archive:
                _take_member(archive, member, destination)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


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
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # The second is a seek to nowhere.
            raise
        cause = str(error)[:200].rstrip(".") or "it is cut short"
        raise InputError(f"{source.name} can't be read: {cause}. Pack it again as a plain zip or tar.gz.") from None


@contextlib.contextmanager
def _open_tar(source: Path, destination: LimitedFolder) -> Iterator[tarfile.TarFile]:
    start = _start(source)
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


def take_zip_members(
    archive: zipfile.ZipFile, members: list[tuple[str, zipfile.ZipInfo]], destination: LimitedFolder
) -> None:
    """Each under the name that it is paired with."""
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
    """Many tools write UTF-8 without saying so."""
    try:
        return info.filename if info.flag_bits & _UTF8_NAMES else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _is_in_a_code_page(info: zipfile.ZipInfo) -> bool:
    """Nothing says which, and Python takes it for the American one."""
    return not (info.flag_bits & _UTF8_NAMES or info.filename.isascii()) and zip_name(info) == info.orig_filename


def take_entry(path: Path, name: str, destination: LimitedFolder) -> None:
    if path.is_symlink():
        destination.add_link(name, os.readlink(path))
    elif path.is_file():
        with path.open("rb") as content:
            destination.add_file(name, content, path.stat().st_size, bool(path.stat().st_mode & 0o111))
    elif destination.place(name):
        raise InputError(f"Its {name!r} is a device or a pipe, not a file.")


class _Metered(io.RawIOBase):
    """A tar's headers and litter can be a decompression bomb as well as its files can."""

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
