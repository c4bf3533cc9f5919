"""A draft is some files that an entrant already has, perhaps with its strategy edited in the browser.

Its *base* is the Python starter, one of the entrant's versions, or one of its checks. Packing a draft makes an upload
like any other.
"""

import io
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from arena.errors import InputError
from arena.league.checks import kept_source
from arena.league.entrants import Entrant
from arena.league.folder import League
from arena.league.submissions import read_submission
from arena.programs.contents import git_ignores, walk
from arena.programs.house import STARTERS_FOLDER
from arena.programs.recipes import SUFFIXES
from arena.programs.versions import SOURCE

STARTER = "starter"
MOST_TEXT = 200_000  # The editor takes a file of this many bytes.
_STRATEGY_STEMS = ("strategy", "bot", "main")


class NoSuchBase(InputError):
    """The entrant has no such files, or they are no longer kept."""


@dataclass(frozen=True)
class Base:
    key: str  # This is "starter", or as in "v2" for a version and "s17" for a submission.
    title: str
    folder: Path
    names: list[str]
    commit: str | None = None

    def strategy(self) -> tuple[str, str] | None:
        """Return the name and the text of the file that holds its strategy, or None if there is none to edit."""
        code = [name for name in self.names if name.lower().endswith(SUFFIXES) and Path(name).name != "sdk.py"]
        named = [name for stem in _STRATEGY_STEMS for name in code if Path(name).stem.lower() == stem]
        name = next(iter(named or (code if len(code) == 1 else [])), None)
        if name is None or (path := self.folder / name).is_symlink() or path.stat().st_size > MOST_TEXT:
            return None
        try:
            return name, path.read_text("utf-8")
        except UnicodeDecodeError:
            return None


def find_base(league: League, entrant: Entrant, key: str) -> Base:
    if key == STARTER:
        folder = STARTERS_FOLDER / "python"
        return Base(key, "the Python starter", folder, sorted(walk(folder, git_ignores(folder))))
    if not (found := re.fullmatch(r"([vs])([0-9]{1,16})", key)):
        raise NoSuchBase("There are no such files.")
    number = int(found[2])
    if found[1] == "v":
        if not (entry := next((entry for entry in entrant.versions.values() if entry.version == number), None)):
            raise NoSuchBase(f"There is no version {number}.")
        title, folder, commit = f"version {number}", league.folder / entry.source / SOURCE, entry.commit
    else:
        if not (check := read_submission(league.store, number)) or check.entrant != entrant.id:
            raise NoSuchBase(f"You have no submission {number}.")
        title = f"{'check' if check.against is None else 'trial'} {number}"
        folder, commit = kept_source(league, number), check.commit
    if not folder.is_dir():
        raise NoSuchBase(f"The files of {title} are no longer kept.")
    return Base(key, title, folder, sorted(walk(folder, with_folders=True)), commit)


def pack(base: Base, stream: IO[bytes], text: str | None = None, top: str = "bot") -> bool:
    """Write the files as a tar, with `text` in place of the strategy. Return whether that changed it.

    The same files always give the same bytes, so that a form that is sent twice can be noticed.
    """
    edited = _edited(base, text)
    # In a checkout, the starter's sdk.py is a link to the arena's own.
    with tarfile.open(fileobj=stream, mode="w|", dereference=base.key == STARTER) as archive:
        for name in base.names:
            member = archive.gettarinfo(base.folder / name, f"{top}/{name}")
            member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
            if name in edited:
                member.size = len(edited[name])
                archive.addfile(member, io.BytesIO(edited[name]))
            elif member.isfile():
                with (base.folder / name).open("rb") as file:
                    archive.addfile(member, file)
            else:
                archive.addfile(member)
    return bool(edited)


def _edited(base: Base, text: str | None) -> dict[str, bytes]:
    if text is None:
        return {}
    if not (strategy := base.strategy()):
        raise InputError(f"There is no strategy to edit in {base.title}.")
    text = text.replace("\r\n", "\n")  # A browser sends every line end so.
    if len(content := text.encode()) > MOST_TEXT:
        raise InputError(f"The editor takes at most {MOST_TEXT:,} bytes. Upload a larger bot as a file.")
    return {} if text == strategy[1] else {strategy[0]: content}
