"""Files, folders, zips and tars, fed to an LimitedFolder."""

import bz2
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from arena.errors import InputError
from arena.programs.limited_folder import LimitedFolder
from arena.programs.manifest import MANIFEST, read_manifest
from arena.programs.source_files import build_outputs, walk

_DECOMPRESSORS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError)
_UNREADABLE = (NotImplementedError, RuntimeError, ValueError, OverflowError)  # Encryption, rare methods, bad names.
_TAR_BYTES_A_FILE = 4096
_UTF8_NAMES = 0x800


def take_path(source: Path, destination: LimitedFolder) -> None:
    if source.is_dir():
        for name in walk(source, build_outputs(read_manifest(source)) if (source / MANIFEST).is_file() else None):
            _take_entry(source / name, name, destination)
    elif not source.is_file():
        raise InputError("It is neither a file nor a folder.")
    else:
        try:
            _take_file(source, destination)
        except (*_DAMAGE, *_UNREADABLE) as error:
            raise InputError(f"The archive can't be read: {error}. Pack it again as a plain zip or tar.gz.") from None


def take_tar(stream: IO[bytes], destination: LimitedFolder) -> None:
    metered = io.BufferedReader(_Metered(stream, destination))
    with tarfile.open(fileobj=metered, mode="r|") as archive:
        for member in archive:
            if member.isdir():
                destination.add_folder(member.name)
            elif member.issym():
                destination.add_link(member.name, member.linkname)
            elif member.islnk():
                if (original := destination.place(member.linkname)) and original.is_file():
                    _take_entry(original, member.name, destination)
            elif member.isfile() and (content := archive.extractfile(member)):
                destination.add_file(member.name, content, member.size, bool(member.mode & 0o111))
            else:
                raise InputError(f"Its {member.name!r} is a device or a pipe, not a file.")


def _take_file(source: Path, destination: LimitedFolder) -> None:
    destination.require_room(0, source.stat().st_size)
    with source.open("rb") as file:
        start = file.read(512)
    name = source.name.lower()
    opener = next((opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), None)
    if name.endswith(".zip") or (start.startswith(b"PK\3\4") and not name.endswith(".jar")):
        _take_zip(source, destination)
    elif opener or start[257:262] == b"ustar" or name.endswith((".tar", ".tar.gz", ".tgz")):
        with opener(source) if opener else source.open("rb") as stream:
            take_tar(stream, destination)
    elif name.endswith((".rar", ".7z")):
        raise InputError("That kind of archive isn't read. Pack it as a zip or a tar.gz.")
    else:
        _take_entry(source.resolve(), source.name, destination)


def _take_zip(source: Path, destination: LimitedFolder) -> None:
    with zipfile.ZipFile(source) as archive:
        members = [(name, info) for info in archive.infolist() if destination.place(name := _zip_name(info))]
        files = [(name, info) for name, info in members if not name.endswith(("/", "\\"))]
        destination.require_room(len(files), sum(info.file_size for _, info in files))
        for name, _ in members:
            if name.endswith(("/", "\\")):
                destination.add_folder(name)
        for name, info in files:
            mode = info.external_attr >> 16
            with archive.open(info) as content:
                if stat.S_ISLNK(mode):
                    destination.add_link(name, os.fsdecode(content.read(1024)))
                else:
                    destination.add_file(name, content, info.file_size, bool(mode & 0o111))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """Many tools write UTF-8 without saying so."""
    try:
        return info.filename if info.flag_bits & _UTF8_NAMES else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _take_entry(path: Path, name: str, destination: LimitedFolder) -> None:
    if path.is_symlink():
        destination.add_link(name, os.readlink(path))
    elif path.is_file():
        with path.open("rb") as content:
            destination.add_file(name, content, path.stat().st_size, bool(path.stat().st_mode & 0o111))
    else:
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
