"""An author's bot behaves in its copy as it would in its own folder.

The copy lies at the folder's own path below built/. Everything around it that wasn't copied is linked to, so
`../weights` is still there. Whatever the bot writes in the copy is brought back once nothing is playing it.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from arena.programs.contents import build_outputs, digest_file, file_state, walk
from arena.programs.versions import BUILT, SOURCE, Version
from arena.progress import Notice, OnProgress

_KEPT_BESIDE = "from-bot"


def link_surroundings(version: Version) -> None:
    if not version.home:
        return
    root, source = version.folder / BUILT, version.folder / SOURCE
    copies = [
        version.built,
        *(version.built_path(name) for name in walk(source, with_folders=True) if name.endswith("/")),
    ]
    # A link to the author's own outputs would let the build write there, and the bot play from files that can change.
    is_output = build_outputs(version.home) if version.manifest.build else None

    for copy in {step for folder in copies for step in (folder, *folder.parents) if step.is_relative_to(root)}:
        real = "/" / copy.relative_to(root)
        with contextlib.suppress(OSError):  # It may be a folder that the user can enter but not list.
            for name in set(os.listdir(real)).difference(os.listdir(copy), ["__pycache__", ".arena-out"]):
                inside = os.path.relpath(real / name, version.home) + ("/" if (real / name).is_dir() else "")
                if not (is_output and real.is_relative_to(version.home) and is_output(inside)):
                    with contextlib.suppress(FileExistsError):  # Another worker has just made it.
                        (copy / name).symlink_to(real / name)


def bring_back(folder: Path, home: Path, names: Iterable[str], copied_ns: int, progress: OnProgress) -> None:
    """Move files that a bot wrote in the version's built/ to where they would have been written.

    One is put beside its original if the bot never saw what that holds, so that neither is lost. The original may have
    changed since `copied_ns`, or lie among the author's own build outputs, which are neither copied nor linked to.
    """
    is_output = build_outputs(home)
    for name in names:
        written, real = folder / BUILT / name, Path(os.path.realpath(f"/{name}"))
        folders = real.relative_to(home).parents[:-1] if real.is_relative_to(home) else ()
        was_unseen = file_state(str(real))[2] > copied_ns or any(is_output(f"{inner}/") for inner in folders)
        if was_unseen and real.exists() and digest_file(real) != digest_file(written):
            names_beside = (real.with_name(f"{real.name}.{_KEPT_BESIDE}-{number}") for number in count(1))
            beside = next(path for path in names_beside if not os.path.lexists(path))
            progress(Notice(f"What a bot wrote to {real} is saved as {beside.name}, to keep that file as it is."))
            real = beside
        real.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(written, real)
