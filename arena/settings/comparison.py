"""A comparison's settings: those of a tournament, and the question that it asks."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from arena.errors import InputError
from arena.settings import values
from arena.settings.tournament import RUN_READERS, Settings, merge, read_config_file, read_flags

_MOST_ELO = 800


@dataclass(frozen=True)
class Question:
    elo0: float = 0.0
    elo1: float = 10.0
    max_deals: int = 20_000
    format: str = "text"


def _elo(value: object) -> float:
    try:
        if abs(elo := float(str(value))) <= _MOST_ELO:
            return elo
    except ValueError:
        pass
    raise ValueError(f"it must be a number from -{_MOST_ELO} to {_MOST_ELO}, such as 10 or -2.5.")


COMPARE_READERS: dict[str, values.Reader] = {
    **RUN_READERS,
    "elo0": _elo,
    "elo1": _elo,
    "max_deals": RUN_READERS["deals"],
    "format": values.choice(("text", "json")),
}


def load_comparison(flags: Mapping[str, Any], config: Path | None) -> tuple[Settings, Question]:
    layers = read_config_file(config, COMPARE_READERS)
    return merge_comparison([*layers, read_flags(flags, COMPARE_READERS)])


def merge_comparison(layers: list[dict[str, Any]]) -> tuple[Settings, Question]:
    """A config file may be shared with `run`, so its keys that choose tables and deals are passed over."""
    keys = [field.name for field in fields(Question)]
    question = Question(**{key: layer.pop(key) for layer in layers for key in keys if key in layer})
    settings = replace(merge(layers), deals=question.max_deals, gauntlet=None, max_tables=None, skip_broken=False)
    settings = replace(settings, pairing="round-robin", duration=None, matches=None, top=None)
    if question.elo0 >= question.elo1:
        raise InputError(f"--elo1 must be above --elo0, and they are {question.elo1:g} and {question.elo0:g}.")
    return settings, question
