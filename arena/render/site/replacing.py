"""Putting a new site in place of the old, while keeping every file that the arena didn't write.

The new site is drafted beside the old, given hard links to the other files, and swapped in. Where
folders can't be swapped, its files are moved in one by one, each whole and the front page last.
"""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from arena.errors import InputError
from arena.files import locked, require_room_for_folder, write_atomically
from arena.system import host

FILE_LIST = ".arena-files"  # What the arena wrote, one path a line.
_DRAFT = ".arena-draft"


def replace_site(site: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    """`files` holds the pieces of each file, by its path in the site."""
    require_room_for_folder(site)
    site = site.resolve()
    site.mkdir(parents=True, exist_ok=True)
    with locked(site, f"Another arena is publishing to {site}. Wait for it."):
        old = _read_file_list(site)
        _refuse_collisions(site, files, old)
        swappable = _can_swap(site)
        draft = site.with_name(f".{site.name}{_DRAFT}") if swappable else site / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)  # Left by a publisher that was killed.
        draft.mkdir()
        try:
            with locked(draft):  # After a swap, this is the lock on the site.
                _write(draft, {**files, FILE_LIST: [_file_list(files)]})
                _refuse_collisions(site, files, old)
                if not (swappable and _swap(site, draft, old)):
                    _move_in(site, draft, files, old)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _can_swap(site: Path) -> bool:
    """A swap would strand a shell that stands in the site."""
    return os.access(site.parent, os.W_OK) and not os.path.ismount(site) and not Path.cwd().is_relative_to(site)


def _read_file_list(site: Path) -> set[str]:
    """Its lines are only ever compared with paths found in the site, so none can reach outside."""
    file_list = site / FILE_LIST
    listed = set(file_list.read_text(errors="replace").splitlines()) if file_list.exists() else set()
    return {FILE_LIST} | {
        name for name, path in _walk(site) if name in listed and path.is_file() and not path.is_symlink()
    }


def _file_list(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in sorted(names)).encode()


def _refuse_collisions(site: Path, names: Collection[str], old: set[str]) -> None:
    folders = {site / folder for name in names for folder in Path(name).parents}
    taken = [path for path in folders if path.is_symlink() or path.is_file()]
    taken += [site / name for name in names if name not in old and os.path.lexists(site / name)]
    if taken:
        raise InputError(f"{min(taken)} is in the way, and the arena didn't write it. Move it, or publish elsewhere.")


def _write(draft: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    for name, pieces in files.items():
        (draft / name).parent.mkdir(exist_ok=True)
        with (draft / name).open("wb") as file:
            file.writelines(pieces)


def _swap(site: Path, draft: Path, old: set[str]) -> bool:
    try:
        _link_others(site, draft, old)
    except OSError:
        return False
    if not host.exchange(site, draft):
        return False
    _link_others(draft, site, old)  # Any that arrived meanwhile.
    return True


def _link_others(source: Path, target: Path, old: set[str]) -> None:
    _copy_access(source, target)
    for name, path in _walk(source):
        if name in old or os.path.lexists(target / name):
            continue
        if path.is_dir() and not path.is_symlink():
            (target / name).mkdir()
            _copy_access(path, target / name)
        else:
            os.link(path, target / name, follow_symlinks=False)


def _copy_access(source: Path, target: Path) -> None:
    """A web server may read the site by its owner or group."""
    status = source.stat()
    os.chown(target, status.st_uid, status.st_gid)
    shutil.copystat(source, target)


def _move_in(site: Path, draft: Path, names: Collection[str], old: set[str]) -> None:
    write_atomically(site / FILE_LIST, _file_list({*old, *names}))
    for name in sorted(names, key=lambda name: name == "index.html"):
        (site / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(site / name)
    for name in old - {*names, FILE_LIST}:
        with contextlib.suppress(FileNotFoundError):
            (site / name).unlink()
    (draft / FILE_LIST).replace(site / FILE_LIST)


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Each folder comes before what it holds, and links aren't followed."""
    with os.scandir(folder) as entries:
        for entry in list(entries):
            yield prefix + entry.name, Path(entry)
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry), f"{prefix}{entry.name}/")
