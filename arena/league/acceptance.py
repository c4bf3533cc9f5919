"""Whose a submission is, whether it is new, and storing it as the current version."""

import hashlib
from dataclasses import replace
from pathlib import Path

from arena.league.admission import require_not_withdrawn, stored_time
from arena.league.entrants import get_entrant, join, restore_version
from arena.league.folder import League
from arena.league.names import NameTaken, free_name, look_alike, taken
from arena.league.request import Outcome, Request
from arena.league.versions import IncomingVersion, keep_version
from arena.programs.manifest import MANIFEST
from arena.programs.stored_version import SOURCE, altered
from arena.storage.entrants import Entrant, read_entrants, set_benchmark, set_current
from arena.storage.entries import Entry
from arena.storage.history import add_act
from arena.storage.submissions import State
from arena.system.cleanup import remove_folder


def identify(league: League, request: Request, incoming: IncomingVersion) -> tuple[str, Entrant | None]:
    """The entrant's name, and the entrant unless it is new."""
    if isinstance(request.entrant, int):
        entrant = get_entrant(league, request.entrant)
        return entrant.name, entrant
    name = request.entrant or incoming.bot.name
    other = look_alike(name, read_entrants(league.store).values())
    if other and other.name != request.entrant:
        advice = "To replace that entrant's bot, pass exactly that as --name. For a new entrant, pass another."
        raise NameTaken(f"{taken(name, other)} {advice}")
    return name if other else free_name(name, ()), other


def same_version(entrant: Entrant | None, incoming: IncomingVersion) -> int | None:
    """The id of its version with the same files. An older league may have several, and then the current one wins."""
    if entrant is None:
        return None
    same = [bot for bot, entry in entrant.versions.items() if entry.sha256 == incoming.sha256]
    return max(same, key=lambda bot: (bot == entrant.current_id, bot), default=None)


def is_intact(league: League, entry: Entry) -> bool:
    version = league.folder / entry.bot.folder
    return (version / SOURCE).is_dir() and not altered(version, entry.sha256)


def accept(league: League, request: Request, incoming: IncomingVersion, checked: bool) -> Outcome:
    """It needn't have been checked if an intact version has the same files."""
    store, contents = league.store, _contents_sha256(incoming.folder / SOURCE)
    with league.changing_entrants(), store.database.transaction():
        name, entrant = identify(league, request, incoming)  # Again, since a check takes time.
        entrant = entrant or join(league, name)
        if not request.ends_withdrawal:
            require_not_withdrawn(entrant)
        before, bot_id = entrant.current, same_version(entrant, incoming)
        state: State = "accepted"
        if bot_id is None:
            bot_id = _add_version(league, entrant, request, incoming, contents)
            summary = "Accepted {name} as version {version}, with SHA-256 {sha256}."
        elif bot_id != entrant.current_id or entrant.withdrawn:
            restore_version(league, entrant, bot_id, "by submitting the same files")
            summary = "Restored {name} to version {version}, which has the same files, with the matches that it has."
        else:
            state, summary = "unchanged", "Unchanged: these are the files of {name}'s current version, {version}."
        if checked and bot_id in entrant.versions and not is_intact(league, entrant.versions[bot_id]):
            _replace_copy(league, bot_id, incoming)
            summary += " Its stored copy had been altered, and is mended."
        entry = _label(league, entrant, bot_id, request, late=request.late and state == "accepted")
    if before and (before.restored or entry.restored or before.benchmark != entry.benchmark) and before != entry:
        league.refresh_leaderboard()
    return Outcome(state, summary.format(name=name, version=entry.version, sha256=entry.sha256), entry)


def _add_version(league: League, entrant: Entrant, request: Request, incoming: IncomingVersion, contents: str) -> int:
    store, before = league.store, entrant.current
    bot_id, version = len(store.entries()), len(entrant.versions) + 1
    bot = keep_version(league, incoming, bot_id, entrant.name, version)
    entry = Entry(
        replace(bot, author=bot.author or (before.bot.author if before else "")),
        incoming.sha256,
        version,
        stored_time(request.arrived),
        incoming.commit,
        benchmark=bool(before and before.benchmark),
        contents_sha256=contents,
    )
    store.put_entry(bot_id, entry)
    set_current(store, entrant, bot_id, restored=False)
    if entrant.withdrawn:
        add_act(store, "restore", entrant.name, f"{entrant.name} came back with a new version, {version}.")
    return bot_id


def _replace_copy(league: League, bot_id: int, incoming: IncomingVersion) -> None:
    entry = league.store.entries()[bot_id]
    remove_folder(league.folder / entry.bot.folder)
    bot = keep_version(league, incoming, bot_id, entry.bot.name, entry.version or 1)
    league.store.put_entry(bot_id, replace(entry, bot=replace(bot, author=entry.bot.author)))


def _label(league: League, entrant: Entrant, bot_id: int, request: Request, late: bool) -> Entry:
    """Gives the version the request's author, lateness and standing as a benchmark."""
    store, entry = league.store, league.store.entries()[bot_id]
    if request.benchmark and not entry.benchmark:
        set_benchmark(store, entrant)
        add_act(store, "benchmark", entrant.name, f"{entrant.name} was made a benchmark, which takes no rank.")
    if late:
        add_act(store, "late", entrant.name, f"Version {entry.version} of {entrant.name} was accepted late.")
    bot = replace(entry.bot, author=request.author or entry.bot.author)
    entry = replace(entry, bot=bot, late=entry.late or late, benchmark=entry.benchmark or request.benchmark)
    store.put_entry(bot_id, entry)
    return entry


def _contents_sha256(source: Path) -> str:
    """Renaming a file, or changing the author in bot.toml, doesn't change it."""
    digests = []
    for path in source.rglob("*"):
        if path.is_file() and not path.is_symlink() and path != source / MANIFEST:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest() if digests else ""
