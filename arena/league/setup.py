"""The arena changes league.toml only here. The file keeps its comments, and is saved only if it is sound."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from arena import values
from arena.dominoes import Rules
from arena.dominoes.rules import options_beyond
from arena.errors import InputError
from arena.league.entrants import read_entrants
from arena.league.folder import CONFIG, League, are_rules_fixed, league_settings_in


def change_settings(league: League, changes: Mapping[str, object], rules: Rules | None = None) -> None:
    """Set these keys, and remove those that are None. `rules` are written as departures from the preset."""
    path = league.folder / CONFIG
    with values.editing_toml(path) as document:
        _set_keys(document, changes)
        if rules:
            own = options_beyond(rules, str(changes.get("preset", league.settings.preset)))
            _set_keys(document.setdefault(values.key_in(document, "rules"), {}), dict.fromkeys(asdict(rules)) | own)
        settings = league_settings_in(tomllib.loads(document.as_string().encode(errors="replace").decode()), path)
        if settings.rules != league.store.info().rules and are_rules_fixed(league.store):
            raise InputError("An entrant has played, so the game can no longer change.")


def _set_keys(table: Any, changes: Mapping[str, object]) -> None:
    for key, value in changes.items():
        typed = values.key_in(table, key)
        if value is None:
            table.pop(typed, None)
        elif typed not in table or table[typed] != value:
            table[typed] = value


def needs_setting_up(league: League) -> bool:
    """Say whether the form has never been saved, and the league has nobody but benchmarks."""
    ((is_set_up,),) = league.store.database.query("SELECT is_set_up FROM server")
    return not is_set_up and all(one.current and one.current.benchmark for one in read_entrants(league.store).values())
