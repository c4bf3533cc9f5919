"""A competition's field is its bots, copied, built and known to start, with the conditions that they play under."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import trio

from arena.competitions.pairing import RoundSetup
from arena.errors import InputError
from arena.play.launch import Conditions
from arena.play.pool import Pool
from arena.play.preparing import conditions_for, copy_bots, copy_version, ready_bots
from arena.programs import format_1
from arena.programs.contents import file_state, list_files
from arena.programs.house import ready_made_names
from arena.programs.sources import HOUSE, Source
from arena.programs.versions import SOURCE, Bot, Version
from arena.progress import OnProgress, ignore
from arena.results.store import Entry
from arena.settings import Settings
from arena.text import unique
from arena.values import MAX_NAME


@dataclass(frozen=True)
class Field:
    bots: dict[int, Bot]  # These play. They are keyed by their ids in the store.
    conditions: Conditions
    new_entries: dict[int, Entry] = field(default_factory=dict)  # The store is to be given these, skipped bots too.

    def setup(self) -> RoundSetup:
        conditions = self.conditions
        return RoundSetup(tuple(self.bots), conditions.rules.sides, conditions.limits, conditions.sandbox is not None)

    def with_copies(self, originals: Sequence[int]) -> "Field":
        """Add a copy of each of these bots, to fill a table."""
        bots, entries = dict(self.bots), dict(self.new_entries)
        for original in originals:
            number = max([*bots, *entries]) + 1
            bots[number] = variant(bots[original], bots.values())
            entries[number] = Entry.of(bots[number])
        return Field(bots, self.conditions, entries)


def variant(bot: Bot, others: Iterable[Bot], suffix: str = "", variables: Mapping[str, object] | None = None) -> Bot:
    """Return another player of the same version, with a name that none of the others has."""
    name = unique([*(other.name for other in others), bot.name[: MAX_NAME - len(suffix)] + suffix])[-1]
    return replace(bot, name=name, env=bot.env | {key: str(value) for key, value in (variables or {}).items()})


async def new_field(
    settings: Settings, pool: Pool, progress: OnProgress, check: Callable[[Sequence[Bot]], None] = ignore
) -> Field:
    """Make the field that the settings name. `check` sees the bots before any is built."""
    if not settings.bots:
        names = await trio.to_thread.run_sync(ready_made_names)
        # House bots are repeated if there are too few to fill a table.
        places = range(max(settings.rules.sides, len(names)))
        settings = replace(settings, bots=tuple(HOUSE + names[place % len(names)] for place in places))
    bots = dict(enumerate(await copy_bots(settings, pool.cleanup, progress)))
    check(list(bots.values()))
    conditions = conditions_for(settings, bots.values())
    ready = await ready_bots(pool, conditions, bots, progress, settings.skip_broken, keep=not settings.dry_run)
    return Field(ready, conditions, {number: Entry.of(bot) for number, bot in bots.items()})


async def stored_field(
    entries: Mapping[int, Entry], began: str, settings: Settings, pool: Pool, progress: OnProgress
) -> Field:
    """Make the field of some stored bots again, from their sources. Refuse if those have changed since `began`."""

    async def bot_of(entry: Entry) -> Bot:
        # A branch may have moved on, but the commit that played is still there.
        place = f"{entry.source.partition('#')[0]}#{entry.commit}" if entry.commit else entry.source
        version = await copy_version(Source(place, entry.command), settings.sandbox, pool.cleanup, progress)
        return Bot(entry.name, version, entry.env, await bot_of(entry.partner) if entry.partner else None)

    bots = {number: await bot_of(entry) for number, entry in entries.items()}
    if not settings.allow_changed:
        await trio.to_thread.run_sync(_require_unchanged, entries, bots, began)
    conditions = conditions_for(settings, bots.values())
    return Field(await ready_bots(pool, conditions, bots, progress), conditions)


def _require_unchanged(entries: Mapping[int, Entry], bots: Mapping[int, Bot], began: str) -> None:
    pairs = (zip(bot.pair, (entries[number], entries[number].partner), strict=False) for number, bot in bots.items())
    changed = [bot for pair in pairs for bot, entry in pair if entry and not _is_same(entry, bot.version)]
    if changed:
        newer = [name for bot in changed for name in _written_since(bot.version, datetime.fromisoformat(began))]
        hint = f" (see {', '.join(newer[:5])})" if newer else ""
        raise InputError(
            f"The files of {', '.join(bot.name for bot in changed)} have changed since the tournament began{hint}, "
            "so it would mix two versions. Put them back, or pass --allow-changed."
        )


def _is_same(entry: Entry, version: Version) -> bool:
    if entry.sha256 in (version.sha256, *version.grew_from):
        return True
    return format_1.hash_in_place(Path(entry.source), entry.hashed_files, bool(entry.build)) == entry.sha256


def _written_since(version: Version, moment: datetime) -> list[str]:
    if not version.source or not (path := version.source.path):
        return []
    folder = version.home or (path if path.is_dir() else path.parent)
    names = list_files(version.folder / SOURCE)
    return [name for name in names if file_state(str(folder / name))[1] / 1e9 > moment.timestamp()]
