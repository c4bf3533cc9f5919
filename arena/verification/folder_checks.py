"""Checks on what only a results folder has."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arena.programs.stored_version import SOURCE, altered
from arena.records.exported import Mismatch
from arena.records.outcomes import Outcomes
from arena.storage.database import damaged
from arena.storage.entries import Entry
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store
from arena.text import counted
from arena.verification.leaderboard_files import LeaderboardFiles

_ROWS_AT_ONCE = 50_000


def check_database(store: Store) -> None:
    ((verdict,),) = store.database.query("PRAGMA integrity_check(1)")
    if verdict != "ok":
        raise damaged(store.database.path, verdict.splitlines()[-1])


def check_summaries(store: Store, stored: Outcomes, replayed: Outcomes) -> None:
    """Standings and lists of matches are made from these, and never from the moves."""
    if (wrong := stored.match[(stored.sides != replayed.sides).any(axis=1)]).size:
        raise Mismatch(f"Match {wrong[0]}: its stored summary doesn't follow from its moves and faults.")
    query = "SELECT match, bot, rank, fault FROM participations WHERE match BETWEEN ? AND ?"
    for at in range(0, len(replayed.match), _ROWS_AT_ONCE):
        numbers, sides = replayed.match[at : at + _ROWS_AT_ONCE], replayed.sides[at : at + _ROWS_AT_ONCE].ravel()
        columns = np.repeat(numbers, replayed.sides.shape[1]), sides["bot"], sides["rank"], sides["fault"]
        due = set(zip(*(column.tolist() for column in columns), strict=True))
        if lacking := due.difference(store.database.query(query, [int(numbers[0]), int(numbers[-1])])):
            raise Mismatch(f"Match {min(lacking)[0]}: its entry in the list of who played doesn't follow from it.")


def check_versions(folder: Path, entries: Sequence[Entry]) -> str:
    """A league's results may be passed on without its entrants' files."""
    if not (versions := folder / "versions").is_dir():
        return "Not checked: the entrants' files, because the folder has no versions/."
    for entry in entries:
        version, title = folder / entry.bot.folder, f"Version {entry.version} of {entry.bot.name}"
        if version.parent != versions or not (version / SOURCE).is_dir():
            raise Mismatch(f"{title} is missing from {versions}.")
        if problem := altered(version, entry.sha256):
            raise Mismatch(f"{title} was altered. {problem}")
    return f"The files of {counted(len(entries), 'stored version')} fit their hashes."


def is_outdated(files: LeaderboardFiles, stored: Snapshot) -> bool:
    """A folder's leaderboard is written when play stops, so later play leaves it behind."""
    if _fits(files, stored, ignored=["name"]):
        return False
    matches, rounds = files.claim.get("matches"), len(stored.rounds)
    if files.claim.get("complete") is False and isinstance(matches, int):
        under_way = rounds > 1 and (stored.more_to_come or not stored.is_complete(stored.rounds[-1]))
        if matches < len((stored.outcomes if under_way else stored.counted()).match):
            return True
    earlier = map(stored.after, reversed(range(rounds + stored.more_to_come)))
    return any(_fits(files, snapshot, ignored=["name", "complete"]) for snapshot in earlier)


def _fits(files: LeaderboardFiles, snapshot: Snapshot, ignored: Sequence[str]) -> bool:
    same_size = files.claim.get("matches") == len(snapshot.counted().match)  # Far quicker than fitting ratings.
    return same_size and not files.difference(snapshot.leaderboard(files.method), ignored)
