"""A league's folder: league.toml, results.db, and versions/ with each accepted submission."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from arena.errors import InputError, suggest
from arena.files import Busy, locked, write_atomically
from arena.league.config import CONFIG, LeagueConfig, config_text, load_config
from arena.programs.manifest import name_from_file
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.settings.tournament import Settings
from arena.settings.values import plain_name
from arena.storage.database import DATABASE
from arena.storage.entries import Entry
from arena.storage.rows import EventInfo
from arena.storage.store import Store, require_unused

VERSIONS = "versions"
SOURCE, BUILT = "source", "built"  # In each version: as it was submitted, and the copy that plays.


@dataclass(frozen=True)
class League:
    folder: Path
    config: LeagueConfig
    store: Store

    def __enter__(self) -> "League":
        return self

    def __exit__(self, *error: object) -> None:
        self.store.database.close()

    def current(self) -> dict[int, Entry]:
        """Each entrant's latest version, by id, without those who have withdrawn."""
        latest = self.store.latest_entries()
        return {number: entry for number, entry in sorted(latest.values()) if not entry.withdrawn}

    def sandbox(self, even_if_off: bool = False) -> Sandbox | None:
        if not (self.config.settings.sandbox or even_if_off):
            return None
        advice = f"To run entrants' code with all your rights instead, set sandbox = false in {self.folder / CONFIG}."
        return Sandbox((str(self.folder.resolve()),), self.config.build_network, advice)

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
            with self.store.database.transaction():
                for number, entry in enumerate(self.store.entries()):
                    if entry.bot.name == name:
                        self.store.put_entry(number, replace(entry, withdrawn=True))


def create_league(folder: Path, settings: Settings) -> None:
    if (folder / CONFIG).exists():
        raise InputError(f"{folder} already holds a league. Edit its {CONFIG}, or choose another folder.")
    require_unused(folder)
    text = config_text(settings, settings.name or name_from_file(folder.resolve().name))
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / CONFIG, text.encode())
    with open_league(folder):
        pass


def open_league(folder: Path, config: LeagueConfig | None = None) -> League:
    """To change it, in a `with` block. The database follows league.toml's name, and its rules until round 1."""
    config = config or load_config(folder, {})
    info = EventInfo("league", config.settings.name or name_from_file(folder.resolve().name), config.settings.rules)
    if not (folder / DATABASE).exists():
        if any((folder / VERSIONS).glob("[!.]*")):
            raise InputError(f"{folder} has submissions, but its {DATABASE} is gone. Put it back from a copy.")
        with Store.creating(folder, info):
            pass
    with contextlib.ExitStack() as on_error:
        store = on_error.enter_context(Store.open(folder, writing=True))
        require_league(store)
        (folder / VERSIONS).mkdir(exist_ok=True)
        stored = store.info()
        if stored.rules != info.rules and store.rounds():
            changed = [f"{key} was {old}" for key, old in vars(stored.rules).items() if old != vars(info.rules)[key]]
            raise InputError(
                f"The rules in {folder / CONFIG} have changed since the first round ({', '.join(changed)}). "
                "Put them back, or start a new league."
            )
        if stored != info:
            store.put_info(info)
        on_error.pop_all()
    return League(folder, config, store)


def require_league(store: Store) -> None:
    if (kind := store.info().kind) != "league":
        raise InputError(f"{store.folder} holds a {kind}, not a league.")
