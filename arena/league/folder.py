"""A league's folder: league.toml, results.db, and versions/ with each accepted submission."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from arena.errors import InputError
from arena.files import Busy, locked, write_atomically
from arena.league.config import CONFIG, LeagueConfig, config_text, load_config
from arena.programs.manifest import name_from_file
from arena.render.text.leaderboard import save_leaderboard
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.runtime.sandbox.build_access import BuildAccess
from arena.settings.tournament import Settings
from arena.storage.database import DATABASE
from arena.storage.entries import Entry, current_entries
from arena.storage.history import add_act, last_act
from arena.storage.rows import EventInfo
from arena.storage.store import Store, require_unused

VERSIONS, REPORTS = "versions", "reports"
_NO_DEADLINE = "The deadline was removed."


@dataclass(frozen=True)
class League:
    folder: Path
    config: LeagueConfig
    store: Store
    build_access: BuildAccess | None = None  # A server's, which limits builds even without build_hosts.

    def __enter__(self) -> "League":
        return self

    def __exit__(self, *error: object) -> None:
        self.store.database.close()

    def current(self) -> dict[int, Entry]:
        """Each entrant's current version, by id, without those who have withdrawn."""
        entries = self.store.entries()
        return {bot: entries[bot] for bot in sorted(current_entries(entries).values()) if not entries[bot].withdrawn}

    def sandbox(self, even_if_off: bool = False) -> Sandbox | None:
        if not (self.config.settings.sandbox or even_if_off):
            return None
        advice = f"To run entrants' code with all your rights instead, set sandbox = false in {self.folder / CONFIG}."
        access = self.build_access
        if access or self.config.build_hosts is not None:
            access = replace(access or BuildAccess(), hosts=self.config.build_hosts)
        return Sandbox((str(self.folder.resolve()),), self.config.build_network, advice, access)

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

    def refresh_leaderboard(self) -> None:
        """After a change that the leaderboard's files would show."""
        if self.store.rounds() or (self.folder / "leaderboard.json").exists():
            save_leaderboard(self.folder)

    def reloaded(self) -> "League":
        """With league.toml as it is now, and the same store."""
        league = replace(self, config=load_config(self.folder, {}))
        _follow_config(league)
        return league


def create_league(folder: Path, settings: Settings) -> None:
    if (folder / CONFIG).exists():
        raise InputError(f"{folder} already holds a league. Edit its {CONFIG}, or choose another folder.")
    require_unused(folder)
    text = config_text(settings, _title(folder, settings))
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / CONFIG, text.encode())
    with open_league(folder):
        pass


def open_league(folder: Path, config: LeagueConfig | None = None) -> League:
    """To change it, in a `with` block."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the league's folder.")
    config = config or load_config(folder, {})
    if not (folder / DATABASE).exists():
        if any((folder / VERSIONS).glob("[!.]*")):
            raise InputError(f"{folder} has submissions, but its {DATABASE} is gone. Put it back from a copy.")
        with Store.creating(folder, EventInfo("league", _title(folder, config.settings), config.settings.rules)):
            pass
    with contextlib.ExitStack() as on_error:
        league = on_error.enter_context(League(folder, config, Store.open(folder, writing=True)))
        require_league(league.store)
        (folder / VERSIONS).mkdir(exist_ok=True)
        _follow_config(league)
        on_error.pop_all()
    return league


def _follow_config(league: League) -> None:
    """The database follows league.toml's name and deadline, and its rules until round 1."""
    store, settings, deadline = league.store, league.config.settings, league.config.deadline
    with store.database.transaction():
        stored = store.info()
        info = replace(stored, name=_title(league.folder, settings), rules=settings.rules)
        if stored.rules != info.rules and store.rounds():
            changed = [f"{key} was {old}" for key, old in vars(stored.rules).items() if old != vars(info.rules)[key]]
            raise InputError(
                f"The rules in {league.folder / CONFIG} have changed since the first round ({', '.join(changed)}). "
                "Put them back, or start a new league."
            )
        if stored != info:
            store.put_info(info)
        text = f"The deadline was set to {deadline.isoformat(' ')}." if deadline else _NO_DEADLINE
        if text != (last.text if (last := last_act(store, "deadline")) else _NO_DEADLINE):
            add_act(store, "deadline", None, text)
    if stored != info:
        league.refresh_leaderboard()


def _title(folder: Path, settings: Settings) -> str:
    return settings.name or name_from_file(folder.resolve().name)


def require_league(store: Store) -> None:
    if (kind := store.info().kind) != "league":
        raise InputError(f"{store.folder} holds a {kind}, not a league.")
