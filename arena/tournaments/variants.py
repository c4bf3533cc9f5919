"""Further players of a bot that is already built, under other names and with other values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from arena.programs.bot import Bot
from arena.settings.values import MAX_NAME
from arena.storage.entries import Entry
from arena.text import unique
from arena.tournaments.field import Field


def variant(field: Field, original: int, suffix: str, values: Mapping[str, float]) -> tuple[Entry, Bot]:
    """As it is stored, and as it plays. Its name differs from all those in the field."""
    entry, bot = field.entries[original], field.bots[original]
    name = unique([*(other.name for other in field.bots.values()), bot.name[: MAX_NAME - len(suffix)] + suffix])[-1]
    env = {key: str(value) for key, value in values.items()}
    stored = replace(entry, bot=replace(entry.bot, name=name, env=entry.bot.env | env))
    return stored, replace(bot, name=name, env=bot.env | env)


def with_copies(field: Field, originals: Sequence[int]) -> Field:
    """To fill a table."""
    for original in originals:
        entry, bot = variant(field, original, "", {})
        field = replace(field, entries=[*field.entries, entry], bots=field.bots | {len(field.entries): bot})
    return field
