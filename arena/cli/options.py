"""Flags that several commands share. Values stay text, so that flags and config files have one reader."""

import importlib
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)


def add_commands(group: click.Group, package: str) -> None:
    """Each module of the package holds one."""
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
        group.add_command(importlib.import_module(f"{package}.{module.name}").command)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def switch(name: str, help: str) -> Decorator:
    """None when absent, so that it doesn't override a config file."""
    return click.option(name, is_flag=True, default=None, help=help)


folder = click.argument("folder", metavar="DIR", type=PATH)
rules = together(
    click.option("--preset", metavar="NAME", help="duel (the default), three, four or teams."),
    click.option("--rule", metavar="KEY=VALUE", multiple=True, help="Change a rule, as in game=draw. Repeatable."),
)
limits = together(
    click.option("--move-time", metavar="TIME", help="For each move, or none.  [default: 1s]"),
    click.option("--bank", metavar="TIME", help="Extra time for each match.  [default: 2s]"),
    click.option("--start-time", metavar="TIME", help="From launch to ready.  [default: 10s]"),
    click.option("--build-time", metavar="TIME", help="For a bot's build.  [default: 10m]"),
    click.option("--memory", metavar="SIZE", help="For all of a bot's processes.  [default: 1G]"),
)
deals = click.option("--deals", metavar="N", help="For each table, each played once a side.  [default: 100]")
name = click.option("--name", metavar="TEXT", help="The leaderboard's title.")
seed = click.option("--seed", metavar="TEXT", help="Repeat the same deals.  [default: 128 random bits]")
sandbox = switch("--sandbox", "Confine the bots and their builds. Needs bubblewrap.")
workers = together(
    click.option("--jobs", metavar="N", help="Matches at once.  [default: one a core]"),
    click.option("--cluster", metavar="ADDRESS", help="Play on a Dask cluster, as in tcp://HOST:8786."),
)
variables = click.option("--set", metavar="BOT.KEY=VALUE", multiple=True, help="Set a bot's variable. Repeatable.")
pairing = together(
    click.option("--pairing", metavar="NAME", help="round-robin (the default), adaptive or knockout."),
    click.option("--for", "duration", metavar="TIME", help="Stop in good order after about this long, as in 8h."),
    click.option("--matches", metavar="N", help="Stop in good order at no more than this many."),
    click.option("--top", metavar="N", help="Adaptive: the places that matter most. Knockout: how many enter."),
    click.option("--anchor", metavar="NAME=RATING", help="Shift the ratings so that this bot has this one."),
)
new_tournament = together(
    click.option("--config", metavar="FILE", type=PATH, help="A TOML file of settings. Flags override it."),
    click.option("--out", metavar="DIR", help="Where results go.  [default: a new folder in leaderboards/]"),
    name,
    rules,
    seed,
    limits,
    workers,
    sandbox,
    variables,
    switch("--dry-run", "Launch each bot once, print the size of the job, and stop."),
)
