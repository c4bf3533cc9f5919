"""This file says which of a folder's files are a bot's sources, and works out the hash that they are known by."""

import contextlib
import hashlib
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

USUAL_OUTPUTS = {"target", "node_modules", "build", "dist", "out", "obj", ".gradle"}

_MARKS_OF_A_BUILD_FOLDER = ("CMakeCache.txt", "CACHEDIR.TAG", "maven-status")
_RESULTS = {"results.db", "results.db-wal", "results.db-shm", "logs", "reviews"}
_RESULTS |= {"leaderboard.md", "leaderboard.json", "leaderboard.csv", "league.toml", "versions", "uploads", "reports"}
_OBJECTS = {".o", ".obj", ".class", ".gch", ".tsbuildinfo"}
_LIBRARIES = {".a", ".so", ".dylib", ".dll", ".jar", ".node", ".wasm"}
_CODE = {".py", ".pyc", ".js", ".mjs", ".cjs", ".ts", ".sh", ".pl", ".pm", ".rb", ".lua", ".php", ".java"}
_EXECUTABLE_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\x00")  # These are for Linux, macOS and Windows.


NEVER_SOURCE = {".git", ".hg", ".svn", "__pycache__", ".DS_Store", ".venv", ".idea", ".vscode", ".arena-build"}
NEVER_SOURCE |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".arena-out"}
APPLICATION_ID = b"domi"  # SQLite keeps it in the header of every results.db.

DEEPEST = 100  # A walk goes at most this many folders deep.
_MAX_GITIGNORE = 256 * 1024
_MOST_WILDCARDS = 3  # Each one more multiplies the time that a pattern can take by the length of a path.

Filter = Callable[[str], bool]  # It says whether to leave a path out. A folder's path ends with a slash.


def build_outputs(folder: Path) -> Filter:
    """Return a filter for what the author's own builds have left. A stale one could play in place of the sources."""
    ignored = git_ignores(folder)

    def is_output_folder(name: str) -> bool:
        path = folder / name
        is_marked = any(os.path.exists(path / mark) for mark in _MARKS_OF_A_BUILD_FOLDER)
        among_sources = os.path.exists(path / "CMakeLists.txt")  # CMake may have been run where they are.
        return name.endswith("/") and (
            (is_marked and not among_sources) or (path.name in USUAL_OUTPUTS and ignored(name))
        )

    @cache
    def stems_of_sources() -> set[str]:
        paths = map(Path, walk(folder, is_output_folder))
        return {path.stem for path in paths if path.suffix not in _OBJECTS}

    def is_output(name: str) -> bool:
        path = folder / name
        if name.endswith("/"):
            return is_output_folder(name)
        # An object file with no source beside it was handed in ready-made.
        has_source = path.suffix in _OBJECTS and re.split(r"[.$]", path.name)[0] in stems_of_sources()
        return has_source or path.name == "CMakeCache.txt" or (ignored(name) and is_compiled(path))

    return is_output


def is_result(path: Path) -> bool:
    """Return whether the arena keeps this path with some results. They hold a seed, so no bot may have them."""
    return path.name in _RESULTS and _start(path.with_name("results.db"), 72)[68:] == APPLICATION_ID


def is_compiled(path: Path) -> bool:
    """Return whether it is an executable or an object file. A library isn't, since projects bring those ready-made."""
    return not _is_library(path) and (path.suffix in _OBJECTS or _start(path).startswith(_EXECUTABLE_STARTS))


def is_code(path: Path) -> bool:
    return path.suffix.lower() in _CODE or _is_library(path) or is_compiled(path) or _start(path).startswith(b"#!")


def starts_with(path: Path, *starts: bytes) -> bool:
    """Say whether the file starts with any of these few bytes, after any byte-order mark."""
    return first_bytes(path, 8).removeprefix(BOM_UTF8).startswith(starts)


def first_bytes(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def git_ignores(folder: Path) -> Filter:
    path = folder / ".gitignore"
    # git doesn't follow a link either.
    if not path.is_file() or path.is_symlink() or path.stat().st_size > _MAX_GITIGNORE:
        return lambda name: False

    import pathspec

    lines = path.read_text("utf-8-sig", "replace").splitlines()
    patterns = [line for line in lines if len(re.findall(r"\*+", line)) <= _MOST_WILDCARDS]
    try:
        return pathspec.GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error):  # git passes over a bad pattern, and too many sources only cost a rebuild.
        return lambda name: False


def list_files(folder: Path, left_out: Filter | None = None) -> list[str]:
    return sorted(name for name in walk(folder, left_out) if os.path.isfile(folder / name))


def walk(folder: Path, left_out: Filter | None = None, with_folders: bool = False) -> Iterator[str]:
    """Yield the paths below `folder`, relative to it. Real folders come only if asked for, and end with a slash."""
    left_out = left_out or (lambda name: False)
    for parent, folders, files in os.walk(folder):
        inside = Path(parent).relative_to(folder)
        if with_folders and inside.parts:
            yield f"{inside}/"
        folders[:] = [
            name
            for name in folders
            if name not in NEVER_SOURCE and len(inside.parts) < DEEPEST and not left_out(f"{inside / name}/")
        ]
        for name in (*files, *(name for name in folders if os.path.islink(Path(parent, name)))):
            if name not in NEVER_SOURCE and not left_out(str(inside / name)):
                yield str(inside / name)


def digest_folder(folder: Path) -> str:
    """Return the hash that a version is known by. docs/formats.md gives the method, which can never change."""
    return digest_files(folder, list_files(folder))


def digest_files(folder: Path, names: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in names:
        digest.update(os.fsencode(name) + b"\0" + digest_file(folder / name))
    return digest.hexdigest()


def digest_file(path: Path) -> bytes:
    """Return the file's hash, or b"" for anything but a readable file. Opening a pipe would wait for ever."""
    with contextlib.suppress(FileNotFoundError, PermissionError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return b""


def file_state(path: str) -> tuple[int, int, int]:
    """Return the file's size, mtime and ctime. Any edit changes them, even one that puts the date back."""
    try:
        status = os.lstat(path)
    except OSError:
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_library(path: Path) -> bool:
    return path.suffix in _LIBRARIES or ".so." in path.name


def _start(path: Path, size: int = 4) -> bytes:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    return first_bytes(path, size)
