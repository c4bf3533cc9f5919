"""A class's work is made of pieces, each with what its source says of its owner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

ANONYMOUS = "Participant"


@dataclass(frozen=True)
class Student:
    name: str
    ids: tuple[str, ...] = ()  # These are a student number, a login or an address, with the best first.


@dataclass
class Work:
    """A piece of work is what one student or team handed in."""

    name: str  # It is empty if the source has no name that can be published.
    platform: str | None = None
    platform_id: str | None = None
    late: bool = False
    # This maps each file's path in the download to the name to give it, oldest first.
    files: dict[str, str] = field(default_factory=dict)
    path: Path | None = None  # This takes the place of `files` if the work can be submitted where it lies.
    url: str | None = None  # So does a repository's URL.
    login: str = ""
    members: tuple[Student, ...] = ()  # These are all its authors, if the download lists them.
    time: datetime | None = None  # It was handed in then. Most platforms leave out the offset.
    note: str = ""  # The note is for the organiser.
    doubt: str = ""  # If there is a doubt, the work is questioned with these words.
    misread: bool = False  # The name came in an unknown encoding, so its letters may be wrong.

    @property
    def label(self) -> str:
        """Return what the organiser knows it by, which isn't always fit to publish."""
        return self.name or ", ".join(member.name for member in self.members) or self.login


SameFiles = Callable[[Sequence[Work]], bool]  # This says whether the pieces of work all hold the same files.
