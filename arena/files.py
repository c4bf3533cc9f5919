"""Writing files so that a crash or a second arena can't spoil them."""

import contextlib
import fcntl
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from arena.errors import InputError


class Busy(InputError):
    """Another arena holds the lock."""


def require_room_for_folder(folder: Path) -> None:
    if not next(path for path in (folder, *folder.resolve().parents) if path.exists()).is_dir():
        raise InputError(f"{folder} can't be a folder, because a file is in the way. Choose another.")


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(8)}.tmp")  # Nobody can plant a link there.
    try:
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
