"""Results at a URL: a league's server, or a published site on any web server."""

import contextlib
import http.client
import io
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from msgspec import Struct

from arena.errors import ArenaError, InputError
from arena.records.exported import ExportedMatch, MatchSummary, read_as, read_match, require_sound_summary
from arena.records.match_filter import MatchFilter
from arena.storage.results.site import MissingFile, SiteSource
from arena.storage.schedule_file import SCHEDULE

_QUIET_SECONDS = 60
_PAGE_SIZE = 1000  # The most that a server gives.


class _Page(Struct):
    matches: list[MatchSummary]
    next: int | str | None = None


class ServerSource(SiteSource):
    """A server has a site's files too. They answer whatever its API doesn't."""

    def __init__(self, url: str) -> None:
        super().__init__(url.partition("#")[0].partition("?")[0].removesuffix("/index.html").rstrip("/"))
        self._edition: str | None = None  # Once the schedule is read, a server gives its files as of that moment.

    def match(self, number: int) -> ExportedMatch:
        try:
            return read_match(self.read(route := f"api/matches/{number}"), self.address(route))
        except MissingFile:
            if self._has_api():
                raise InputError(f"{self.path} has no match {number}, or its deal is still being played.") from None
            return super().match(number)

    def matches_of(self, bot: str) -> Iterator[ExportedMatch]:
        if not self._has_api():
            return super().matches_of(bot)
        return (self.match(summary.match) for summary in self._listed(MatchFilter(bot)))

    def summaries(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        return self._listed(wanted) if self._has_api() else super().summaries(wanted)

    def address(self, name: str) -> str:
        return f"{self.path}/{name}"

    def open(self, name: str) -> io.BufferedReader:
        url = self.address(name)
        query = f"?{urlencode({'edition': self._edition})}" if self._edition and "/" not in name else ""
        with _explained(url):
            response = urllib.request.urlopen(url + query, timeout=_QUIET_SECONDS)
        if name == SCHEDULE:
            self._edition = response.headers["Arena-Edition"]
        return io.BufferedReader(_Download(response, url))

    def _has_api(self) -> bool:
        try:
            self.open("api/matches?limit=1").close()
        except MissingFile:
            return False
        return True

    def _listed(self, wanted: MatchFilter) -> Iterator[MatchSummary]:
        query, last = {key: value for key, value in asdict(wanted).items() if value is not None}, -1
        while True:
            route = f"api/matches?limit={_PAGE_SIZE}&{urlencode(query)}"
            page = read_as(_Page, self.read(route), self.address(route))
            for match in page.matches:
                if match.match <= last:  # Or the pages might never end.
                    raise InputError(f"{self.path} lists match {match.match} twice, or out of order.")
                require_sound_summary(match)
                last = match.match
                yield match
            if page.next is None or not page.matches:
                return
            query["after"] = page.next


class _Download(io.RawIOBase):
    def __init__(self, response: http.client.HTTPResponse, url: str) -> None:
        self._response = response
        self._url = url

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained(self._url):
            size = self._response.readinto(buffer)
        if not size and self._response.length:
            raise ArenaError(f"Can't read {self._url}: the connection closed early.")
        return size

    def close(self) -> None:
        self._response.close()
        super().close()


@contextlib.contextmanager
def _explained(url: str) -> Iterator[None]:
    try:
        yield
    except urllib.error.HTTPError as error:
        error.close()
        if error.code == 404:
            raise MissingFile(f"There is nothing at {url}. Give the address of a server or a site's folder.") from None
        raise ArenaError(f"Can't read {url}: it answered {error.code} {error.reason:.80}.") from None
    except (ValueError, http.client.InvalidURL) as error:
        raise InputError(f"{url} isn't a usable address: {error}.") from None
    except (OSError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise ArenaError(f"Can't read {url}: {getattr(cause, 'strerror', None) or cause!s:.200}.") from None
