"""A league's disk is shared among its entrants, and no version may take the room that others need.

An entrant's share is `disk_per_entrant`, or a quarter of the whole disk if that is less. Neither changes from one
moment to the next, so passing it is the bot's doing, and is refused. A disk that is short only delays an upload.

An entrant's sources are always kept, and so are its waiting uploads and the builds that are in play. Other builds are
dropped when their entrant is over its share, or the disk is short. Such a version is built again if it is needed.
"""

import shutil
from pathlib import Path

from arena.errors import ArenaError, InputError
from arena.files import disk_used, remove_folder
from arena.league.entrants import Entrant
from arena.league.folder import UPLOADS, League
from arena.league.submissions import pending_submissions
from arena.programs.versions import BUILT, PACKAGES, SOURCE
from arena.text import size

SPARE_DISK = 256 << 20  # Uploads and builds leave this much for the database.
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
        waiting = (
            one.id for one in pending_submissions(league.store) if one.entrant == entrant.id and one.id != judged
        )
        kept += sum(disk_used(league.folder / UPLOADS / str(number)) for number in waiting)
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
    """While the disk is short, drop the builds that aren't in play, oldest first."""
    in_play = {*league.current(), *_in_competition(league)}
    for bot, entry in enumerate(league.store.entries()):
        if shutil.disk_usage(league.folder).free >= room_for_uploads(league):
            return
        if bot not in in_play and disk_used(league.folder / entry.source) > _SMALL:
            _drop_build(league.folder / entry.source)


def drop_old_builds(league: League, entrant: Entrant) -> None:
    folders = {bot: league.folder / entry.source for bot, entry in entrant.versions.items()}
    excess = sum(map(disk_used, folders.values())) - share_of(league)
    in_play = {entrant.current_id, *_in_competition(league)}
    for bot, folder in folders.items():
        if excess > 0 and bot not in in_play:
            excess -= _drop_build(folder)


def _drop_build(version: Path) -> int:
    """Remove a version's build, and return the bytes that it took. Its record keeps its packages' exact versions."""
    taken = sum(disk_used(version / part) for part in (BUILT, PACKAGES))
    for part in (BUILT, PACKAGES):
        remove_folder(version / part)
    return taken


def _in_competition(league: League) -> tuple[int, ...]:
    return competition.field if (competition := league.state().under_way) else ()
