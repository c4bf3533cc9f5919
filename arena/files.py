"""These helpers write, lock and remove files so that neither a crash nor a second arena can spoil them.

Some of them can wait a long time, so the last two let async code do such work in a thread and cancel it.
"""

import contextlib
import fcntl
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from arena.errors import InputError

T = TypeVar("T")
_PREFIX = "arena-scratch-"


class Busy(InputError):
    """Another arena holds the lock."""


def require_room_for_folder(folder: Path) -> None:
    if not next(path for path in (folder, *folder.resolve().parents) if path.exists()).is_dir():
        raise InputError(f"{folder} can't be a folder, because a file is in the way. Choose another.")


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(8)}.tmp")  # Nobody can plant a link there.
    try:
        draft.touch()
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, draft)  # The file may hold a secret.
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextlib.contextmanager
def locked(path: Path, refusal: str = "") -> Iterator[None]:
    """Hold a file or folder against other arenas, or raise Busy with `refusal`. The lock dies with the process."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Busy(refusal) from None
        except OSError:
            pass  # Some network shares can't lock. SQLite still refuses to store a match twice.
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def locked_in_turn(path: Path) -> Iterator[None]:
    """Hold a file or folder as `locked` does, but wait for any other arena that has it."""
    with contextlib.ExitStack() as stack:
        while True:
            try:
                stack.enter_context(locked(path))
                break
            except Busy:
                check_cancelled()
                time.sleep(0.01)
        yield


class ScratchFolder:
    """A scratch folder is locked while its maker lives, so an unlocked one with the same prefix is litter."""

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


def remove_folder(folder: Path) -> None:
    """Remove the folder, even if a program took away our right to list or change parts of it, or made it very deep."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        # Unlike shutil.rmtree, these commands reach any depth. Neither follows a link inside the folder.
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            with contextlib.suppress(OSError):
                subprocess.run([*command, os.path.abspath(folder)], env={"PATH": os.defpath}, capture_output=True)


def disk_used(folder: Path) -> int:
    """Return the bytes of disk that the folder's contents take. Links aren't followed, and files may come and go."""
    blocks = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with contextlib.suppress(OSError):
                blocks += os.lstat(os.path.join(parent, name)).st_blocks
    return blocks * 512


def check_cancelled() -> None:
    """Raise trio's Cancelled if this thread works for a task that has been cancelled. Long waits call it."""
    if trio := sys.modules.get("trio"):  # Without trio, which is slow to import, there are no tasks.
        with contextlib.suppress(RuntimeError):  # This isn't one of trio's threads.
            trio.from_thread.check_cancelled()


@contextlib.asynccontextmanager
async def opened_in_thread(open_it: Callable[[], AbstractContextManager[T]]) -> AsyncIterator[T]:
    """Enter and leave a context in a thread, because it can block. A store may wait for another arena's lock."""
    import trio  # It is slow to import, and commands that only read never need it.

    stack = contextlib.ExitStack()
    try:
        yield await trio.to_thread.run_sync(lambda: stack.enter_context(open_it()))
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(stack.close)
