"""Moodle and Canvas name the files in their "download all" zips in these ways:

Moodle   NAME_ID_assignsubmission_file/FILE, with a _ before the / in older versions, or with _ in place of the /
Canvas   name_ID_FILEID_FILE, with _LATE after the name if it was, and anon_CODE for both if marking is anonymous
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_MOODLE = re.compile(
    r"(?:.*?/)??(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z0-9]+)(?:_?/|_)(?P<file>.+)"
)
_CANVAS = re.compile(
    r"(?:(?P<name>[\w-]*?)_)??(?P<late>LATE_|late_)?(?P<id>anon_[A-Za-z0-9]{5}|(?<=_)\d+)_"
    r"(?:(?P<upload>\d{1,20})_(?P<file>.+)|(?:text|link)\.html)"
)


@dataclass(frozen=True)
class StudentFile:
    platform: str
    id: str
    student: str  # It is empty if marking is anonymous.
    name: str | None  # This is the name that it was uploaded under. Text that was typed into the page has none.
    late: bool = False
    upload: int = 0  # A later upload has a higher number.


def moodle_file(path: str) -> StudentFile | None:
    if "_assignsubmission_" not in path or not (found := _MOODLE.fullmatch(path)):
        return None
    # Only the group of those who are in no group lacks an id.
    return StudentFile("Moodle", found["id"] or "0", found["name"], found["file"] if found["kind"] == "file" else None)


def canvas_file(path: str) -> StudentFile | None:
    if not (found := _CANVAS.fullmatch(path.rpartition("/")[2])):
        return None
    name, late = found["name"] or "", bool(found["late"])
    return StudentFile("Canvas", found["id"], name, found["file"], late, int(found["upload"] or 0))


def is_class_download(names: Sequence[str]) -> bool:
    """Return whether these relative paths, which are those of all the files, are a whole class's work.

    Some of a bot's data files may well look like Canvas's, but not all of its files will.
    """
    if any(map(moodle_file, names)):
        return True
    files = [canvas_file(name) for name in names]
    return all(files) and len({file.id for file in files if file}) > 1
