"""A league keeps what each version chose in the positions of `league similar`, so that none is asked twice."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from arena.dominoes.limits import Limits
from arena.league.entrants import Entrant, read_entrants
from arena.results.store import Entry, Store
from arena.text import printable_lines
from arena.tools.agreement import LEAST_POSITIONS, Choices
from arena.tools.positions import Positions, positions_for


def league_positions(store: Store) -> Positions:
    info = store.info()
    return positions_for(info.rules, info.limits or Limits())


def read_choices(store: Store) -> dict[str, Choices]:
    """Return the choices that were made under today's rules and limits, by the version's hash."""
    if not store.database.query("SELECT 1 FROM choices LIMIT 1"):
        return {}  # This spares a league that has asked nobody the work of making the positions.
    query = "SELECT sha256, moves, problem FROM choices WHERE positions = ?"
    rows = store.database.query(query, [league_positions(store).sha256])
    return {sha256: Choices(moves, problem) for sha256, moves, problem in rows}


def put_choices(store: Store, sha256: str, positions: Positions, choices: Choices) -> None:
    row = [sha256, positions.sha256, choices.moves, printable_lines(choices.problem)]  # A file's name needn't be UTF-8.
    with store.database.transaction() as db:
        db.execute("INSERT OR REPLACE INTO choices VALUES (?, ?, ?, ?)", row)


def read_shipped_versions(store: Store) -> dict[str, str]:
    """Return the hash that each house bot and starter had when it was last asked, by its name."""
    return dict(store.database.query("SELECT name, sha256 FROM shipped_bots"))


def put_shipped_version(store: Store, name: str, sha256: str) -> None:
    with store.database.transaction() as db:
        db.execute("INSERT OR REPLACE INTO shipped_bots VALUES (?, ?)", [name, sha256])


def identical_choices(store: Store) -> list[list[str]]:
    """Return the names of each group of entrants whose current versions agreed on every position. No bot is run."""
    entrants = sorted(read_entrants(store).values(), key=lambda entrant: entrant.name.casefold())
    return identical_groups(entrants, read_choices(store))


def identical_groups(entrants: Sequence[Entrant], choices: Mapping[str, Choices] | None = None) -> list[list[str]]:
    """Group the entrants by their choices. A version that hasn't answered every position goes by its files."""
    entries = [entrant.current for entrant in entrants if entrant.current and not entrant.merged_into]
    files = contents_hashes(entries)
    known = {sha256: one for sha256, one in (choices or {}).items() if one.answered >= LEAST_POSITIONS}
    asked = sorted((sha256 for sha256 in files if sha256 in known), key=lambda sha256: known[sha256].answered)
    fullest = {files[sha256]: known[sha256].moves for sha256 in asked}
    groups: dict[bytes | str, list[str]] = defaultdict(list)
    for entry in entries:
        own, contents = known.get(entry.sha256), files[entry.sha256]
        key = own.moves if own and own.answered == len(own.moves) else fullest.get(contents, contents)
        groups[key].append(entry.name)
    return [names for names in groups.values() if len(names) > 1]


def contents_hashes(entries: Sequence[Entry]) -> dict[str, str]:
    """Return a hash of each version's contents, by its own hash. That stands in where an old format kept none."""
    own = {entry.sha256: entry.sha256 for entry in entries}
    return own | {entry.sha256: entry.contents_sha256 for entry in entries if entry.contents_sha256}
