"""Two bots' code is read here for the organiser to compare, within a limit, and the lines that match are marked."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from arena.league.drafts import Base, NoSuchBase
from arena.league.folder import League
from arena.league.similar import shipped_folders
from arena.programs.contents import first_bytes, git_ignores, list_files
from arena.programs.manifest import MANIFEST
from arena.programs.recipes import SUFFIXES
from arena.programs.versions import SOURCE

_MOST_LINES = 2000
_MOST_BYTES = 200_000
_MOST_FILES = 30
_LEAST_MATCHED = 4  # A line with fewer characters, such as a closing brace, would match in any two programs.


@dataclass
class Line:
    text: str
    matches: bool = False


@dataclass(frozen=True)
class Listing:
    title: str
    files: dict[str, list[Line]]
    is_cut_short: bool

    @property
    def lines(self) -> list[Line]:
        """Return the lines that are long enough to be matched."""
        return [line for lines in self.files.values() for line in lines if len(_bare(line)) >= _LEAST_MATCHED]


def side_by_side(league: League, one: str, other: str) -> tuple[Listing, Listing]:
    """Each is given by a version's bot id, or by the name of a house bot or a starter."""
    left, right = _listing(league, one), _listing(league, other)
    ours, theirs = left.lines, right.lines
    for start, their_start, size in SequenceMatcher(
        None, [*map(_bare, ours)], [*map(_bare, theirs)]
    ).get_matching_blocks():
        for line in (*ours[start : start + size], *theirs[their_start : their_start + size]):
            line.matches = True
    return left, right


def _listing(league: League, key: str) -> Listing:
    if shipped := shipped_folders().get(key):
        return _read(Base(key, key, shipped, list_files(shipped, git_ignores(shipped))))
    entry = {str(bot): entry for bot, entry in enumerate(league.store.entries())}.get(key)
    if not entry or not (folder := league.folder / entry.source / SOURCE).is_dir():
        raise NoSuchBase("There are no such files.")
    return _read(Base(key, f"{entry.name}, version {entry.version}", folder, list_files(folder)))


def _read(base: Base) -> Listing:
    """Read the strategy, then the other code, and then whatever else is text."""
    strategy = base.strategy()
    first = strategy[0] if strategy else None
    names = [name for name in base.names if Path(name).name != "sdk.py" and not (base.folder / name).is_symlink()]
    names.sort(key=lambda name: (name != first, not name.lower().endswith(SUFFIXES), name != MANIFEST))
    files: dict[str, list[Line]] = {}
    bytes_left, lines_left = _MOST_BYTES, _MOST_LINES
    for name in names[:_MOST_FILES]:
        content = first_bytes(base.folder / name, bytes_left + 1)
        if b"\0" in content:
            continue
        lines = content[:bytes_left].decode(errors="replace").removesuffix("\n").split("\n")
        files[name] = [Line(text) for text in lines[:lines_left]]
        bytes_left, lines_left = bytes_left - len(content), lines_left - len(lines)
        if bytes_left < 0 or lines_left < 0:
            return Listing(base.title, files, True)
    return Listing(base.title, files, len(names) > _MOST_FILES)


def _bare(line: Line) -> str:
    return "".join(line.text.split())
