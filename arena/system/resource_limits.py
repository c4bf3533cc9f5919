"""Limits that the kernel holds a process to."""

import contextlib
import resource


def set_limit(kind: int, most: int) -> None:
    """For this process and its children. A lower one that the user has set stays, and macOS has none on memory."""
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
