"""The files of a site."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import trio
from numpy.typing import NDArray

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.pairing.round import counted_rounds
from arena.protocol.faults import Fault
from arena.render.match_view import view_match
from arena.render.site.charts import heat_rows
from arena.render.site.download import compressed_records
from arena.render.site.highlights import choose_replays
from arena.render.site.profiles import Profile, load_profiles
from arena.render.site.replacing import replace_site
from arena.render.site.templating import assets, environment
from arena.render.text.leaderboard import as_csv, as_json
from arena.storage.export import Exporter
from arena.storage.schedule_file import RECORDS, SCHEDULE, schedule_json
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store

_FAULTS_LISTED = 10
_FEATURED = 4


class Finish(NamedTuple):
    """How one side came out of a match."""

    bot: str
    score: int
    rank: int
    forfeited: bool


async def publish(folder: Path, site: Path, most_replays: int, pool: Pool) -> None:
    def write() -> None:
        with Store.open(folder) as store:
            if folder.resolve().is_relative_to(site.resolve()):
                raise InputError(
                    f"A site in {site} would give away the seed and the bots' logs in {folder}. "
                    "Give it a folder of its own, as in --to site."
                )
            replace_site(site, _Site(store, most_replays).files(pool))

    await trio.to_thread.run_sync(write)


class _Site:
    def __init__(self, store: Store, most_replays: int) -> None:
        self._store = store
        self._snapshot = snapshot = Snapshot.take(store).whole_deals()
        self._exporter = Exporter.of(store, public=True)
        self._board = snapshot.leaderboard()
        self._profiles = profiles = load_profiles(snapshot, self._board)
        self._counted = snapshot.counted()
        self._replays = choose_replays([p.highlights for p in profiles], self._counted.match.tolist(), most_replays)
        self._templates = environment(
            snapshot=snapshot,
            board=self._board,
            profiles={profile.standing.bot: profile for profile in profiles},
            replays=set(self._replays),
            finishes=self._finishes,
        )

    def files(self, pool: Pool) -> dict[str, Iterable[bytes]]:
        """Each file is made only as it is read."""
        files: dict[str, Iterable[bytes]] = {
            "index.html": self._front_page(),
            "replays/index.html": self._render("replays.html", matches=self._replays),
            "leaderboard.json": [as_json(self._board).encode()],
            "leaderboard.csv": [as_csv(self._board).encode()],
            SCHEDULE: [schedule_json(self._snapshot)],
            RECORDS: compressed_records(self._store, self._snapshot.outcomes.match.tolist(), pool),
        }
        for profile in self._profiles:
            files[f"bots/{profile.stem}.html"] = self._render("bot.html", bot=profile, faults=self._faults(profile))
            files[f"badges/{profile.stem}.svg"] = self._render("badge.svg", standing=profile.standing)
        files |= {f"replays/{match}.html": self._replay_page(match) for match in self._replays}
        return files | {f"assets/{name}": [content] for name, content in assets().items()}

    def _front_page(self) -> Iterator[bytes]:
        closest = dict.fromkeys(match for profile in self._profiles for match in profile.highlights.closest[:1])
        return self._render(
            "front.html",
            heat=heat_rows(self._board),
            featured=sorted(closest.keys() & set(self._replays), key=list(closest).index)[:_FEATURED],
            forfeits=int(self._counted.sides["fault"].any(axis=1).sum()),
            limits_vary=len({plan.limits for plan in counted_rounds(self._snapshot.rounds)}) > 1,
        )

    def _replay_page(self, match: int) -> Iterator[bytes]:
        view = view_match(self._exporter.export(self._store.matches.record(match)))
        seat_sides = list(map(view.record.rules.side_of, range(len(view.seats))))
        data = {"seats": view.seats, "sides": seat_sides, "hands": view.hands, "faults": view.faults}
        data |= {"verdict": view.verdict}
        yield from self._render("replay.html", view=view, data=msgspec.to_builtins(data))

    def _faults(self, profile: Profile) -> list[tuple[int, Fault]]:
        found = []
        for match in profile.highlights.forfeits[:_FAULTS_LISTED]:
            bots = self._sides(match)["bot"].tolist()
            faults = self._store.matches.record(match).faults
            found += [(match, fault) for fault in faults if bots[fault.seat % len(bots)] == profile.id][:1]
        return found

    def _finishes(self, match: int) -> list[Finish]:
        """Best first."""
        sides = self._sides(match)[["bot", "score", "rank", "fault"]].tolist()
        names = self._snapshot.entries
        finishes = [Finish(names[bot].bot.name, score, rank, bool(fault)) for bot, score, rank, fault in sides]
        return sorted(finishes, key=lambda finish: finish.rank)

    def _sides(self, match: int) -> NDArray[np.void]:
        return np.asarray(self._counted.sides[np.searchsorted(self._counted.match, match)])

    def _render(self, template: str, **values: object) -> Iterator[bytes]:
        trio.from_thread.check_cancelled()
        yield self._templates.get_template(template).render(values).encode()
