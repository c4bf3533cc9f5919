"""This is the arena's one HTTP client, for reading results at a URL and for submitting to a server."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.errors import ArenaError, InputError

if TYPE_CHECKING:
    import ssl

    import httpx

_QUIET_SECONDS = 60


class Unreachable(ArenaError):
    """The server didn't answer, or stopped answering."""


def is_url(place: str | Path) -> bool:
    return isinstance(place, str) and place.lower().startswith(("http://", "https://"))


class Answer(io.RawIOBase):
    """An answer is a response whose body is read as a file. The body isn't decompressed, so a reader's limits hold."""

    def __init__(self, client: "httpx.Client", response: "httpx.Response", url: str) -> None:
        self.status, self.reason, self.headers = response.status_code, response.reason_phrase, response.headers
        self._client, self._url = client, url
        self._pieces, self._unread = response.iter_raw(), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _explained(self._url):
            self._unread = self._unread or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def close(self) -> None:
        self._client.close()
        super().close()


def ask(method: str, url: str, *, follow_redirects: bool, **content: Any) -> Answer:
    """Send a request, with httpx's keywords for its headers and its body. The caller closes the answer."""
    import httpx  # It is slow to import, and most commands never need it.

    with _explained(url), contextlib.ExitStack() as on_error:
        headers = {"Accept-Encoding": "identity"}
        client = on_error.enter_context(httpx.Client(headers=headers, timeout=_QUIET_SECONDS, verify=_certificates()))
        response = client.send(
            client.build_request(method, url, **content), stream=True, follow_redirects=follow_redirects
        )
        on_error.pop_all()
    return Answer(client, response, url)


def _certificates() -> "ssl.SSLContext":
    """Trust what the system trusts, which may include a school's own authority."""
    import ssl

    return ssl.create_default_context()


@contextlib.contextmanager
def _explained(url: str) -> Iterator[None]:
    import httpx

    try:
        yield
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError) as error:
        raise InputError(f"{url} isn't a usable address: {error}.") from None
    except httpx.RequestError as error:
        raise Unreachable(f"Can't reach {url}: {str(error).rstrip('.') or 'it has gone silent':.200}.") from None
