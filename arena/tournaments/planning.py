"""From settings to a new tournament's schedule and folder."""

import math
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from arena.errors import InputError, suggest
from arena.pairing.tables import MOST_TABLES, Table, all_tables, fewest_tables
from arena.programs.bot import Bot
from arena.settings.tournament import Settings
from arena.text import counted, slug


def check_field(bots: Sequence[Bot], settings: Settings) -> None:
    sides = settings.rules.sides
    names = [bot.name for bot in bots]
    if len(bots) < sides:
        have = f"there {'is' if len(bots) == 1 else 'are'} {counted(len(bots), 'bot')}"
        raise InputError(f"This game has {sides} sides, and {have}. Name {sides} or more; a bot may be repeated.")
    if settings.gauntlet is not None and settings.gauntlet not in names:
        raise InputError(
            f"The gauntlet's bot, {settings.gauntlet!r}, isn't playing. {suggest(settings.gauntlet, names)}"
        )
    require_anchor(settings, names)
    if settings.pairing != "round-robin":
        return
    fixed = settings.gauntlet is not None
    if settings.max_tables is None and (tables := math.comb(len(bots) - fixed, sides - fixed)) > MOST_TABLES:
        raise InputError(
            f"{len(bots)} bots make {tables:,} tables, which is too many. "
            "Sample them with --max-tables, or use --pairing adaptive."
        )
    if settings.max_tables is not None and settings.max_tables < (fewest := fewest_tables(len(bots), sides)):
        raise InputError(
            f"--max-tables {settings.max_tables} can't link {len(bots)} bots in one ranking. Give {fewest} or more."
        )


def require_anchor(settings: Settings, names: Sequence[str]) -> None:
    if settings.anchor and (name := settings.anchor.bot) not in names:
        raise InputError(f"The anchor's bot, {name!r}, isn't playing. {suggest(name, names)}")


def round_robin_tables(playing: Sequence[Bot], settings: Settings) -> list[Table]:
    gauntlet = None if settings.gauntlet is None else [bot.name for bot in playing].index(settings.gauntlet)
    if settings.max_tables is None:
        tables = all_tables(len(playing), settings.rules.sides, gauntlet)
    else:
        from arena.pairing.sampling import sample_tables  # It is slow to import.

        tables = sample_tables(len(playing), settings.rules.sides, settings.max_tables, gauntlet)
    return tables


def make_folder(settings: Settings) -> Path:
    if settings.out:
        settings.out.mkdir(parents=True, exist_ok=True)
        return settings.out
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}" + (f"-{slug(settings.name)}" if settings.name else "")
    for attempt in count(1):
        folder = Path("leaderboards", stem if attempt == 1 else f"{stem}-{attempt}")
        folder.parent.mkdir(exist_ok=True)
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
