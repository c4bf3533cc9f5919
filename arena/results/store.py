"""A store is the results.db of one folder: what is being played, its bots, its rounds, its matches and its history."""

import contextlib
import shlex
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.errors import InputError
from arena.files import locked, require_room_for_folder
from arena.programs.sources import Source
from arena.programs.versions import Bot
from arena.results.database import DATABASE, Database, create_database, damaged, open_database
from arena.results.matches import MatchTable
from arena.results.rounds import Round, commitment_of, sharing_parts, timestamp
from arena.settings import Anchor

if TYPE_CHECKING:
    from arena.results.snapshot import Follower, Snapshot


_ROUNDS_AT_ONCE = 2000
_RESULT_FILES = (DATABASE, "leaderboard.md", "leaderboard.json", "leaderboard.csv")


@dataclass(frozen=True)
class CompetitionInfo:
    kind: str  # The kind is one of those in arena/kinds.py.
    name: str
    rules: Rules
    output_format: str | None = None
    anchor: Anchor | None = None
    number: int | None = None  # A league numbers its finals, knockouts and markings.
    limits: Limits | None = None  # These are a ladder's limits today. counting.py says how they bear on its standings.

    @property
    def title(self) -> str:
        """Return what to call it in a sentence, as in "final 2"."""
        return f"{self.kind} {self.number}" if self.number else self.kind


@dataclass(frozen=True)
class Entry:
    """An entry is what the results say of one bot. Its id is its place in `Store.entries()`."""

    name: str
    sha256: str  # This is the hash of its version.
    author: str = ""
    source: str = ""  # Its files came from here. In a league, this is the version's folder within the league's.
    command: tuple[str, ...] = ()  # A bot has one only if it was named by its command.
    hashed_files: tuple[str, ...] | None = None  # Formats 1 and 2 hashed just these files of a script or a command.
    run: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, hash=False)
    browser_play: bool = True
    commit: str | None = None  # A bot has one only if it came from a git repository.
    partner: "Entry | None" = None  # With teams, this other bot holds its second seat. The pair is rated as one.
    # The rest is for a league, where each version of an entrant is an entry.
    version: int | None = None
    submitted: str | None = None
    withdrawn: bool = False
    benchmark: bool = False  # A benchmark plays and is rated, but takes no rank.
    restored: bool = False  # A restored version is its entrant's current one, whatever later ones there are.
    counts_from: int = 0  # Its matches count from this number on. Going back to a version starts it afresh.
    disqualified: bool = False  # A disqualified bot is also `withdrawn`.
    late: bool = False
    author_is_private: bool = False  # Its author has a name that an alias, a team or a rename hides.
    contents_sha256: str = ""  # This hash leaves out the files' names and bot.toml, so that it notices copies.
    former_names: tuple[str, ...] = ()  # An import finds a renamed entrant by these, which are never published.

    @property
    def committed_hash(self) -> str:
        return f"{self.sha256}+{self.partner.sha256}" if self.partner else self.sha256

    @property
    def public_author(self) -> str:
        return "" if self.author_is_private else self.author

    @classmethod
    def of(cls, bot: Bot) -> "Entry":
        version, manifest = bot.version, bot.version.manifest
        source = version.source or Source("")
        return cls(
            bot.name,
            version.sha256,
            manifest.author,
            source.place,
            source.command,
            run=manifest.run,
            build=manifest.build,
            env=bot.env,
            browser_play=manifest.browser_play,
            commit=version.commit,
            partner=cls.of(bot.partner) if bot.partner else None,
        )


def names_by_seat(seated: Sequence[Entry], sides: int) -> list[str]:
    """Return the name of each seat's own bot, given each seat's side's entry."""
    return [(entry.partner if seat >= sides and entry.partner else entry).name for seat, entry in enumerate(seated)]


def has_versions(entries: Sequence[Entry]) -> bool:
    """Say whether the bots are numbered versions of entrants, as a league's are."""
    return any(entry.version for entry in entries)


def current_entries(entries: Sequence[Entry]) -> dict[str, int]:
    """Return the id of each entrant's current version, withdrawn or not, by the entrant's name."""
    latest = {entry.name: number for number, entry in enumerate(entries)}
    return latest | {entry.name: number for number, entry in enumerate(entries) if entry.restored}


def of_withdrawn_entrants(entries: Sequence[Entry]) -> set[int]:
    """Return the ids of every version of the entrants that are withdrawn now."""
    current = current_entries(entries)
    return {bot for bot, entry in enumerate(entries) if entries[current[entry.name]].withdrawn}


@dataclass(frozen=True)
class Act:
    """An act is something that an organiser did. Most kinds are published, and `verify` lists them."""

    time: str
    kind: str  # The kind is one word, such as withdraw or cancel.
    entrant: str | None
    text: str  # The text is a whole sentence.


class Store:
    """A store's methods block, so async code calls them in a thread. Threads may share a store."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder = folder
        self.database = database
        self.matches = MatchTable(database)
        self._known_rounds: tuple[int, list[Round]] = (0, [])  # The number is the revision that they were read at.
        self._round_parts: dict[Hashable, Any] = {}

    @classmethod
    def open(cls, folder: Path, writing: bool = False) -> Self:
        """Open the folder's store for a `with` block. To add matches, hold `lock_for_play(folder)` too."""
        return cls(folder, open_database(folder, writing))

    @classmethod
    @contextlib.contextmanager
    def creating(cls, folder: Path, info: CompetitionInfo) -> Iterator[Self]:
        """Make a new database, which appears when the block ends, whole or not at all."""
        require_unused(folder)
        draft = folder / f".{DATABASE}.new"
        draft.unlink(missing_ok=True)
        with cls(folder, create_database(draft)) as store, store.database.transaction():
            store.put_info(info)
            yield store
        draft.rename(folder / DATABASE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.database.close()

    def snapshot(self, whole_deals: bool = False) -> "Snapshot":
        """Return everything as it now stands, reading only what is new since the last call.

        With `whole_deals`, it lacks the deals that still have a seating to play, whose tiles must stay secret.
        """
        return self._follower.snapshot(whole_deals)

    @cached_property
    def _follower(self) -> "Follower":
        from arena.results.snapshot import Follower  # It brings numpy, which is slow to import.

        return Follower(self)

    def info(self) -> CompetitionInfo:
        if found := self.database.read(CompetitionInfo, "event"):
            return found[0]
        raise damaged(self.database.path, "it describes no competition")

    def put_info(self, info: CompetitionInfo) -> None:
        self.database.put("event", info, id=1)

    def entries(self) -> list[Entry]:
        return self.database.read(Entry, "bots", "ORDER BY id")

    def put_entry(self, number: int, entry: Entry) -> None:
        self.database.put("bots", entry, id=number)

    def withdrawn_bots(self) -> set[int]:
        return {bot for (bot,) in self.database.query("SELECT id FROM bots WHERE withdrawn")}

    def rounds(self) -> list[Round]:
        """Return all the rounds, reading only the new ones, since a league may have a hundred thousand."""
        ((revision,),) = self.database.query("SELECT coalesce(max(revision), 0) FROM event")
        read_at, known = self._known_rounds
        if read_at != revision:  # A round never changes once there is a later one, unless all have been dropped.
            is_kept = known and self.database.query(
                "SELECT 1 FROM rounds WHERE number = 1 AND seed = ?", [known[0].seed]
            )
            known = known[:-1] if is_kept else []
        after = f"WHERE number > ? ORDER BY number LIMIT {_ROUNDS_AT_ONCE}"
        while new := self.database.read(Round, "rounds", after, [known[-1].number if known else -1]):
            sides, bots = self.info().rules.sides, self.matches.bot_count()
            with self.database.as_damage():
                for round in new:
                    _require_possible_round(round, sides, bots)
            known = known + [sharing_parts(round, self._round_parts) for round in new]
        if not self.database.in_transaction:  # Otherwise they may yet be rolled back.
            self._known_rounds = revision, known
        return known.copy()

    def begin_round(self, round: Round) -> Round:
        """Store the round with the time and its commitment, and return it as stored."""
        rules, hashes, rounds = self.info().rules, [entry.committed_hash for entry in self.entries()], self.rounds()
        before = (rounds[-1].commitment, rounds[-1]) if rounds and rounds[-1].commitment else None
        if before is None:  # The rounds of format 1 have no commitment stored.
            for earlier in rounds:
                before = commitment_of(earlier, earlier.seed_hash, rules, hashes, before), earlier
        round = replace(
            round, started=timestamp(), commitment=commitment_of(round, round.seed_hash, rules, hashes, before)
        )
        self.database.put("rounds", round)
        return round

    def change_round(self, round: Round) -> None:
        with self.database.transaction() as db:
            self.database.put("rounds", round)
            db.execute("UPDATE event SET revision = revision + 1")

    def drop_all_play(self) -> None:
        with self.database.transaction() as db:
            for table in ("rounds", "matches", "logs", "dropped_logs", "log_files"):
                db.execute(f"DELETE FROM {table}")
            db.execute("UPDATE bots SET counts_from = 0")
            db.execute("UPDATE event SET revision = revision + 1")

    def next_deal(self) -> int:
        """Return the number that the next round's first deal will have."""
        return rounds[-1].next_deal if (rounds := self.rounds()) else 0

    def more_to_come(self) -> bool:
        """Say whether a pairing has rounds still to choose."""
        return bool(self.database.query("SELECT 1 FROM series"))

    def is_complete(self, round: Round) -> bool:
        """Say whether the round has nothing left to play."""
        return all(self.matches.count(span) == len(span) for span in round.due)

    def is_unfinished(self) -> bool:
        """Say whether some play has begun and not ended."""
        return self.more_to_come() or not all(map(self.is_complete, self.rounds()[-1:]))

    def history(self) -> list[Act]:
        """Return every act, oldest first."""
        return self.database.read(Act, "history", "ORDER BY number")

    def last_act(self, *kinds: str) -> Act | None:
        rest = f"WHERE kind IN ({', '.join('?' * len(kinds))}) ORDER BY number DESC LIMIT 1"
        return next(iter(self.database.read(Act, "history", rest, kinds)), None)

    def add_act(self, kind: str, entrant: str | None, text: str) -> None:
        with self.database.transaction() as db:
            query = "INSERT INTO history (time, kind, entrant, text) VALUES (?, ?, ?, ?)"
            db.execute(query, [timestamp(), kind, entrant, text])


def lock_for_play(folder: Path) -> contextlib.AbstractContextManager[None]:
    """Be the only arena that plays into this folder."""
    served = "If it is `arena serve`, use the organiser's page, which can start a competition."
    return locked(folder, f"Another arena is playing in {folder}. Wait for it, or stop it first. {served}")


def require_unused(folder: Path) -> None:
    require_room_for_folder(folder)
    if (folder / DATABASE).exists():
        advice = f"Choose another folder, or continue it with: arena resume {shlex.quote(str(folder))}"
        raise InputError(f"{folder} already holds a tournament. {advice}")
    for name in _RESULT_FILES:
        if (folder / name).exists():
            raise InputError(f"{folder} already holds a {name}, which would be overwritten. Choose another folder.")


def _require_possible_round(round: Round, sides: int, bots: int) -> None:
    if round.started:
        datetime.fromisoformat(round.started)
    if not (
        set(map(len, round.tables)) == {sides}
        and 0 <= min(map(min, round.tables)) <= max(map(max, round.tables)) < len(round.field)
        and all(0 <= bot < bots for bot in (*round.field, *round.withdrawn))
        and round.deals > 0
        and 0 <= round.first_deal < round.next_deal < 2**53
    ):
        raise ValueError(f"round {round.number} is impossible")
