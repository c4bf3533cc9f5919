"""A league's folder: league.toml, results.db, and versions/ with each accepted submission."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, InputError, suggest
from arena.files import Busy, locked, write_atomically
from arena.inputs.config import Settings
from arena.inputs.values import plain_name
from arena.league.config import CONFIG, LeagueConfig, config_text, load_config
from arena.players.manifest import name_from_file
from arena.results.database import DATABASE
from arena.results.store import Entry, Store, require_unused
from arena.sandbox.bubblewrap import Sandbox, require_sandbox

VERSIONS = "versions"
SOURCE, BUILT = "source", "built"  # In each version: as it was submitted, and the copy that plays.


@dataclass(frozen=True)
class League:
    folder: Path
    config: LeagueConfig
    store: Store

    def current(self) -> dict[int, Entry]:
        """Each entrant's latest version, by id, without those who have withdrawn."""
        latest = self.store.latest_entries()
        return {number: entry for number, entry in sorted(latest.values()) if not entry.withdrawn}

    def sandbox(self, here: bool, even_if_off: bool = False) -> Sandbox | None:
        """`here` says that bots will run on this machine, and not on a cluster."""
        if not (self.config.settings.sandbox or even_if_off):
            return None
        try:
            if here:
                require_sandbox()
        except ArenaError as error:
            way_out = (
                f"To run entrants' code with all your rights instead, set sandbox = false in {self.folder / CONFIG}."
            )
            raise ArenaError(f"{error}\n{way_out}") from None
        return Sandbox((str(self.folder.resolve()),), self.config.build_network)

    @contextlib.contextmanager
    def changing_entrants(self) -> Iterator[None]:
        """Waits for other submissions, but not for a round."""
        with contextlib.ExitStack() as stack:
            while True:
                with contextlib.suppress(Busy):
                    stack.enter_context(locked(self.folder / VERSIONS))
                    break
                time.sleep(0.05)
            yield

    def withdraw(self, name: str) -> None:
        name = plain_name(name)
        with self.changing_entrants():
            names = [entry.bot.name for entry in self.current().values()]
            if name not in names:
                raise InputError(f"{name!r} isn't an entrant. {suggest(name, names) if names else 'There are none.'}")
            entries = enumerate(self.store.entries())
            self.store.put(entries={at: replace(e, withdrawn=True) for at, e in entries if e.bot.name == name})


def create_league(folder: Path, settings: Settings) -> None:
    if (folder / CONFIG).exists():
        raise InputError(f"{folder} already holds a league. Edit its {CONFIG}, or choose another folder.")
    require_unused(folder)
    text = config_text(settings, settings.name or name_from_file(folder.resolve().name))
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / CONFIG, text.encode())
    with open_league(folder):
        pass


@contextlib.contextmanager
def open_league(folder: Path, flags: Mapping[str, Any] | None = None) -> Iterator[League]:
    """For changing it. The database follows league.toml's name, and its rules until the first round."""
    config = load_config(folder, flags or {})
    settings = config.settings
    about = {"kind": "league", "name": settings.name or name_from_file(folder.resolve().name), "rules": settings.rules}
    if not (folder / DATABASE).exists():
        if any((folder / VERSIONS).glob("[!.]*")):
            raise InputError(f"{folder} has submissions, but its {DATABASE} is gone. Put it back from a copy.")
        Store.create(folder, about, [], [])
    with Store.open(folder, writing=True) as store:
        require_league(store)
        (folder / VERSIONS).mkdir(exist_ok=True)
        if store.rules != settings.rules and store.rounds():
            changed = [f"{key} was {old}" for key, old in vars(store.rules).items() if old != vars(settings.rules)[key]]
            raise InputError(
                f"The rules in {folder / CONFIG} have changed since the first round ({', '.join(changed)}). "
                "Put them back, or start a new league."
            )
        if (store.name, store.rules) != (about["name"], settings.rules):
            store.put(about)
        yield League(folder, config, store)


def require_league(store: Store) -> None:
    if store.kind != "league":
        raise InputError(f"{store.folder} holds a {store.kind}, not a league.")
