"""Writing a stranger's files into a folder, within limits, and never outside it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from arena.errors import InputError
from arena.programs.source_files import NEVER_SOURCE
from arena.programs.stamp import STAMP

_IGNORED_NAMES = NEVER_SOURCE - {STAMP} | {"__MACOSX", "Thumbs.db", "desktop.ini"}
_DEEPEST = 64


class LimitedFolder:
    def __init__(self, root: Path, max_megabytes: int, max_files: int) -> None:
        root.mkdir()
        self.root = root.resolve()
        self.max_bytes = max_megabytes << 20
        self.max_files = max_files
        self._bytes = 0
        self._files = 0
        self._folders: set[Path] = set()
        self._links: dict[Path, str] = {}
        self.environments: set[Path] = set()  # Python's virtual ones, which are left out.
        self.notes: list[str] = []  # What its author should know of how it was unpacked.

    def leave_out_environments(self, names: Iterable[str]) -> None:
        """Call it first, with every name that is coming."""
        paths = [path for name in names if name.endswith(("pyvenv.cfg", ".py", ".toml")) and (path := self.place(name))]
        with_code = {path.parent for path in paths if path.name != "pyvenv.cfg"}
        self.environments |= {path.parent for path in paths} - with_code - {self.root}

    def require_room(self, files: int, size: int) -> None:
        if self._files + files > self.max_files or len(self._folders) > self.max_files:
            raise InputError(f"It holds more than {self.max_files:,} files, the league's max_files.")
        if self._bytes + size > self.max_bytes:
            raise InputError(f"It is over {self.max_bytes >> 20:,} MB unpacked, the league's max_size.")

    def add_folder(self, name: str) -> None:
        if path := self.place(name):
            self._make_folder(path)

    def add_file(self, name: str, content: IO[bytes], size: int, executable: bool) -> None:
        """Reads no more than `size`, whatever the content holds."""
        if path := self._admit(name, size):
            with path.open("wb") as file:
                while size and (chunk := content.read(min(size, 1 << 20))):
                    size -= file.write(chunk)
            path.chmod(0o755 if executable else 0o644)

    def add_link(self, name: str, target: str) -> None:
        """Links are made last, so that no file is ever written through one."""
        if path := self._admit(name, 0):
            self._links[path] = target

    def finish(self) -> None:
        for path, target in self._links.items():
            if path.exists() or not 0 < len(os.fsencode(target)) < 1024 or "\0" in target:
                raise InputError(f"Its link {str(path.relative_to(self.root))!r} is malformed.")
            path.symlink_to(target)
        require_links_inside(self.root)

    def place(self, name: str) -> Path | None:
        """Where a name belongs, or None for litter."""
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
    """A link may not climb out even to come back in, because the folder will be moved."""
    for parent, folders, files in os.walk(root):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path.is_symlink() and not _stays_inside(root, path):
                raise InputError(f"Its link {str(path.relative_to(root))!r} leads out of its folder.")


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
