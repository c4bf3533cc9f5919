"""Publishing writes a whole site, and keeps every file in the site's folder that the arena didn't write.

The new site is drafted inside the old. Its files are then moved into place one by one, each whole, and the
front page last.
"""

import contextlib
import os
import shutil
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import combinations
from pathlib import Path

import trio

from arena.errors import InputError
from arena.files import ScratchFolder, locked, require_room_for_folder, write_atomically
from arena.play.pool import Pool
from arena.results.numbered import PUBLISHED
from arena.results.reviews import reviewed_matches
from arena.results.schedule import EARLIER_ROUNDS, RECORDS
from arena.results.store import Store
from arena.web.site.anonymous import copy_anonymously
from arena.web.site.downloads import compressed_records
from arena.web.site.knockout import load_bracket
from arena.web.site.public_results import PublicResults
from arena.web.site.replays import choose_replays
from arena.web.site.templating import environment
from arena.web.site.whole_site import ResultsFollower, WholeResults, WholeSite

FILE_LIST = ".arena-files"  # This file lists what the arena wrote, one path a line.
_DRAFT = ".arena-draft"
USUAL_REPLAYS = (500, 5000)


async def publish(
    folder: Path, to: Path, most_replays: int | None, pool: Pool, chosen: Collection[int] = (), anonymous: bool = False
) -> int:
    """Write the site, and return how many pairs of bots that met have no replay. `chosen` matches get one too.

    Without `most_replays` there are enough for every pair, within the bounds of USUAL_REPLAYS.
    """

    turns = trio.CapacityLimiter(pool.size + 1)  # One piece is read while the others are compressed.

    def write() -> int:
        with contextlib.ExitStack() as stack:
            if anonymous:
                copy_anonymously(folder, copy := stack.enter_context(ScratchFolder()))
            store = stack.enter_context(Store.open(copy if anonymous else folder))
            if folder.resolve().is_relative_to(to.resolve()):
                raise InputError(
                    f"A site in {to} would give away the seed and the bots' logs in {folder}. "
                    "Give it a folder of its own, as in --to site."
                )
            results = ResultsFollower(store, stack).latest()
            for match in chosen:
                if not results.own.has_match(match):
                    store.matches.record(match)  # This raises if there is no such match.
                    raise InputError(f"Match {match} stays secret until every seating of its deal has been played.")
            replays = _share_replays(results, most_replays)
            replays[0].update(chosen)
            whole = WholeSite(results, environment(), replays)
            files: dict[str, Iterable[bytes]] = {address: _rendered(whole, address) for address in whole.addresses()}
            for site in whole.public_sites():
                own = site.results
                files[site.prefix + RECORDS] = _from_thread(
                    compressed_records(own.store, own.exporter, own.snapshot.outcomes.match, pool, turns)
                )
                if site.schedule.earlier_rounds:
                    files[site.prefix + EARLIER_ROUNDS] = site.schedule.earlier_pieces()
            for revealed in (one for one in results.competitions if one.revealed):
                with contextlib.suppress(OSError):  # A folder that can't be written has no more markings to play.
                    (folder / revealed.listed.folder / PUBLISHED).touch()
            replace_site(to, files)
            return sum(_pairs_without(site.results, site.replays or set()) for site in whole.public_sites())

    return await trio.to_thread.run_sync(write)


def replace_site(site: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    """Replace the arena's files in `site`. `files` holds the pieces of each file, by its path in the site."""
    require_room_for_folder(site)
    site = site.resolve()
    site.mkdir(parents=True, exist_ok=True)
    with locked(site, f"Another arena is publishing to {site}. Wait for it."):
        old = _read_file_list(site)
        _refuse_collisions(site, files, old)
        draft = site / _DRAFT
        shutil.rmtree(draft, ignore_errors=True)  # A publisher that was killed leaves its draft.
        draft.mkdir()
        try:
            _write(draft, {**files, FILE_LIST: [_file_list(files)]})
            _refuse_collisions(site, files, old)
            _move_in(site, draft, files, old)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _share_replays(results: WholeResults, most: int | None) -> dict[int, set[int]]:
    """Share the replays equally among the ladder and the public competitions. What one can't use goes to the rest."""
    public = {0: results.own} | {
        number: part for number, part in results.parts.items() if results.competitions[number - 1].revealed
    }
    replays: dict[int, set[int]] = {}
    needs = {
        number: len(part.board.head_to_head) // 2 + len(part.board.bracket or ()) for number, part in public.items()
    }
    has_enough = most is None and sum(needs.values()) <= USUAL_REPLAYS[1]
    if most is None:
        most = min(max(sum(needs.values()), USUAL_REPLAYS[0]), USUAL_REPLAYS[1])
    for number, part in sorted(public.items(), key=lambda item: len(item[1].snapshot.outcomes.match)):
        share = (most - sum(map(len, replays.values()))) // (len(public) - len(replays))
        if has_enough:
            share = max(share, needs[number])
        replays[number] = choose_replays(part, load_bracket(part), sorted(reviewed_matches(part.store.folder)), share)
    return replays


def _from_thread(pieces: AsyncIterator[bytes]) -> Iterator[bytes]:
    async def next_piece() -> bytes | None:
        return await anext(pieces, None)

    return iter(partial(trio.from_thread.run, next_piece), None)


def _rendered(site: WholeSite, address: str) -> Iterator[bytes]:
    """Yield the file, so that it is made only as it is read."""
    trio.from_thread.check_cancelled()
    content = site.render(address)
    assert content is not None
    yield content


def _pairs_without(results: PublicResults, replays: set[int]) -> int:
    shown = {frozenset((a.bot, b.bot)) for match in results.finishes(list(replays)) for a, b in combinations(match, 2)}
    return len({frozenset((meeting.bot, meeting.against)) for meeting in results.board.head_to_head} - shown)


def _read_file_list(site: Path) -> set[str]:
    """Return the files that the arena wrote. Only paths found in the site count, so no line can reach outside."""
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
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        with (draft / name).open("wb") as file:
            file.writelines(pieces)


def _move_in(site: Path, draft: Path, names: Collection[str], old: set[str]) -> None:
    write_atomically(site / FILE_LIST, _file_list({*old, *names}))
    for name in sorted(names, key=lambda name: name == "index.html"):
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(site / name)
    for name in old - {*names, FILE_LIST}:
        with contextlib.suppress(FileNotFoundError):
            (site / name).unlink()
    (draft / FILE_LIST).replace(site / FILE_LIST)


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Yield every name and path, with each folder before what it holds. Links aren't followed."""
    with os.scandir(folder) as entries:
        for entry in list(entries):
            yield prefix + entry.name, Path(entry)
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(Path(entry), f"{prefix}{entry.name}/")
