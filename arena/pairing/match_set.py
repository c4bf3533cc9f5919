"""A set of match numbers that stays small for millions of them."""

from collections.abc import Iterator

_PAGE = 1024


class MatchSet:
    def __init__(self) -> None:
        self._pages: dict[int, bytearray] = {}
        self._count = 0

    def add(self, match: int) -> bool:
        """Whether it is new."""
        if match in self:
            return False
        page, place = divmod(match, _PAGE)
        if page not in self._pages:
            self._pages[page] = bytearray(_PAGE)
        self._pages[page][place] = 1
        self._count += 1
        return True

    def __contains__(self, match: object) -> bool:
        assert isinstance(match, int)
        page = self._pages.get(match // _PAGE)
        return page is not None and page[match % _PAGE] == 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        for page, marks in self._pages.items():
            yield from (page * _PAGE + place for place, mark in enumerate(marks) if mark)
