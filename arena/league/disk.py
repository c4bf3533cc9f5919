"""A league's disk is shared among its entrants. Each has `disk_per_entrant`, and no build may take what others need.

An entrant's sources are always kept, and so are its waiting uploads and the builds that are in play. Its other builds
are dropped, oldest first, when it is over its share. Such a version is built again if it is ever needed.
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
COPIES = 3  # An upload is taken only if the disk has room for it, its source and its build, each of `max_size`.
_SMALL = 1 << 20


class OverShare(InputError):
    """The entrant has no room left for this."""


def room_left(league: League, entrant: Entrant | None, incoming: int, judged: int = 0) -> int:
    """Return the bytes that the entrant has left, after `incoming` more. The upload `judged` is about to go."""
    kept, share = incoming, league.settings.disk_per_entrant << 20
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


def room_for_build(league: League, entrant: Entrant | None, source: Path, judged: int) -> int:
    """Return the most that a new version's build may take: its entrant's room, within half of the free disk."""
    half_of_free = (shutil.disk_usage(league.folder).free - SPARE_DISK) // 2
    promised = COPIES * league.settings.max_size << 20
    return min(room_left(league, entrant, disk_used(source), judged), max(half_of_free, promised))


def require_spare_disk(version: Path) -> None:
    """Raise if keeping this version would leave too little for play. That is the arena's trouble, and not the bot's."""
    if shutil.disk_usage(version).free < SPARE_DISK and disk_used(version) > _SMALL:
        raise ArenaError("The disk is too full to keep another version.")


def drop_old_builds(league: League, entrant: Entrant) -> None:
    folders = {bot: league.folder / entry.source for bot, entry in entrant.versions.items()}
    excess = sum(map(disk_used, folders.values())) - (league.settings.disk_per_entrant << 20)
    in_play = {entrant.current_id, *_in_competition(league)}
    for folder in (folder for bot, folder in folders.items() if bot not in in_play):
        if excess <= 0:
            return
        for part in (BUILT, PACKAGES):
            excess -= disk_used(folder / part)
            remove_folder(folder / part)


def _in_competition(league: League) -> tuple[int, ...]:
    return competition.field if (competition := league.state().under_way) else ()
