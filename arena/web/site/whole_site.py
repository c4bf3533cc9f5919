"""A `WholeSite` is all that is published or served from one folder. `publish` and the server both use it.

At its top are the folder's own results, which in a league are the ladder's. Each of a league's competitions is a site
of its own under competitions/. While a final is in front, the front page, the leaderboard's files and the badges are
that final's. An unrevealed competition can be reached only by asking for it as the organiser.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from jinja2 import Environment

from arena.results.formatting import as_csv, as_json
from arena.results.league_results import has_results, open_competition, read_competitions, with_bracket
from arena.results.numbered import COMPETITIONS, NumberedCompetition
from arena.results.schedule import LADDER_JSON
from arena.results.standings import Leaderboard
from arena.results.store import Store
from arena.web.site.downloads import SOURCE_ARCHIVE, source_archive
from arena.web.site.overview import FRONT_PAGE, LADDER_PAGE, Overview
from arena.web.site.public_results import PublicResults
from arena.web.site.site import Site
from arena.web.site.templating import assets

_KNOCKOUT_PAGES = ("bracket.html", "presentation.html")


@dataclass(frozen=True)
class WholeResults:
    own: PublicResults
    competitions: list[NumberedCompetition]
    parts: dict[int, PublicResults]  # These are the results of the competitions that are playing or finished.


class ResultsFollower:
    """This keeps up with a store and its competitions' stores, which stay open until the stack closes."""

    def __init__(self, store: Store, until: contextlib.ExitStack) -> None:
        self._store, self._until = store, until
        self._stores: dict[object, Store] = {}
        self._last: WholeResults | None = None

    def latest(self) -> WholeResults:
        """Return the results as they stand, which blocks. While nothing changes, they are the same object."""
        last, competitions = self._last, read_competitions(self._store)
        own = _up_to_date(self._store, last.own if last else None)
        parts = {
            one.number: _up_to_date(self._store_of(one), last.parts.get(one.number) if last else None)
            for one in competitions
            if one.state in ("playing", "finished") and has_results(one)
        }
        now = WholeResults(own, competitions, parts)
        self._last = last if last and last == now else now
        return self._last

    def _store_of(self, competition: NumberedCompetition) -> Store:
        key = competition if competition.ladder_part else competition.number  # A view of the ladder never changes.
        if key not in self._stores:
            self._stores[key] = self._until.enter_context(open_competition(self._store, competition))
        return self._stores[key]


class WholeSite:
    """`replays` holds the matches that have replays, by competition or by 0 for the top. Without it, all have one."""

    def __init__(
        self, results: WholeResults, templates: Environment, replays: Mapping[int, set[int]] | None = None
    ) -> None:
        self.results = results
        self._overview = overview = Overview.of(results.competitions, results.parts)
        self.top = Site(results.own, templates, replays[0] if replays else None, overview)
        self._parts = {
            number: Site(
                part, templates, replays.get(number, set()) if replays else None, overview, f"{COMPETITIONS}/{number}/"
            )
            for number, part in results.parts.items()
        }
        self._front, self._knockout = (
            self._parts.get(number or 0) for number in (overview.front, overview.knockout_number)
        )

    @cached_property
    def board(self) -> Leaderboard:
        """Return what leaderboard.json says."""
        knockout = self._knockout.results.board if self._knockout else None
        return with_bracket((self._front or self.top).results.board, knockout)

    def part(self, number: int, as_organiser: bool = False) -> Site | None:
        site = self._parts.get(number)
        return site if site and (as_organiser or self.is_revealed(number)) else None

    def is_revealed(self, number: int) -> bool:
        return self.results.competitions[number - 1].revealed

    def public_sites(self) -> list[Site]:
        return [self.top, *filter(None, map(self.part, self._parts))]

    def render(self, address: str, /, **values: object) -> bytes | None:
        """Return the public file at the address, or None if there is none."""
        number, inner = split_address(address)
        if number is not None:
            return site.render(inner, **values) if (site := self.part(number)) else None
        if address in self._files:
            return self._files[address]()
        if address == LADDER_PAGE and self.results.competitions:
            return self.top.render(FRONT_PAGE, address, **values)
        site, inner = self._shown_at(address)
        return site.render(inner, address, **values)

    def addresses(self) -> Iterator[str]:
        """Yield every public address but those of the downloads that are streamed."""
        own = [
            *self._files,
            *([LADDER_PAGE] if self.results.competitions else ()),
            *(_KNOCKOUT_PAGES if self._knockout else ()),
        ]
        yield from dict.fromkeys(
            [*own, *(site.prefix + address for site in self.public_sites() for address in site.addresses())]
        )

    def _shown_at(self, address: str) -> tuple[Site, str]:
        """Say whose page is at an address of the top, and which."""
        if address == FRONT_PAGE and self._front:
            return self._front, address
        if address in _KNOCKOUT_PAGES and self._knockout:
            return self._knockout, address
        found = re.fullmatch(r"badges/(.+)\.svg", address)
        if (
            self._front
            and found
            and (entrant := self.top.entrant_at(found[1]))
            and (badge := self._front.badge_of(entrant.name))
        ):
            return self._front, badge
        return self.top, address

    @cached_property
    def _files(self) -> dict[str, Callable[[], bytes]]:
        return {
            "leaderboard.json": lambda: as_json(self.board).encode(),
            "leaderboard.csv": lambda: as_csv(self.board).encode(),
            **({LADDER_JSON: lambda: as_json(self.top.results.board).encode()} if self.results.competitions else {}),
            SOURCE_ARCHIVE: source_archive,
            **{f"assets/{name}": content.__bytes__ for name, content in assets().items()},
        }


def split_address(address: str) -> tuple[int | None, str]:
    """Return the number of the competition that an address lies in, if any, and the address within that."""
    found = re.fullmatch(rf"{COMPETITIONS}/([1-9][0-9]{{0,8}})/(.*)", address, re.DOTALL)
    return (int(found[1]), found[2] or FRONT_PAGE) if found else (None, address)


def _up_to_date(store: Store, earlier: PublicResults | None) -> PublicResults:
    if earlier and earlier.store is not store:
        earlier = None
    return (
        earlier if earlier and store.snapshot(whole_deals=True) is earlier.snapshot else PublicResults(store, earlier)
    )
