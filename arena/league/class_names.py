"""Which entrant each piece of a class's work belongs to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from arena.league.class_files import Work
from arena.league.folder import League
from arena.league.names import bare
from arena.programs.manifest import name_from_file
from arena.settings.values import MAX_NAME
from arena.storage.entrants import Entrant, add_entrant, read_entrants, set_platform_id


@dataclass(frozen=True)
class Placed:
    work: Work
    name: str
    entrant: Entrant | None = None  # None if it is questioned, or new in a dry run.
    note: str = ""  # For the organiser.
    questioned: bool = False


def place_class(league: League, works: Sequence[Work], dry_run: bool) -> list[Placed]:
    """Adds those who are new, unless it is a dry run."""
    store = league.store
    with store.database.transaction():
        places = _place(works, list(read_entrants(store).values()))
        if dry_run:
            return places
        ids = {}
        for at, placed in enumerate(places):
            if not placed.questioned:
                ids[at] = placed.entrant.id if placed.entrant else add_entrant(store, placed.name)
                if placed.work.platform and placed.work.platform_id:
                    set_platform_id(store, ids[at], placed.work.platform, placed.work.platform_id)
        entrants = read_entrants(store)
    return [replace(placed, entrant=entrants[ids[at]]) if at in ids else placed for at, placed in enumerate(places)]


def _place(works: Sequence[Work], entrants: Sequence[Entrant]) -> list[Placed]:
    by_id = {(entrant.platform, entrant.platform_id): entrant for entrant in entrants if entrant.platform_id}
    by_name = {entrant.name: entrant for entrant in entrants}
    by_former = {name: one for one in entrants for entry in one.versions.values() for name in entry.former_names}
    taken = {bare(name): name for name in by_name}
    names = [name if bare(name := name_from_file(work.name)) else "Participant" for work in works]
    repeats, places = Counter(names), []
    for work, name in zip(works, names, strict=True):
        alike = name if name in by_name else taken.get(bare(name))
        other = by_name.get(alike or "")
        if known := by_id.get((work.platform, work.platform_id or "")):
            placed = Placed(work, known.name, known)
        elif work.platform and alike and (other is None or other.platform == work.platform):
            # The platform says that they are two people.
            numbered = (f"{name[: MAX_NAME - 8]} ({number})" for number in count(2))
            free = next(new for new in numbered if bare(new) not in taken)
            placed = Placed(work, free, note=f"{alike!r} is another student, so this one has a number.")
        elif repeats[name] > 1 and (other or not work.platform):
            placed = _questioned(
                work, name, "More than one entry has this name, so keep one, or rename one of the two."
            )
        elif not work.platform and not alike and name in by_former and by_former[name].name not in repeats:
            placed = Placed(work, by_former[name].name, by_former[name])
        elif other and other.current and other.current.benchmark:
            placed = _questioned(work, name, f"{alike!r} is a benchmark, so rename one of the two.")
        elif alike and alike != name:
            advice = "Give the two the same name if they are one entrant, or more different names if not."
            placed = _questioned(work, name, f"It differs from {alike!r} only in case, accents or spacing. {advice}")
        else:
            placed = Placed(work, name, other)
        if not placed.questioned:
            taken.setdefault(bare(placed.name), placed.name)
        places.append(placed)
    return places


def _questioned(work: Work, name: str, why: str) -> Placed:
    return Placed(work, name, note=why, questioned=True)
