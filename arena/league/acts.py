"""People change a league by joining, renaming, withdrawing, restoring, closing and opening.

These functions block, and are safe during a round. admission.py says when an entrant may make a change itself.
"""

from pathlib import Path

from arena.errors import InputError
from arena.league.admission import is_closed, now, require_admitted, stored_time
from arena.league.entrants import (
    Entrant,
    add_entrant,
    free_name,
    get_entrant,
    read_entrants,
    set_current,
    set_name,
    set_withdrawn,
)
from arena.league.folder import CONFIG, League, load_league_settings
from arena.league.submissions import Submission, put_submission
from arena.values import editing_toml


def join(league: League, name: str) -> Entrant:
    """Add an entrant with no version yet, and return it. The caller may hold a transaction round this."""
    with league.store.database.transaction():
        return get_entrant(league, add_entrant(league.store, free_name(name, read_entrants(league.store).values())))


def rename(league: League, who: int | str, name: str) -> Entrant:
    with league.store.database.transaction():
        entrant = get_entrant(league, who)
        name = free_name(name, (other for other in read_entrants(league.store).values() if other.id != entrant.id))
        if name == entrant.name:
            return entrant
        set_name(league.store, entrant, name)
        league.store.add_act("rename", name, f"{entrant.name} was renamed {name}.")
        _rename_anchor(league.folder, entrant.name, name)
    league.refresh_leaderboard()
    return get_entrant(league, entrant.id)


def withdraw(league: League, who: int | str) -> Entrant:
    with league.store.database.transaction():
        entrant = get_entrant(league, who)
        if entrant.withdrawn:
            raise InputError(f"{entrant.name} has already withdrawn.")
        set_withdrawn(league.store, entrant)
        league.store.add_act("withdraw", entrant.name, f"{entrant.name} was withdrawn.")
    league.refresh_leaderboard()
    return get_entrant(league, entrant.id)


def restore(league: League, who: int | str, version: int | None = None, by_entrant: bool = False) -> Entrant:
    """Undo a withdrawal, or go back to a version. An entrant's own restoring counts as a submission."""
    with league.store.database.transaction():
        entrant, arrived = get_entrant(league, who), now()
        bot_id = entrant.current_id if version is None else _id_of_version(entrant, version)
        if bot_id == entrant.current_id and not entrant.withdrawn:
            playing = f", and version {entrant.current.version} is already its current one" if entrant.current else ""
            raise InputError(f"There is nothing to restore: {entrant.name} isn't withdrawn{playing}.")
        if by_entrant:
            require_admitted(league, entrant, arrived)
            report = f"Restored version {version}."
            done = Submission(
                entrant=entrant.id,
                arrived=stored_time(arrived),
                kind="restore",
                state="accepted",
                version=version,
                report=report,
            )
            put_submission(league.store, done)
        restore_version(league, entrant, bot_id, "at its own request" if by_entrant else "by the organiser")
    league.refresh_leaderboard()
    return get_entrant(league, entrant.id)


def restore_version(league: League, entrant: Entrant, bot_id: int | None, how: str) -> None:
    """Make the version current again, and add that to the history. The caller must hold a transaction."""
    set_current(league.store, entrant, bot_id, restored=True)
    version = "" if bot_id is None else f" to version {entrant.versions[bot_id].version}"
    league.store.add_act("restore", entrant.name, f"{entrant.name} was restored{version} {how}.")


def set_closed(league: League, closed: bool) -> bool:
    """Close or open submissions, and return whether that changed anything."""
    with league.store.database.transaction():
        if is_closed(league) == closed:
            return False
        kind, done = ("close", "closed") if closed else ("open", "opened")
        league.store.add_act(kind, None, f"Submissions were {done}.")
    return True


def _id_of_version(entrant: Entrant, version: int) -> int:
    for bot_id, entry in entrant.versions.items():
        if entry.version == version:
            return bot_id
    latest = f"Its latest is {len(entrant.versions)}." if entrant.versions else "None has been accepted."
    raise InputError(f"{entrant.name} has no version {version}. {latest}")


def _rename_anchor(folder: Path, old: str, new: str) -> None:
    """If league.toml anchors the ratings on this entrant, make it go on doing so."""
    anchor = load_league_settings(folder).anchor
    if anchor and anchor.bot == old:
        with editing_toml(folder / CONFIG) as document:
            document[next(key for key in document if key.strip().lower() == "anchor")] = f"{new}={anchor.rating:.15g}"
