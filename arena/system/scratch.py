"""Scratch folders that a later command clears, if the one that made them is killed."""

import contextlib
import fcntl
import os
import tempfile
from pathlib import Path

from arena.system.cleanup import remove_folder

_PREFIX = "arena-scratch-"


class ScratchFolder:
    """It is locked while its maker lives, so one with the same prefix that isn't locked is litter."""

    def __init__(self, parent: Path | None = None, prefix: str = _PREFIX) -> None:
        clear_abandoned(parent or Path(tempfile.gettempdir()), prefix)
        while True:  # Another arena may clear it before it is locked.
            self.path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
            with contextlib.suppress(FileNotFoundError):
                self._lock = os.open(self.path, os.O_RDONLY)
                with contextlib.suppress(OSError):  # Where nothing can be locked, nothing is cleared.
                    fcntl.flock(self._lock, fcntl.LOCK_EX)
                if self.path.exists():
                    return
                os.close(self._lock)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *error: object) -> None:
        self.remove()

    def remove(self) -> None:
        if self._lock >= 0:
            remove_folder(self.path)
            os.close(self._lock)
            self._lock = -1


def clear_abandoned(parent: Path, prefix: str = _PREFIX) -> None:
    for path in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                if os.fstat(descriptor).st_uid == os.getuid():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_folder(path)
            finally:
                os.close(descriptor)
