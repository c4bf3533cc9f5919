"""Entrants' names, which must be easy to tell apart."""

import re
import unicodedata
from collections.abc import Iterable

from arena.errors import InputError, suggest
from arena.settings import values
from arena.storage.entrants import Entrant

_ACCENTS_AND_BLANKS = re.compile("[\\s\u0300-\u036f\u115f\u1160\u2800\ufe00-\ufe0f]")
_STROKES = str.maketrans("øłđħ\u0131", "oldhi")  # Unicode doesn't split these into a letter and an accent.


class NameTaken(InputError):
    """It is an entrant's, or looks like one."""


class NoSuchEntrant(InputError):
    pass


def bare(name: str) -> str:
    """Without case, accents, spacing or invisible characters."""
    letters = _ACCENTS_AND_BLANKS.sub("", unicodedata.normalize("NFKD", name).casefold()).translate(_STROKES)
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")


def look_alike(name: str, entrants: Iterable[Entrant]) -> Entrant | None:
    """The entrant with exactly this name, or else one whose name differs only in case, accents or spacing."""
    wanted = bare(name)
    alike = [entrant for entrant in entrants if bare(entrant.name) == wanted]
    return min(alike, key=lambda entrant: entrant.name != name, default=None)


def free_name(typed: str, entrants: Iterable[Entrant]) -> str:
    name: str = values.read_value(typed, values.name, "The name")
    if not bare(name):
        raise InputError("A name needs a character that can be seen.")
    if other := look_alike(name, entrants):
        raise NameTaken(f"{taken(name, other)} Choose another.")
    return name


def taken(name: str, other: Entrant) -> str:
    difference = "" if name == other.name else f", and {name!r} differs from it only in case, accents or spacing"
    return f"The name {other.name!r} is taken{difference}."


def find_entrant(typed: str, entrants: Iterable[Entrant]) -> Entrant:
    name, entrants = values.plain_name(typed), list(entrants)
    found = look_alike(name, entrants)
    if found and found.name == name:
        return found
    names = [entrant.name for entrant in entrants]
    advice = f"Did you mean {found.name}?" if found else suggest(name, names) if names else "There are none."
    raise NoSuchEntrant(f"{name!r} isn't an entrant. {advice}")
