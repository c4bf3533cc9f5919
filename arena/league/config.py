"""league.toml."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from arena.dominoes.rules import PRESETS
from arena.errors import InputError
from arena.runtime.sandbox.build_access import read_build_hosts
from arena.settings import values
from arena.settings.limits import NO_LIMIT_MS
from arena.settings.toml import read_toml
from arena.settings.tournament import GAME_READERS, Settings, merge, read_config, read_flags

CONFIG = "league.toml"
NO_SEED = "A league takes no seed: each round draws its own, so that no author can have seen the tiles."


def read_deadline(value: object) -> datetime:
    moment = value
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(value.strip().upper())
    if not isinstance(moment, datetime) or moment.tzinfo is None or not 1 < moment.year < 9999:
        raise ValueError("it needs a date, a time and its offset from UTC, as in 2030-05-31T17:00:00+02:00.")
    return moment


_OWN_READERS: dict[str, values.Reader] = {
    "build_network": values.truth,
    "max_size": values.megabytes,
    "max_files": values.whole(1, 10_000_000),
    "build_hosts": read_build_hosts,
    "deadline": read_deadline,
    "join": values.choice(("code", "open", "closed")),
    "join_code": lambda value: values.text(value).strip(),
    "submissions_per_day": values.whole(1, 1_000_000),
    "browser_play": values.truth,
}


@dataclass(frozen=True)
class LeagueConfig:
    settings: Settings
    build_network: bool = True
    max_size: int = 200  # MiB, unpacked.
    max_files: int = 20_000
    build_hosts: tuple[tuple[str, int], ...] | None = None
    deadline: datetime | None = None
    join: str = "code"  # Or open, or closed.
    join_code: str | None = None
    submissions_per_day: int = 20
    browser_play: bool = True


def load_config(folder: Path, flags: Mapping[str, Any]) -> LeagueConfig:
    """`folder` may be the file itself, under any name."""
    path = folder if folder.suffix.lower() == ".toml" and folder.is_file() else folder / CONFIG
    if not path.is_file():
        raise InputError(f"{folder} isn't a league: it has no {CONFIG}. Make one with: arena league init DIR")
    table = read_toml(path)
    if "seed" in map(str.lower, table):
        raise InputError(f"{path}: {NO_SEED}")
    layer = read_config(table, GAME_READERS | _OWN_READERS, path)
    own = {key: layer.pop(key) for key in _OWN_READERS if key in layer}
    return LeagueConfig(
        _checked(merge([{"sandbox": True, "rules": {}}, layer, read_flags(flags, GAME_READERS)])), **own
    )


def config_text(settings: Settings, name: str) -> str:
    limits, defaults = _checked(settings).limits, LeagueConfig(settings)
    options = asdict(settings.rules)
    seats = options.pop("players"), options.pop("teams")
    preset = next(name for name in PRESETS if PRESETS[name] == seats)
    rules = "\n".join(f"{key} = {json.dumps(value)}" for key, value in options.items())
    return f"""\
name = {json.dumps(name, ensure_ascii=False)}
deals = {settings.deals}  # For each table.

move_time = "{_time(limits.move_ms)}"
bank = "{_time(limits.bank_ms)}"
start_time = "{_time(limits.start_ms)}"
build_time = "{_time(limits.build_ms)}"
memory = "{limits.memory_mb}M"

# Later submissions are refused, unless you pass --late. Give your own offset from UTC.
# deadline = 2030-05-31T17:00:00+02:00

# For `arena serve`: who may join ("code", "open" or "closed"), and how often each may submit.
# join = "{defaults.join}"
# submissions_per_day = {defaults.submissions_per_day}

# The most that a submission may hold, unpacked.
max_size = "{defaults.max_size}M"
max_files = {defaults.max_files}

# With false, builds can't fetch packages, nor reach anything else on your network.
build_network = true
# With false, entrants' code runs with all your rights, and the leaderboard says so.
sandbox = true

# The game can't change once a round has been played.
preset = "{preset}"

[rules]
{rules}
"""


def _checked(settings: Settings) -> Settings:
    if settings.limits.move_ms == NO_LIMIT_MS:
        raise InputError("A league needs a move time, or one entrant could stall it for ever. Try 1s.")
    return settings


def _time(ms: int) -> str:
    return f"{ms}ms" if ms % 1000 else f"{ms // 1000}s"
