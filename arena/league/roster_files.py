"""A roster is read here, from CSV or xlsx as a spreadsheet or a course platform saves it."""

from dataclasses import dataclass

MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class RosterRow:
    line: int
    name: str
    id: str = ""
    team: str = ""
    alias: str = ""


def read_roster(content: bytes, where: str) -> list[RosterRow]:
    """Return the roster's rows, or raise InputError. `where` names the file in errors."""
    raise NotImplementedError
