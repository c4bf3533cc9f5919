"""Earlier formats hashed and checked a bot's files in other ways. Stored results still hold those hashes."""

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from arena.programs.contents import (
    USUAL_OUTPUTS,
    digest_file,
    digest_files,
    file_state,
    git_ignores,
    is_code,
    list_files,
)


def version_hash(source: Path) -> str:
    """Hash a league's version as format 1 did. It kept a folder with a results.db, but left that out of the hash."""
    return digest_files(source, list_files(source, lambda name: os.path.exists(source / name / "results.db")))


def changed_code(source: Path, built: Path) -> list[str]:
    """List the source's code that differs in `built`. Format 1 kept no record of builds, so no more can be checked."""
    rewritten = _stamp(built).get("rewritten", [])
    code = [name for name in list_files(source) if name not in rewritten and is_code(source / name)]
    return [name for name in code if digest_file(source / name) != digest_file(built / name)]


def hash_in_place(folder: Path, named_files: Sequence[str] | None, has_build: bool) -> str:
    """Hash a tournament's bot where it lies, as formats 1 and 2 did, which played it there."""
    if named_files is not None:
        return digest_files(folder, named_files)
    stamp, ignored = _stamp(folder), git_ignores(folder)

    def is_left_out(name: str) -> bool:
        is_usual_output = name.endswith("/") and Path(name).name in USUAL_OUTPUTS
        is_ignored_output = ignored(name) and (is_usual_output or name.rstrip("/") in stamp.get("needed", []))
        is_output = has_build and (
            is_ignored_output or stamp.get("made", {}).get(name) == file_state(str(folder / name))[1]
        )
        return is_output or name.endswith((".log", "nohup.out")) or os.path.exists(folder / name / "results.db")

    return digest_files(folder, list_files(folder, is_left_out))


def _stamp(folder: Path) -> dict[str, Any]:
    """Read the note that a build left in the folder, or return an empty one."""
    path = folder / ".arena-build"
    with contextlib.suppress(OSError, ValueError, RecursionError):
        if os.path.isfile(path) and path.stat().st_size < 32 << 20:
            return msgspec.convert(json.loads(path.read_bytes()), dict[str, Any])
    return {}
