"""A tuning's settings: those of a tournament, with a budget in place of deals for each table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.settings import values
from arena.settings.tournament import RUN_READERS, Settings, merge, read_config_file, read_flags

DEFAULT_DEALS = 10_000


def load_tuning(flags: Mapping[str, Any], config: Path | None) -> Settings:
    """A config file may be shared with `run`, so its deals, its format and its ways to choose bots are passed over."""
    layers = read_config_file(config, RUN_READERS)
    typed = read_flags(flags, RUN_READERS | {"format": values.choice(("text", "json"))})
    settings = merge([*layers, typed])
    return replace(settings, deals=typed.get("deals", DEFAULT_DEALS), format=typed.get("format"), skip_broken=False)
