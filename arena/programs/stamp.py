"""The note that a build leaves in an author's folder."""

import json
import os
from pathlib import Path

import msgspec

STAMP = ".arena-build"
_MAX_BYTES = 32 << 20


class Stamp(msgspec.Struct):
    sources: str = ""  # Their digest, if the build succeeded.
    place: str = ""  # The folder's path, as the build saw it.
    each_source: dict[str, str] = {}  # The digest of each.
    rewritten: list[str] = []  # Sources that changed while it ran.
    made: dict[str, int] = {}  # The files that it made and git doesn't ignore, with their times.
    needed: list[str] = []  # It must run again if one of these is gone.
    output_folders: list[str] = []  # Those such as target/ that builds made,
    outputs: dict[str, str] = {}  # and the digest of every other file that they made.


def read_stamp(folder: Path) -> Stamp:
    """An empty one if there is none, or it isn't the arena's."""
    path = folder / STAMP
    try:
        usable = os.path.isfile(path) and path.stat().st_size <= _MAX_BYTES
        # Unlike msgspec, json keeps a file name that isn't UTF-8.
        return msgspec.convert(json.loads(path.read_bytes()), Stamp) if usable else Stamp()
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError):
        return Stamp()
