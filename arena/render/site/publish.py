"""Writing a whole site."""

from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.render.site.download import compressed_records
from arena.render.site.knockout import load_knockout
from arena.render.site.replacing import replace_site
from arena.render.site.replay_choice import choose_replays
from arena.render.site.results import Results
from arena.render.site.site import Site
from arena.render.site.templating import environment
from arena.storage.reviews import reviewed_matches
from arena.storage.schedule_file import RECORDS
from arena.storage.store import Store


async def publish(folder: Path, to: Path, most_replays: int, pool: Pool, chosen: Collection[int] = ()) -> int:
    """The `chosen` matches get replays too. Returns how many pairs of bots that met are left without one."""

    def write() -> int:
        with Store.open(folder) as store:
            if folder.resolve().is_relative_to(to.resolve()):
                raise InputError(
                    f"A site in {to} would give away the seed and the bots' logs in {folder}. "
                    "Give it a folder of its own, as in --to site."
                )
            results = Results.read(store)
            for match in chosen:
                if not results.has_match(match):
                    store.matches.record(match)  # Raises if there is no such match.
                    raise InputError(f"Match {match} stays secret until every seating of its deal has been played.")
            reviewed = sorted(reviewed_matches(folder))
            replays = choose_replays(results, load_knockout(results), reviewed, most_replays).union(chosen)
            site = Site(results, environment(), replays)
            files: dict[str, Iterable[bytes]] = {address: _rendered(site, address) for address in site.addresses()}
            files[RECORDS] = compressed_records(store, results.snapshot.outcomes.match.tolist(), pool)
            replace_site(to, files)
            return _pairs_without(results, replays)

    return await trio.to_thread.run_sync(write)


def _rendered(site: Site, address: str) -> Iterator[bytes]:
    """Each file is made only as it is read."""
    trio.from_thread.check_cancelled()
    content = site.render(address)
    assert content is not None
    yield content


def _pairs_without(results: Results, replays: set[int]) -> int:
    shown = {frozenset((a.bot, b.bot)) for match in results.finishes(list(replays)) for a, b in combinations(match, 2)}
    return len({frozenset((meeting.bot, meeting.against)) for meeting in results.board.head_to_head} - shown)
