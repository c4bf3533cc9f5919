"""A league's entrants are read, changed and found here. An entrant exists from the time that it joins.

Names must be easy to tell apart, so a new one is refused if it looks like another entrant's.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from arena import values
from arena.errors import InputError, suggest
from arena.league.folder import League
from arena.results.rounds import timestamp
from arena.results.store import Entry, Store, current_entries

_ACCENTS_AND_BLANKS = re.compile("[\\s\u0300-\u036f\u115f\u1160\u2800\ufe00-\ufe0f]")
_STROKES = str.maketrans("øłđħ\u0131", "oldhi")  # Unicode doesn't split these into a letter and an accent.


class NameTaken(InputError):
    """The name is an entrant's, or looks like one."""


class NoSuchEntrant(InputError):
    """No entrant has that name or id."""


@dataclass(frozen=True)
class _Row:
    id: int  # The id survives a rename.
    name: str
    joined: str
    withdrawn: bool
    admitted: bool  # One that joined by itself enters a competition only once the organiser has admitted it.
    chosen: str  # The act that chose its current version was made at this time, so an earlier one can't undo it.
    platform: str | None  # This is the course platform that the entrant was imported from, if any.
    platform_id: str | None  # The platform's id is never published.
    deadline: datetime | None  # This is its own deadline, in place of the league's.
    merged_into: int | None  # A merged entrant is withdrawn, and its people and work belong to this other one.


@dataclass(frozen=True)
class Entrant(_Row):
    versions: dict[int, Entry]  # The versions are keyed by bot id, oldest first.
    current_id: int | None  # This is the bot id of the current version, even while the entrant is withdrawn.

    @property
    def current(self) -> Entry | None:
        return None if self.current_id is None else self.versions[self.current_id]


def read_entrants(store: Store) -> dict[int, Entrant]:
    """Return the entrants by id, in the order that they joined."""
    while True:
        rows, entries = store.database.read(_Row, "entrants", "ORDER BY id"), store.entries()
        if rows == store.database.read(_Row, "entrants", "ORDER BY id"):  # Otherwise a rename came between the two.
            break
    current = current_entries(entries)
    versions: dict[str, dict[int, Entry]] = defaultdict(dict)
    for number, entry in enumerate(entries):
        versions[entry.name][number] = entry
    return {row.id: Entrant(**vars(row), versions=versions[row.name], current_id=current.get(row.name)) for row in rows}


def add_entrant(store: Store, name: str) -> int:
    with store.database.transaction() as db:
        query = "INSERT INTO entrants (name, joined, admitted) VALUES (?, ?, 0)"
        return db.execute(query, [name, timestamp()]).lastrowid or 0


def set_admitted(store: Store, entrant: int) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET admitted = 1 WHERE id = ?", [entrant])


def set_chosen(store: Store, entrant: int, time: str) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET chosen = ? WHERE id = ?", [time, entrant])


def start_afresh(store: Store, bot_id: int) -> None:
    """Leave the version's matches so far out of the ladder, or an entrant could go back to its luckiest copy."""
    with store.database.transaction() as db:
        db.execute(
            "UPDATE bots SET counts_from = ? WHERE id = ?", [store.next_deal() * store.info().rules.sides, bot_id]
        )


def broken_bots(store: Store) -> dict[int, str]:
    """Return what is wrong with each version that didn't start when it was last tried, by its bot id."""
    return dict(store.database.query("SELECT bot, reason FROM broken_bots"))


def set_broken(store: Store, tried: Iterable[int], reasons: Mapping[int, str]) -> None:
    known = broken_bots(store)
    for bot in tried:
        if known.get(bot) != reasons.get(bot):
            with store.database.transaction() as db:
                db.execute("DELETE FROM broken_bots WHERE bot = ?", [bot])
                if bot in reasons:
                    db.execute("INSERT INTO broken_bots VALUES (?, ?)", [bot, reasons[bot]])


def set_platform_id(store: Store, entrant: int, platform: str, platform_id: str) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET platform = ?, platform_id = ? WHERE id = ?", [platform, platform_id, entrant])


def set_name(store: Store, entrant: Entrant, name: str) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET name = ? WHERE id = ?", [name, entrant.id])
        db.execute(
            "UPDATE bots SET name = ?, former_names = json_insert(former_names, '$[#]', name) WHERE name = ?",
            [name, entrant.name],
        )
        db.execute("UPDATE history SET entrant = ? WHERE entrant = ?", [name, entrant.name])
        if (info := store.info()).anchor and info.anchor.bot == entrant.name:
            store.put_info(replace(info, anchor=replace(info.anchor, bot=name)))


def set_withdrawn(store: Store, entrant: Entrant) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET withdrawn = 1 WHERE id = ?", [entrant.id])
        db.execute("UPDATE bots SET withdrawn = 1 WHERE name = ?", [entrant.name])


def set_benchmark(store: Store, entrant: Entrant) -> None:
    with store.database.transaction() as db:
        db.execute("UPDATE bots SET benchmark = 1 WHERE name = ?", [entrant.name])


def set_current(store: Store, entrant: Entrant, bot_id: int | None, restored: bool) -> None:
    """Set the current version, and end any withdrawal.

    Restoring also undoes the withdrawal of every version, even an earlier one that the standings still show.
    """
    with store.database.transaction() as db:
        db.execute("UPDATE entrants SET withdrawn = 0 WHERE id = ?", [entrant.id])
        db.execute("UPDATE bots SET restored = 0 WHERE name = ?", [entrant.name])
        if restored:
            db.execute("UPDATE bots SET withdrawn = 0, restored = (id IS ?) WHERE name = ?", [bot_id, entrant.name])


def bare(name: str) -> str:
    """Return the name without case, accents, spacing or invisible characters."""
    return _letters(name).casefold().translate(_STROKES)


def are_alike(one: str, other: str) -> bool:
    """Say whether two names differ only in case, accents, spacing, or letters of other scripts that look the same."""
    if bare(one) == bare(other):
        return True
    ours, theirs = _letters(one), _letters(other)
    return len(ours) == len(theirs) and all(_readings(a) & _readings(b) for a, b in zip(ours, theirs, strict=True))


def look_alike(name: str, entrants: Iterable[Entrant]) -> Entrant | None:
    """Return the entrant with exactly this name, or else one whose name looks like it."""
    alike = [entrant for entrant in entrants if are_alike(name, entrant.name)]
    return min(alike, key=lambda entrant: entrant.name != name, default=None)


def free_name(typed: str, entrants: Iterable[Entrant]) -> str:
    name: str = values.read_value(typed, values.name, "The name")
    if not bare(name):
        raise InputError("A name needs a character that can be seen.")
    if other := look_alike(name, entrants):
        raise NameTaken(f"{why_taken(name, other)} Choose another.")
    return name


def why_taken(name: str, other: Entrant) -> str:
    difference = (
        ""
        if name == other.name
        else f", and {name!r} differs from it only in case, accents or spacing, or in letters that look the same"
    )
    return f"The name {other.name!r} is taken{difference}."


def find_entrant(typed: str, entrants: Iterable[Entrant]) -> Entrant:
    name, entrants = values.plain_name(typed), list(entrants)
    found = look_alike(name, entrants)
    if found and found.name == name:
        return found
    names = [entrant.name for entrant in entrants]
    if found:
        advice = f"Did you mean {found.name}?"
    elif names:
        advice = suggest(name, names)
    else:
        advice = "There are none."
    raise NoSuchEntrant(f"{name!r} isn't an entrant. {advice}")


def get_entrant(league: League, who: int | str) -> Entrant:
    """Return the entrant with this id, or with this name as it was typed."""
    entrants = read_entrants(league.store)
    if isinstance(who, str):
        return find_entrant(who, entrants.values())
    if who not in entrants:
        raise NoSuchEntrant("There is no such entrant.")
    return entrants[who]


def _letters(name: str) -> str:
    letters = _ACCENTS_AND_BLANKS.sub("", unicodedata.normalize("NFKD", name))
    return "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")


def _readings(letter: str) -> set[str]:
    """Return what a reader might take the letter for. Two ASCII letters, such as l and 1, are never mistaken."""
    if letter.isascii():
        return {letter.lower()}
    from confusable_homoglyphs.confusables import confusables_data  # It is slow to import.

    alike = {glyph["c"] for glyph in confusables_data.get(letter, ())}
    alike |= {glyph["c"] for first in alike for glyph in confusables_data.get(first, ())}
    return {bare(letter), *map(bare, alike)}
