"""From a submission to an entrant's current version: copy, repair, build, check, and only then accept."""

import contextlib
import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.league.admission import NotAdmitted, now, require_not_withdrawn, stored_time, why_late
from arena.league.entrants import get_entrant, join, restore_version
from arena.league.folder import SOURCE, League
from arena.league.names import NameTaken, free_name, look_alike, taken
from arena.league.versions import IncomingVersion, check_version, keep_version, receive_version
from arena.programs.manifest import MANIFEST
from arena.progress import OnProgress, ProgressEvent
from arena.storage.entrants import Entrant, read_entrants, set_benchmark, set_current
from arena.storage.entries import Entry
from arena.storage.history import add_act
from arena.storage.submissions import State


@dataclass(frozen=True)
class Request:
    source: str
    # An entrant's id, or the name of an entrant that may be new. None: a new one, with the bot's own name.
    entrant: int | str | None = None
    author: str | None = None
    arrived: datetime = field(default_factory=now)
    check_only: bool = False
    benchmark: bool = False
    late: bool = False  # Recorded with the version, and in the history.
    ends_withdrawal: bool = False


@dataclass(frozen=True)
class Outcome:
    state: State  # accepted, unchanged, passed or refused
    summary: str  # For the bot's author.
    entry: Entry | None = None  # The version that is now current, if it was accepted or unchanged.
    bad_source: bool = False  # It was refused before any check.
    checks: tuple[str, ...] = ()  # The lines that were reported on the way.

    @property
    def report(self) -> str:
        return "\n".join([*self.checks, *[""] * bool(self.checks), self.summary])


async def submit_as_organiser(league: League, request: Request, pool: Pool, report: OnProgress) -> Outcome:
    """Here `request.late` only allows it to be late. The daily limit doesn't apply."""
    reason = await trio.to_thread.run_sync(why_late, league, request.arrived)
    if reason and not request.late:
        raise NotAdmitted(f"{reason} To make an exception, which is recorded, pass --late.")
    return await submit(league, replace(request, late=bool(reason), ends_withdrawal=True), pool, report)


async def submit(league: League, request: Request, pool: Pool, report: OnProgress) -> Outcome:
    """The caller has judged its time. Whatever is wrong with the bot is an outcome, and not an error."""
    lines: list[str] = []

    def keep_and_report(event: ProgressEvent) -> None:
        lines.extend(str(event).splitlines())
        report(event)

    async with contextlib.AsyncExitStack() as stack:
        try:
            incoming = await stack.enter_async_context(receive_version(league, request.source))
        except InputError as error:
            return Outcome("refused", f"The submission is refused. {error}", bad_source=True)
        name, entrant = await trio.to_thread.run_sync(_identify, league, request, incoming)
        known = _same_version(entrant, incoming)
        needs_check = request.check_only or known is None
        if needs_check and not await check_version(league, incoming, name, pool, keep_and_report):
            outcome = Outcome(
                "refused", f"The submission is refused, because {name} failed a check. The league is unchanged."
            )
        elif request.check_only:
            outcome = Outcome("passed", f"{name} passed every check. It hasn't been entered.")
        else:
            outcome = await trio.to_thread.run_sync(_enter, league, request, incoming)
    return replace(outcome, checks=tuple(lines))


def _identify(league: League, request: Request, incoming: IncomingVersion) -> tuple[str, Entrant | None]:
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


def _same_version(entrant: Entrant | None, incoming: IncomingVersion) -> int | None:
    """The id of its version with the same files. An older league may have several, and then the current one wins."""
    if entrant is None:
        return None
    same = [bot for bot, entry in entrant.versions.items() if entry.sha256 == incoming.sha256]
    return max(same, key=lambda bot: (bot == entrant.current_id, bot), default=None)


def _enter(league: League, request: Request, incoming: IncomingVersion) -> Outcome:
    store, contents = league.store, _contents_sha256(incoming.folder / SOURCE)
    with league.changing_entrants(), store.database.transaction():
        name, entrant = _identify(league, request, incoming)  # Again, since a check takes time.
        entrant = entrant or join(league, name)
        if not request.ends_withdrawal:
            require_not_withdrawn(entrant)
        before, bot_id = entrant.current, _same_version(entrant, incoming)
        state: State = "accepted"
        if bot_id is None:
            bot_id = _add_version(league, entrant, request, incoming, contents)
            summary = "Accepted {name} as version {version}, with SHA-256 {sha256}."
        elif bot_id != entrant.current_id or entrant.withdrawn:
            restore_version(league, entrant, bot_id, "by submitting the same files")
            summary = "Restored {name} to version {version}, which has the same files, with the matches that it has."
        else:
            state, summary = "unchanged", "Unchanged: these are the files of {name}'s current version, {version}."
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
