"""From a submission to an entrant's current version: copy, repair, build, check, and only then accept."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import trio

from arena.errors import ArenaError, InputError
from arena.execution.pool import Pool
from arena.league.folder import League
from arena.league.versions import IncomingVersion, check_version, keep_version, receive_version
from arena.pairing.round import timestamp
from arena.progress import OnProgress
from arena.storage.entries import Entry


async def submit(
    league: League, source: str, name: str | None, author: str | None, pool: Pool, report: OnProgress
) -> Entry:
    async with contextlib.AsyncExitStack() as stack:
        try:
            incoming = await stack.enter_async_context(receive_version(league, source))
        except InputError as error:
            raise InputError(f"The submission is refused. {error}") from None
        entrant = name or incoming.bot.name
        _next_version(league.store.entries(), entrant, replacing=name is not None)
        if not await check_version(league, incoming, entrant, pool, report):
            raise ArenaError(f"The submission is refused, because {entrant} failed a check. The league is unchanged.")
        return await trio.to_thread.run_sync(_accept, league, incoming, entrant, author, name is not None)


def _accept(league: League, incoming: IncomingVersion, name: str, author: str | None, replacing: bool) -> Entry:
    with league.changing_entrants():
        entries = league.store.entries()
        version = _next_version(entries, name, replacing)
        earlier = [old.bot.author for old in entries if old.bot.name == name]
        bot = keep_version(league, incoming, len(entries), name, version)
        bot = replace(bot, author=author or bot.author or "".join(earlier[-1:]))
        entry = Entry(bot, incoming.sha256, version, timestamp(), incoming.commit)
        league.store.put_entry(len(entries), entry)
    return entry


def _next_version(entries: Sequence[Entry], name: str, replacing: bool) -> int:
    taken = [entry.bot.name for entry in entries if entry.bot.name.casefold() == name.casefold()]
    if taken and not (replacing and taken[0] == name):
        raise InputError(
            f"The name {taken[0]!r} is taken. To replace that entrant's bot, pass exactly that as --name. "
            "For a new entrant, pass another."
        )
    return len(taken) + 1
