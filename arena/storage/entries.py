"""A stored bot, and its row in the database."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Row

from arena.programs.bot import Bot


@dataclass(frozen=True)
class Entry:
    """A stored bot, whose id is its place in `Store.entries()`."""

    bot: Bot
    sha256: str  # Of its files.
    # The rest is for a league, where each version of an entrant is an entry.
    version: int | None = None
    submitted: str | None = None
    commit: str | None = None
    withdrawn: bool = False
    benchmark: bool = False  # It plays and is rated, but takes no rank.
    restored: bool = False  # It is its entrant's current version, whatever later ones there are.
    late: bool = False
    contents_sha256: str = ""  # Of its files without their names or bot.toml, to notice copies.
    former_names: tuple[str, ...] = ()  # Its entrant's, since it was submitted. Oldest first.


def current_entries(entries: Sequence[Entry]) -> dict[str, int]:
    """By name, the id of each entrant's current version, withdrawn or not."""
    latest = {entry.bot.name: number for number, entry in enumerate(entries)}
    return latest | {entry.bot.name: number for number, entry in enumerate(entries) if entry.restored}


def entry_row(number: int, entry: Entry) -> dict[str, object]:
    bot = entry.bot
    return {
        "id": number,
        "name": bot.name,
        "author": bot.author,
        "sha256": entry.sha256,
        "house": bot.house,
        "folder": json.dumps(bot.folder),
        "run": json.dumps(bot.run),
        "build": json.dumps(bot.build),
        "env": json.dumps(bot.env),
        "files": json.dumps(bot.files),
        "version": entry.version,
        "submitted": entry.submitted,
        "git_commit": entry.commit,
        "withdrawn": entry.withdrawn,
        "benchmark": entry.benchmark,
        "browser_play": bot.browser_play,
        "restored": entry.restored,
        "late": entry.late,
        "contents_sha256": entry.contents_sha256,
        "former_names": json.dumps(entry.former_names),
    }


def read_entry(row: Row) -> Entry:
    files = json.loads(row["files"])
    bot = Bot(
        name=row["name"],
        folder=json.loads(row["folder"]),
        run=tuple(json.loads(row["run"])),
        build=tuple(json.loads(row["build"])),
        env=json.loads(row["env"]),
        author=row["author"],
        house=row["house"],
        files=None if files is None else tuple(files),
        browser_play=bool(row["browser_play"]),
    )
    return Entry(
        bot,
        row["sha256"],
        row["version"],
        row["submitted"],
        row["git_commit"],
        bool(row["withdrawn"]),
        bool(row["benchmark"]),
        bool(row["restored"]),
        bool(row["late"]),
        row["contents_sha256"],
        tuple(json.loads(row["former_names"])),
    )
