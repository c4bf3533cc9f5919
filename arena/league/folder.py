"""A league's folder holds league.toml, results.db, versions/ with each accepted submission, and competitions/.

The organiser edits league.toml. Opening a league to change it brings the database into line with that file.
"""

import contextlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from arena.dominoes.limits import NO_LIMIT_MS
from arena.dominoes.rules import options_beyond
from arena.errors import InputError
from arena.files import write_atomically
from arena.league.competition_stores import follow_league, put_competitions
from arena.league.private_paths import PrivatePaths
from arena.league.states import LeagueState
from arena.play.build_network import BuildAccess
from arena.play.launch import Conditions
from arena.play.sandbox import Sandbox
from arena.programs.manifest import Manifest, name_from_file
from arena.programs.versions import Bot, Version, altered, read_record, record_of_build, write_record
from arena.results.database import DATABASE
from arena.results.formatting import save_leaderboard
from arena.results.league_results import read_competitions
from arena.results.store import CompetitionInfo, Entry, Store, current_entries, require_unused
from arena.settings import LEAGUE, Settings, load_settings
from arena.text import exact_duration
from arena.values import read_toml

CONFIG, VERSIONS, REPORTS, UPLOADS, CHECKS = "league.toml", "versions", "reports", "uploads", "checks"
NO_SEED = "A league takes no seed: each round draws its own, so that no author can have seen the tiles."
_NO_DEADLINE = "The deadline was removed."


@dataclass(frozen=True)
class League:
    """A league is an open folder, with its settings and its store. Its methods block."""

    folder: Path
    settings: Settings  # These are league.toml's.
    store: Store
    own_hosts: tuple[str, ...] = ()  # A server's public host is here, so that builds are kept from it.
    stands_in_for: Path | None = None  # An empty league that only tries a submission hides the real one's folder.

    def __enter__(self) -> "League":
        return self

    def __exit__(self, *error: object) -> None:
        self.store.database.close()

    @property
    def title(self) -> str:
        return _title(self.folder, self.settings)

    def public_text(self, text: str) -> str:
        """Return the text without the host's folders."""
        return PrivatePaths(self.folder).hide(text)

    def current(self) -> dict[int, Entry]:
        """Return each entrant's current version by bot id, leaving out the entrants who have withdrawn."""
        entries = self.store.entries()
        return {bot: entries[bot] for bot in sorted(current_entries(entries).values()) if not entries[bot].withdrawn}

    def bot(self, entry: Entry) -> Bot:
        """Return a stored version as a bot, or raise InputError if it is no longer what was accepted."""
        folder = (self.folder / entry.source).resolve()
        if not folder.is_dir():
            raise InputError(f"{entry.source} is gone. Put it back from a backup, or submit it again.")
        if problem := altered(folder, entry.sha256):
            raise InputError(problem)
        record = read_record(folder)
        manifest = Manifest(entry.name, entry.run, entry.build, entry.env)
        version = Version(folder, entry.sha256, manifest, record.requirements if record else "", sealed=True)
        if not record and version.built.is_dir():  # Format 1 kept no record, so its build is taken as it stands.
            write_record(folder, record_of_build(version, self.settings.sandbox, ""))
        return Bot.of(version)

    def conditions(self) -> Conditions:
        return Conditions(
            self.settings.rules, self.settings.limits, self.sandbox(), self.settings.disk_per_entrant << 20
        )

    def sandbox(self, even_if_off: bool = False) -> Sandbox | None:
        if not (self.settings.sandbox or even_if_off):
            return None
        folder = self.stands_in_for or self.folder
        advice = f"To run entrants' code with all your rights instead, set sandbox = false in {folder / CONFIG}."
        access = BuildAccess(self.settings.build_hosts, self.own_hosts)
        return Sandbox((str(folder.resolve()),), self.settings.build_network, advice, access)

    def state(self) -> LeagueState:
        last = self.store.last_act("close", "open")
        closed = last is not None and last.kind == "close"
        return LeagueState(
            closed, self.settings.deadline, tuple(read_competitions(self.store)), self.settings.late_until
        )

    def change(self, act: Callable[[LeagueState], LeagueState]) -> LeagueState:
        """Apply one of the acts of states.py to the stored state, and return the new state."""
        with self.store.database.transaction():
            after = act(self.state())
            put_competitions(self.store, after.competitions)
            for news in after.news:
                self.store.add_act(*news)
        return after

    def refresh_results(self) -> None:
        """Bring the competitions' stores and the leaderboard's files into line, after a change that they would show."""
        competitions = read_competitions(self.store)
        for competition in competitions:
            follow_league(self.store, competition)
        if self.store.rounds() or competitions or (self.folder / "leaderboard.json").exists():
            save_leaderboard(self.store)

    def reloaded(self) -> "League":
        """Read league.toml again, and return a league with those settings and the same store."""
        league = replace(self, settings=load_league_settings(self.folder))
        _follow_settings(league)
        return league


def load_league_settings(folder: Path, flags: Mapping[str, Any] | None = None) -> Settings:
    """Read league.toml, and any flags over it. `folder` may be the file itself, under any name."""
    path = folder if folder.suffix.lower() == ".toml" and folder.is_file() else folder / CONFIG
    if not path.is_file():
        raise InputError(f"{folder} isn't a league: it has no {CONFIG}. Make one with: arena league init DIR")
    return league_settings_in(read_toml(path), path, flags)


def league_settings_in(table: Mapping[str, Any], path: Path, flags: Mapping[str, Any] | None = None) -> Settings:
    if "seed" in map(str.lower, table):
        raise InputError(f"{path}: {NO_SEED}")
    return _checked(load_settings(flags or {}, path, LEAGUE, table))


def create_league(folder: Path, settings: Settings, sandbox: bool = True) -> None:
    if (folder / CONFIG).exists():
        raise InputError(f"{folder} already holds a league. Edit its {CONFIG}, or choose another folder.")
    require_unused(folder)
    text = _config_text(settings, _title(folder, settings), sandbox)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / CONFIG, text.encode())
    with open_league(folder):
        pass


def open_league(folder: Path, settings: Settings | None = None) -> League:
    """Open a league to be changed, for a `with` block. `settings` stand in for league.toml."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the league's folder.")
    settings = settings or load_league_settings(folder)
    if not (folder / DATABASE).exists():
        if any((folder / VERSIONS).glob("[!.]*")):
            raise InputError(f"{folder} has submissions, but its {DATABASE} is gone. Put it back from a copy.")
        with Store.creating(folder, CompetitionInfo("league", _title(folder, settings), settings.rules)):
            pass
    with contextlib.ExitStack() as on_error:
        league = on_error.enter_context(League(folder, settings, Store.open(folder, writing=True)))
        require_league(league.store)
        (folder / VERSIONS).mkdir(exist_ok=True)
        _follow_settings(league)
        if read_competitions(league.store):
            league.refresh_results()  # An arena may have been killed between an act and its effects.
        on_error.pop_all()
    return league


def read_league(folder: Path) -> League:
    """Open a league without changing it, for a `with` block. Refuse whatever `open_league` would refuse."""
    with contextlib.ExitStack() as on_error:
        league = on_error.enter_context(League(folder, load_league_settings(folder), Store.open(folder)))
        require_league(league.store)
        _require_same_rules(league)
        on_error.pop_all()
    return league


def require_league(store: Store) -> None:
    if (info := store.info()).kind != "league":
        raise InputError(f"{store.folder} holds a {info.kind}, not a league.")


def _follow_settings(league: League) -> None:
    """Give the database league.toml's name, anchor, limits and deadline, and its rules until an entrant plays."""
    store, settings = league.store, league.settings
    with store.database.transaction():
        _require_same_rules(league)
        stored = store.info()
        if stored.rules != settings.rules and store.rounds():
            store.drop_all_play()
            store.add_act(
                "rules", None, "The rules were changed before any entrant played, so the ladder started over."
            )
        name, anchor = league.title, settings.anchor or stored.anchor
        info = replace(stored, name=name, rules=settings.rules, anchor=anchor, limits=settings.limits)
        text = f"The deadline was set to {settings.deadline.isoformat(' ')}." if settings.deadline else _NO_DEADLINE
        league.change(lambda state: state)  # This lists an earlier format's finals, before anything can alter them.
        if stored != info:
            store.put_info(info)
        if moved := text != (last.text if (last := store.last_act("deadline")) else _NO_DEADLINE):
            store.add_act("deadline", None, text)
            league.change(lambda state: state.deadline_moved(datetime.now(UTC)))
    if stored != info or moved:
        league.refresh_results()


def are_rules_fixed(store: Store) -> bool:
    """Say whether the game can no longer change. Rounds among benchmarks alone, once finished, don't fix it."""
    entries, fields = store.entries(), {round.field for round in store.rounds()}
    has_played = any(not entries[bot].benchmark for field in fields for bot in field)
    return has_played or store.is_unfinished() or any(one.field for one in read_competitions(store))


def _require_same_rules(league: League) -> None:
    stored, now = asdict(league.store.info().rules), asdict(league.settings.rules)
    if stored != now and are_rules_fixed(league.store):
        changed = ", ".join(f"{key} was {old}" for key, old in stored.items() if old != now[key])
        raise InputError(
            f"The rules in {league.folder / CONFIG} have changed since play began ({changed}). "
            "Put them back, or start a new league."
        )


def _title(folder: Path, settings: Settings) -> str:
    return settings.name or name_from_file(folder.resolve().name)


def _config_text(settings: Settings, name: str, sandbox: bool) -> str:
    limits, defaults = _checked(settings).limits, Settings()
    preset = settings.preset
    own = options_beyond(settings.rules, preset)
    options = {key: value for key, value in asdict(settings.rules).items() if key not in ("players", "teams")} | own
    rules = "\n".join(f"{'' if key in own else '# '}{key} = {json.dumps(value)}" for key, value in options.items())
    return f"""\
name = {json.dumps(name, ensure_ascii=False)}
deals = {settings.deals}  # For each table.

move_time = "{exact_duration(limits.move_ms)}"
bank = "{exact_duration(limits.bank_ms)}"
start_time = "{exact_duration(limits.start_ms)}"
build_time = "{exact_duration(limits.build_ms)}"
memory = "{limits.memory_mb}M"

# Later submissions are refused, unless you pass --late. Give your own offset from UTC.
# deadline = 2030-05-31T17:00:00+02:00
# Until this time they are still taken, and are marked late.
# late_until = 2030-06-02T17:00:00+02:00

# For `arena serve`: who may join ("code", "open" or "closed"), and how often each may submit.
{"# " if settings.join == defaults.join else ""}join = "{settings.join}"
# submissions_per_day = {defaults.submissions_per_day}
# trial_time_per_day = "{defaults.trial_time_per_day // 60_000}m"

# The most that a submission may hold, unpacked.
max_size = "{defaults.max_size}M"
max_files = {defaults.max_files}
# The most that is kept for one entrant, with all its versions and their builds.
disk_per_entrant = "{defaults.disk_per_entrant // 1024}G"

# With false, builds can't fetch packages, nor reach anything else on your network.
build_network = true
# With false, entrants' code runs with all your rights, and the leaderboard says so.
sandbox = {json.dumps(sandbox)}

# The game can't change once an entrant has played.
preset = "{preset}"

# To depart from the preset, take the # off a line and change it.
[rules]
{rules}
"""


def _checked(settings: Settings) -> Settings:
    if settings.limits.move_ms == NO_LIMIT_MS:
        raise InputError("A league needs a move time, or one entrant could stall it for ever. Try 1s.")
    if settings.late_until and not (settings.deadline and settings.deadline <= settings.late_until):
        raise InputError("The late period (late_until) needs a deadline, and can't end before it.")
    return settings
