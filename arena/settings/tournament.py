"""A tournament's settings, from a config file and flags."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from arena.dominoes.rules import CHOICES, PRESETS, Rules
from arena.errors import InputError
from arena.settings import values
from arena.settings.limits import Limits
from arena.settings.pairing import PAIRING_READERS, Anchor
from arena.settings.toml import read_toml

RULE_READERS: dict[str, values.Reader] = {
    "players": values.whole(2, 4),
    "teams": values.truth,
    "hand_size": values.whole(1, 14),
    "target": values.whole(1, 10_000),
    "subtract_own": values.truth,
    **{key: values.choice(choices) for key, choices in CHOICES.items()},
}
GAME_READERS: dict[str, values.Reader] = {
    "name": values.optional(values.name),
    "preset": values.choice(PRESETS),
    "rules": values.table,
    "deals": values.whole(1, 1_000_000_000),
    "move_time": values.move_time,
    "bank": values.milliseconds(0),
    "start_time": values.milliseconds(1),
    "build_time": values.milliseconds(1),
    "memory": values.megabytes,
    "sandbox": values.truth,
    "jobs": values.whole(1, 1024),
    "cluster": values.text,
    **PAIRING_READERS,
}
RUN_READERS: dict[str, values.Reader] = {
    **GAME_READERS,
    "bots": values.texts,
    "out": values.text,
    "seed": values.text,
    "gauntlet": values.name,
    "max_tables": values.whole(1, 1_000_000),
    "skip_broken": values.truth,
    "dry_run": values.truth,
    "set": lambda value: {values.name(bot): values.variables(inner) for bot, inner in values.table(value).items()},
    "format": values.choice(("table", "md", "json", "csv")),
}
_FLAGS = {"duration": "--for"}
_LIMITS = {
    "move_time": "move_ms",
    "bank": "bank_ms",
    "start_time": "start_ms",
    "build_time": "build_ms",
    "memory": "memory_mb",
}


class NamedBot(NamedTuple):
    """NAME=SOURCE, for a name that may hold any character."""

    name: str
    source: str


@dataclass(frozen=True)
class Settings:
    rules: Rules = field(default_factory=Rules)
    limits: Limits = field(default_factory=Limits)
    name: str | None = None
    deals: int = 100
    deals_given: bool = False  # With a budget, only then are they a cap.
    pairing: str = "round-robin"
    duration: int | None = None  # In milliseconds.
    matches: int | None = None
    top: int | None = None
    anchor: Anchor | None = None
    jobs: int | None = None
    cluster: str | None = None
    bots: tuple[str | NamedBot, ...] = ()
    bots_folder: Path = Path()  # What the paths in `bots` are relative to.
    out: Path | None = None
    seed: str | None = None
    gauntlet: str | None = None
    max_tables: int | None = None
    skip_broken: bool = False
    dry_run: bool = False
    sandbox: bool = False
    format: str | None = None
    set: dict[str, dict[str, str]] = field(default_factory=dict)  # Variables, by bot.


def load_settings(flags: Mapping[str, Any], config: Path | None = None) -> Settings:
    """`flags` holds the command line's values as typed, with None for those not given."""
    return merge([*read_config_file(config, RUN_READERS), read_flags(flags, RUN_READERS)])


def read_config_file(path: Path | None, readers: Mapping[str, values.Reader]) -> list[dict[str, Any]]:
    if path is None:
        return []
    if not (table := read_toml(path)):
        raise InputError(f"{path} has no settings in it. Was it saved?")
    return [read_config(table, readers, path)]


def read_config(table: Mapping[str, object], readers: Mapping[str, values.Reader], path: Path) -> dict[str, Any]:
    for key in table:
        if key.lower().replace("-", "_") in RULE_READERS:
            raise InputError(f"{path}: {key} is a rule, so it belongs under a [rules] line.")
    layer = values.read_table(table, readers, str(path))
    for key in layer.get("rules", {}):
        if key.lower().replace("-", "_") in readers:
            raise InputError(f"{path}: {key} isn't a rule, so move it above the [rules] line.")
    layer["rules"] = values.read_table(layer.get("rules", {}), RULE_READERS, f"{path}, [rules]")
    return _locate(layer, path.parent)


def read_flags(flags: Mapping[str, Any], readers: Mapping[str, values.Reader]) -> dict[str, Any]:
    layer = {
        key: values.read_value(value, readers[key], _FLAGS.get(key, "--" + key.replace("_", "-")))
        for key, value in flags.items()
        if value is not None and key not in ("rule", "bots", "set", "gauntlet")
    }
    layer["rules"] = {}
    if len(gauntlets := flags.get("gauntlet") or ()) > 1:
        raise InputError(f"--gauntlet takes one bot, and is given {len(gauntlets)} times. Play a gauntlet for each.")
    for gauntlet in gauntlets:
        layer["gauntlet"] = values.read_value(gauntlet, readers["gauntlet"], "--gauntlet")
    for pair in flags.get("rule", ()):
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--rule needs KEY=VALUE, as in --rule target=150, not {pair!r}.")
        layer["rules"] |= values.read_table({key: value}, RULE_READERS, "--rule")
    for pair in flags.get("set", ()):
        target, equals, value = pair.partition("=")
        bot, _, key = target.rpartition(".")
        if not (equals and bot and key):
            raise InputError(f"--set needs BOT.KEY=VALUE, as in --set mine.DEPTH=8, not {pair!r}.")
        layer.setdefault("set", {}).setdefault(values.plain_name(bot), {})[key] = value
    if flags.get("bots"):
        layer["bots"] = flags["bots"]
    return _locate(layer, Path())


def merge(layers: Iterable[Mapping[str, Any]]) -> Settings:
    """Later layers override earlier ones, and within a layer a rule overrides the preset."""
    merged: dict[str, Any] = {}
    rules: dict[str, Any] = {}
    for layer in layers:
        variables = merged.get("set", {})
        merged |= layer
        merged["set"] = variables | {bot: variables.get(bot, {}) | new for bot, new in layer.get("set", {}).items()}
        if "preset" in layer:
            rules["players"], rules["teams"] = PRESETS[merged.pop("preset")]
        rules |= merged.pop("rules")
    limits = Limits(**{_LIMITS[key]: merged.pop(key) for key in _LIMITS if key in merged})
    try:
        return Settings(Rules(**rules), limits, deals_given="deals" in merged, **merged)
    except ValueError as error:
        raise InputError(f"Those rules can't be played: {error}.") from None


def _locate(layer: dict[str, Any], folder: Path) -> dict[str, Any]:
    if "bots" in layer:
        layer |= {"bots": tuple(layer["bots"]), "bots_folder": folder}
    if "out" in layer:
        layer["out"] = folder / os.path.expanduser(layer["out"])
    return layer
