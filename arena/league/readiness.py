"""A league's stored versions are made ready to play here, and what becomes of each is recorded."""

from collections.abc import Collection, Mapping

import trio

from arena.competitions.field import Field
from arena.errors import InputError
from arena.league.disk import drop_old_builds
from arena.league.entrants import read_entrants, set_broken
from arena.league.folder import League
from arena.play.launch import Conditions
from arena.play.pool import Pool
from arena.play.preparing import find_broken_bots
from arena.programs.versions import Bot
from arena.progress import OnProgress
from arena.results.store import Entry, Store


async def ready_versions(
    league: League,
    entries: Mapping[int, Entry],
    conditions: Conditions,
    pool: Pool,
    progress: OnProgress,
    started: Collection[Bot] = (),
) -> tuple[Field, dict[int, str]]:
    """Return the field of those that start, in the order given, and what is wrong with each of the others.

    A bot in `started` is known to start, so only its files are checked.
    """
    bots: dict[int, Bot] = {}
    broken: dict[int, str] = {}

    def read_versions() -> None:
        for number, entry in entries.items():
            try:
                bots[number] = league.bot(entry)
            except InputError as error:
                broken[number] = f"{entry.name} is broken. {error}"

    def record() -> None:
        set_broken(league.store, entries, broken)
        if rebuilt := {
            entry.name for number, entry in entries.items() if number in untried and entry.sha256 in pool.rebuilt
        }:
            record_builds(league.store, pool)
            for entrant in read_entrants(league.store).values():
                if entrant.name in rebuilt:
                    drop_old_builds(league, entrant)

    await trio.to_thread.run_sync(read_versions)
    untried = {number: bot for number, bot in bots.items() if bot not in started}
    broken |= await find_broken_bots(pool, conditions, untried, progress)
    if league.store.database.is_writable:
        await trio.to_thread.run_sync(record)
    return Field({number: bot for number, bot in bots.items() if number not in broken}, conditions), broken


def record_builds(store: Store, pool: Pool) -> None:
    """Add to the history each version that has played from another build than the one that was accepted."""
    if not pool.rebuilt:
        return
    said = {(act.entrant, act.text) for act in store.history()}
    where = "here" if pool.here else "on a machine of the cluster"
    for entry in store.entries():
        text = f"Version {entry.version} of {entry.name} was built again {where}, from its accepted source."
        if entry.sha256 in pool.rebuilt and (entry.name, text) not in said:
            store.add_act("build", entry.name, text)
