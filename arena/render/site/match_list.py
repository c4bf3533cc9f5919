"""A long list of matches, a page at a time."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

PER_PAGE = 48


@dataclass(frozen=True)
class MatchList:
    stem: str  # Of its pages' addresses.
    matches: NDArray[np.int64]
    pages: int

    @classmethod
    def of(cls, stem: str, matches: NDArray[np.int64], replays: Collection[int] | None) -> "MatchList":
        """Where only some have `replays`, those come first, and the list ends with the page that has the last."""
        listed = len(matches)
        if replays is not None:
            watchable = np.array([match in replays for match in matches.tolist()], bool)
            matches, listed = matches[np.argsort(~watchable, kind="stable")], int(watchable.sum())
        return cls(stem, matches, max(1, -(-listed // PER_PAGE)))

    @property
    def unlisted(self) -> int:
        return max(0, len(self.matches) - self.pages * PER_PAGE)

    def address(self, page: int) -> str:
        return f"{self.stem}.html" if page == 1 else f"{self.stem}_{page}.html"

    def addresses(self) -> list[str]:
        return [self.address(page + 1) for page in range(self.pages)]

    def on_page(self, page: int) -> list[int]:
        return list(self.matches[(page - 1) * PER_PAGE : page * PER_PAGE].tolist())
