"""Reading results the same way from a folder, a published site, an exported file or a server."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from arena.storage.database import DATABASE
from arena.storage.results.export_file import ExportSource
from arena.storage.results.folder import FolderSource
from arena.storage.results.site import SiteSource
from arena.storage.results.source import ResultsSource
from arena.storage.schedule_file import SCHEDULE
from arena.storage.store import Store

__all__ = ["ExportSource", "FolderSource", "ResultsSource", "SiteSource", "is_url", "open_results"]


def is_url(place: str | Path) -> bool:
    return isinstance(place, str) and place.lower().startswith(("http://", "https://"))


@contextlib.contextmanager
def open_results(place: str | Path) -> Iterator[ResultsSource]:
    """A URL must be a str, because a Path would drop one of its slashes."""
    path = Path(place)
    if is_url(place):
        from arena.storage.results.server import ServerSource  # urllib is slow to import.

        yield ServerSource(str(place))
    elif path.exists() and not path.is_dir():
        yield ExportSource(path)
    elif (path / SCHEDULE).exists() and not (path / DATABASE).exists():
        yield SiteSource(path)
    else:
        with Store.open(path) as store:
            yield FolderSource(store)
