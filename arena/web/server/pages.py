"""`Pages` keeps the served site up to date with the store, and keeps its most asked-for files ready.

When the results change, a thread prepares a new `WholeSite`, which then takes the place of the old one. The static
files and the filters of the server's own templates are here too.
"""

import contextlib
import gzip
import hashlib
import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files

import numpy as np
import trio
from jinja2 import PackageLoader
from markupsafe import Markup
from numpy.typing import NDArray

from arena.errors import ArenaError, describe
from arena.league.keys import new_secret
from arena.league.trial import describe_score
from arena.results.export import Exporter
from arena.results.schedule import PublicSchedule
from arena.results.standings import Leaderboard
from arena.results.store import Store
from arena.text import long_duration, printable_lines
from arena.web.site.overview import FRONT_PAGE
from arena.web.site.site import Site
from arena.web.site.templating import assets, environment
from arena.web.site.whole_site import ResultsFollower, WholeResults, WholeSite

EDITIONS_KEPT = 4
_REFRESH_SECONDS = 1.0
_REFRESH_SHARE = 0.1  # Refreshing takes at most this share of one core.
_log = logging.getLogger("arena.server")


@dataclass(frozen=True)
class ReadyFile:
    content: bytes
    gzipped: bytes
    etag: str

    @classmethod
    def of(cls, content: bytes) -> "ReadyFile":
        return cls(content, gzip.compress(content, 2), f'W/"{hashlib.sha256(content).hexdigest()[:24]}"')


@dataclass(frozen=True)
class Edition:
    """An edition is what goes with one schedule.json, so that `verify` can fetch the rest while play goes on."""

    token: str
    board: Leaderboard
    ladder: Leaderboard
    schedule: PublicSchedule
    exporter: Exporter
    matches: NDArray[np.int64]


Prepared = tuple[WholeSite, ReadyFile, Edition]  # The file is the front page.


class Pages:
    def __init__(self, store: Store, shared: dict[str, object], until: contextlib.ExitStack) -> None:
        """Prepare the first site, which blocks. Every template sees `shared`."""
        self._templates = environment(PackageLoader("arena.web.server"))
        self._templates.filters |= FILTERS
        self._templates.globals |= {"new_secret": new_secret, "describe_score": describe_score}
        for name in environment().list_templates():
            self._templates.get_template(name)  # Compiling it here spares a reader the wait.
        self._follower = ResultsFollower(store, until)
        self._shared = shared
        self._editions: dict[str, Edition] = {}
        self._refreshing = trio.Lock()
        self._making = trio.Lock()
        self._reading = threading.Lock()
        self._show(self._prepare(self._follower.latest()))

    async def follow(self) -> None:
        complaint = ""
        while True:
            began = time.monotonic()
            try:
                await self.refresh()
            except (ArenaError, OSError) as error:
                if describe(error) != complaint:
                    complaint = describe(error)
                    _log.error(f"The pages can't be brought up to date. {complaint}")
            await trio.sleep(min(10.0, max(_REFRESH_SECONDS, (time.monotonic() - began) / _REFRESH_SHARE)))

    async def refresh(self) -> None:
        def read() -> Prepared | None:
            with self._reading:  # A refresh that was cancelled may still be at it.
                results = self._follower.latest()
            return None if results is self.whole.results else self._prepare(results)

        async with self._refreshing:
            if prepared := await trio.to_thread.run_sync(read, abandon_on_cancel=True):
                self._show(prepared)

    async def ready_file(self, address: str) -> tuple[ReadyFile, Edition]:
        """Return the file and its edition. The file is made once, however many ask for it."""
        if address not in self._ready:
            async with self._making:
                site, ready, edition = self.whole, self._ready, self.edition
                if address not in ready:
                    ready[address] = await trio.to_thread.run_sync(self._make, site, address, abandon_on_cancel=True)
                return ready[address], edition
        return self._ready[address], self.edition

    def keep(self, edition: Edition) -> None:
        editions = self._editions | {edition.token: edition}
        self._editions = dict(list(editions.items())[-EDITIONS_KEPT:])

    def kept(self, token: str) -> Edition | None:
        return self._editions.get(token)

    def render(self, site: Site | WholeSite, address: str, /, **values: object) -> bytes | None:
        return site.render(address, **(self._shared | values))

    def render_template(self, template: str, address: str, /, **values: object) -> bytes:
        return self.site.render_template(f"server/{template}", address, **(self._shared | values))

    @property
    def site(self) -> Site:
        """Return the folder's own results, which in a league are the ladder's."""
        return self.whole.top

    def _prepare(self, results: WholeResults) -> Prepared:
        whole, own = WholeSite(results, self._templates), results.own
        edition = Edition(
            secrets.token_hex(8), whole.board, own.board, whole.top.schedule, own.exporter, own.snapshot.outcomes.match
        )
        return whole, self._make(whole, FRONT_PAGE), edition

    def _make(self, site: WholeSite, address: str) -> ReadyFile:
        return ReadyFile.of(self.render(site, address) or b"")

    def _show(self, prepared: Prepared) -> None:
        self.whole: WholeSite = prepared[0]
        self._ready: dict[str, ReadyFile] = {FRONT_PAGE: prepared[1]}
        self.edition: Edition = prepared[2]


@cache
def static_files() -> dict[str, ReadyFile]:
    own = {file.name: file.read_bytes() for file in (files("arena.web.server") / "assets").iterdir()}
    return {f"assets/{name}": ReadyFile.of(content) for name, content in (assets() | own).items()}


def moment(time: str | datetime) -> Markup:
    """Write a time with its own offset. times.js then puts it in the reader's zone."""
    at = datetime.fromisoformat(time) if isinstance(time, str) else time
    return Markup('<time datetime="{}">{}</time>').format(at.isoformat(), f"{at.day} {at:%b %Y, %H:%M %Z}")


def lines(text: str) -> Markup:
    """Escape the text and keep its line breaks, which a template would otherwise spell out."""
    return Markup.escape(printable_lines(text))


def verbatim(text: str) -> Markup:
    """Escape the text and change nothing else, for an editor that must give it back as it was."""
    return Markup.escape(text)


FILTERS: dict[str, Callable[..., object]] = {
    "moment": moment,
    "lines": lines,
    "verbatim": verbatim,
    "long_duration": long_duration,
}
