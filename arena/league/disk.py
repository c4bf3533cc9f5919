"""A league's disk is shared among its entrants, and no version may take the room that others need.

An entrant's share is `disk_per_entrant`, or a quarter of the whole disk if that is less. Neither changes from one
moment to the next, so passing it is the bot's doing, and is refused. A disk that is short only delays an upload.

An entrant's sources are always kept, and so are its waiting uploads and the builds that are in play. Other builds are
dropped when their entrant is over its share, or the disk is short. Such a version is built again if it is needed.
The files and matches of checks and trials that have ended are dropped before those.
"""

import shutil
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.files import disk_used, remove_folder
from arena.league.entrants import Entrant, get_entrant
from arena.league.folder import CHECKS, UPLOADS, League
from arena.league.submissions import decided_checks, pending_submissions
from arena.programs.versions import BUILT, PACKAGES, SOURCE
from arena.text import size

SPARE_DISK = 256 << 20  # Uploads and builds leave this much for the database.
CHECKS_KEPT = 10
_COPIES = 3
_LEAST_SHARES = 4
_SMALL = 32 << 20  # A version of this size is kept even if the disk then has no room for the largest upload.


class OverShare(InputError):
    """The entrant has no room left for this."""


def share_of(league: League) -> int:
    return min(league.settings.disk_per_entrant << 20, shutil.disk_usage(league.folder).total // _LEAST_SHARES)


def room_for_uploads(league: League) -> int:
    """Return the free disk that a server needs in order to take an upload, with its source and its build."""
    return SPARE_DISK + (_COPIES * league.settings.max_size << 20)


def room_left(league: League, entrant: Entrant | None, incoming: int, judged: int = 0) -> int:
    """Return the bytes that the entrant has left, after `incoming` more. The upload `judged` is about to go."""
    kept, share = incoming, share_of(league)
    if entrant:
        in_competition = _in_competition(league)
        for bot, entry in entrant.versions.items():
            folder = league.folder / entry.source
            kept += disk_used(folder if bot in in_competition else folder / SOURCE)
        waiting = [
            one.id for one in pending_submissions(league.store) if one.entrant == entrant.id and one.id != judged
        ]
        kept += sum(disk_used(league.folder / place / str(number)) for number in waiting for place in (UPLOADS, CHECKS))
    if kept > share:
        raise OverShare(
            f"With its earlier versions and waiting uploads it would take {size(kept)}, and an entrant may have "
            f"{size(share)}. Send less, or ask the organiser to raise disk_per_entrant."
        )
    return share - kept


def require_room_to_keep(league: League, version: Path) -> None:
    """Raise if keeping this version would stop others' uploads, or play. That is the arena's trouble."""
    make_room(league)
    taken, free = disk_used(version), shutil.disk_usage(league.folder).free
    if free < (room_for_uploads(league) if taken > _SMALL else min(SPARE_DISK, taken)):
        raise ArenaError(f"The disk is too full to keep a version of {size(taken)}, and still take others.")


def make_room(league: League) -> None:
    """While the disk is short, drop the large checks that have ended, and then the builds that aren't in play."""
    pending = {str(one.id) for one in pending_submissions(league.store)}
    for folder in (league.folder / CHECKS).glob("*"):
        if shutil.disk_usage(league.folder).free >= room_for_uploads(league):
            return
        if folder.name not in pending and disk_used(folder) > _SMALL:
            remove_folder(folder)
    in_play = {*league.current(), *_in_competition(league)}
    for bot, entry in enumerate(league.store.entries()):
        if shutil.disk_usage(league.folder).free >= room_for_uploads(league):
            return
        if bot not in in_play and disk_used(league.folder / entry.source) > _SMALL:
            _drop_build(league.folder / entry.source)


def drop_old_builds(league: League, entrant: Entrant) -> None:
    folders = {bot: league.folder / entry.source for bot, entry in entrant.versions.items()}
    excess = sum(map(disk_used, folders.values())) - share_of(league)
    _drop_old_checks(league, entrant.id, -excess)
    in_play = {entrant.current_id, *_in_competition(league)}
    for bot, folder in folders.items():
        if excess > 0 and bot not in in_play:
            excess -= _drop_build(folder)


def clear_after_check(league: League, entrant: int, version: Path) -> None:
    """Drop the build of a check that is ending, and the entrant's older checks that no longer fit beside it."""
    _drop_build(version)
    versions = get_entrant(league, entrant).versions.values()
    taken = sum(map(disk_used, [version.parent, *(league.folder / entry.source for entry in versions)]))
    if taken > share_of(league):
        remove_folder(version.parent)
    _drop_old_checks(league, entrant, share_of(league) - taken, but=version.parent)


def _drop_old_checks(league: League, entrant: int, room: int, but: Path | None = None) -> None:
    folders = (league.folder / CHECKS / str(number) for number in decided_checks(league.store, entrant))
    for count, folder in enumerate(
        [folder for folder in folders if folder != but and folder.exists()], 2 if but else 1
    ):
        if (room := room - disk_used(folder)) < 0 or count > CHECKS_KEPT:
            remove_folder(folder)


def _drop_build(version: Path) -> int:
    """Remove a version's build, and return the bytes that it took. Its record keeps its packages' exact versions."""
    taken = sum(disk_used(version / part) for part in (BUILT, PACKAGES))
    for part in (BUILT, PACKAGES):
        remove_folder(version / part)
    return taken


def _in_competition(league: League) -> tuple[int, ...]:
    return competition.field if (competition := league.state().under_way) else ()
