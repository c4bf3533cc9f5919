"""The process that `unpack_source` starts. It writes the result, or the error, pickled."""

import os
import pickle
import re
import resource
import sys
from dataclasses import replace
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.programs.archives import take_path
from arena.programs.class_download import is_class_download
from arena.programs.git import take_git
from arena.programs.house import house_bot, house_names
from arena.programs.imports import require_no_hidden_module
from arena.programs.left_out import not_sources, remove_all_but_sources, require_program_kept
from arena.programs.limited_folder import LimitedFolder, require_links_inside
from arena.programs.manifest import is_manifest, name_from_file
from arena.programs.packages import requirements_of
from arena.programs.project import find_root, read_project
from arena.programs.recipes import SUFFIXES, is_project
from arena.programs.repair import repair, store_manifest
from arena.programs.source_files import digest_files, list_files
from arena.programs.sources import Unpacked, is_git_url
from arena.system import host
from arena.system.resource_limits import set_limit

_MEMORY_MB = 512
_MAIN_STEMS = ("bot", "main")


def unpack(source: str, folder: Path, scratch: Path, max_megabytes: int, max_files: int) -> Unpacked:
    destination = LimitedFolder(scratch / "unpacked", max_megabytes, max_files)
    root = destination.root
    try:
        commit, label = _take(source, destination, scratch)
        destination.finish()
        if is_class_download(list_files(root)):
            raise InputError("It holds a whole class's work. Take that with: arena league import DIR SOURCE")
        root = find_root(root)
        require_links_inside(root)
        repair(root)
        bot = read_project(root, name_from_file(label if root == destination.root else root.name))
        remove_all_but_sources(bot)
        bot = read_project(root, bot.name)  # A recipe must follow from the sources alone.
        require_program_kept(bot, destination)
        require_no_hidden_module(bot)
        store_manifest(bot)
        bot = replace(bot, requirements=requirements_of(bot))
    except InputError as error:
        message = " ".join([*destination.notes, str(error)])
        for place in (root, destination.root):  # Its author never saw these.
            message = message.replace(f"{place}/", "").replace(str(place), "it")
        raise InputError(message) from None
    if bot.recipe:
        script = Path(bot.run[-1])
        named = (
            not (bot.build or is_project(root)) and (root / script).is_file() and script.stem.lower() not in _MAIN_STEMS
        )
        bot = replace(bot, name=name_from_file(script.stem if named else label))
    root.rename(folder)
    sha256 = digest_files(folder, list_files(folder))
    return Unpacked(replace(bot, folder=str(folder), notes=tuple(destination.notes)), sha256, commit)


def _take(source: str, destination: LimitedFolder, scratch: Path) -> tuple[str | None, str]:
    """Returns the commit, if any, and the name that the source suggests."""
    commit = None
    if is_git_url(source):
        commit = take_git(source, destination, scratch / "git")
        label = re.split(r"[/:]", source.partition("#")[0].rstrip("/"))[-1]
    else:
        path = _local_path(source)
        take_path(path, destination, not_sources(path) if path.is_dir() else None)
        label = path.resolve().name
    suffixes = "|".join(map(re.escape, (".git", ".zip", ".tgz", *SUFFIXES)))
    return commit, re.sub(rf"(?i)({suffixes}|\.tar(\.\w+)?)$", "", label)


def _local_path(source: str) -> Path:
    if os.path.exists(source):
        return Path(source).parent if is_manifest(Path(source)) else Path(source)
    if source.startswith("house:") or source in house_names():
        return Path(house_bot(source.removeprefix("house:")).folder)
    raise InputError(f"There is no file or folder called {source!r}, and it isn't a git URL.")


def main(source: str, folder: Path, scratch: Path, max_megabytes: int, max_files: int) -> None:
    host.die_with_parent()
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_AS, (_MEMORY_MB << 20) + max_files * 4096)
    set_limit(resource.RLIMIT_CPU, 20 + max_megabytes // 5 + max_files // 1000)
    result: Unpacked | Exception
    try:
        result = unpack(source, folder, scratch, max_megabytes, max_files)
    except MemoryError:
        result = InputError(
            f"{Path(source).name} takes over {_MEMORY_MB} MiB of memory to unpack. Pack it as a plain zip."
        )
    except PermissionError as error:
        result = error if str(scratch) in str(error.filename) else InputError(f"Can't read {error.filename}.")
    except (ArenaError, OSError) as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]), int(sys.argv[5]))
