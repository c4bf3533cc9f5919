"""Who has a page, and at which addresses."""

import hashlib
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, count

from arena.ratings.standings import Leaderboard, Standing
from arena.render.site.short_names import short_names
from arena.storage.entries import Entry
from arena.storage.schedule_file import private_names
from arena.storage.snapshot import Snapshot
from arena.text import slug


@dataclass(frozen=True)
class Entrant:
    number: int  # In order of arrival, so it never changes.
    name: str
    short: str
    stems: list[str]  # Of its files' names. Links use the first, and the rest keep older addresses working.
    versions: dict[int, Entry]  # By id.
    id: int  # Of the version in the standings, or else the latest.
    standing: Standing | None

    @property
    def entry(self) -> Entry:
        return self.versions[self.id]

    @property
    def page(self) -> str:
        return f"bots/{self.stems[0]}.html"

    @property
    def badge(self) -> str:
        return f"badges/{self.stems[0]}.svg"

    @property
    def rated(self) -> bool:
        return self.standing is not None and self.standing.rated


def list_entrants(snapshot: Snapshot, board: Leaderboard) -> dict[str, Entrant]:
    """By name, in the order of the standings. One that withdrew before it was ever scheduled is left out."""
    entries, private = snapshot.entries, private_names(snapshot)
    versions: dict[str, dict[int, Entry]] = defaultdict(dict)
    for number, entry in enumerate(entries):
        versions[entry.bot.name][number] = entry
    numbers = {name: number for number, name in enumerate(versions, 1)}
    stems = _stems([[*own[min(own)].former_names, name] for name, own in versions.items()])
    standings = {standing.bot: standing for standing in board.standings}
    playing = {entries[bot].bot.name: bot for bot in snapshot.field}
    names = [name for name in dict.fromkeys([*standings, *versions]) if name not in private]
    return {
        name: Entrant(
            numbers[name],
            name,
            short,
            stems[name],
            versions[name],
            playing.get(name, max(versions[name])),
            standings.get(name),
        )
        for name, short in short_names(names).items()
    }


def _stems(names: list[list[str]]) -> dict[str, list[str]]:
    """Takes each entrant's names, oldest first, and gives the stems of all of them under the last.

    A numbered stem depends on who came first. So a name that needs one also gets a stem from its own hash.
    """
    taken = set[str]()

    def claim(name: str) -> list[str]:
        plain = slug(name.replace("_", "-"))  # GitHub Pages hides a file that starts with an underscore.
        candidates = (f"{plain}-{number}" if number > 1 else plain for number in count(1))
        numbered = next(candidate for candidate in candidates if candidate not in taken)
        hashed = f"{plain}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
        enough = (numbered == plain and _survives_in_ascii(name)) or hashed in taken
        taken.update(claimed := [numbered] if enough else [hashed, numbered])
        return claimed

    claims = [{own[0]: claim(own[0])} for own in names]  # First names first, so that no rename moves an address.
    for own, claimed in zip(names, claims, strict=True):
        claimed |= {name: claim(name) for name in dict.fromkeys(own) if name not in claimed}
    return {
        own[-1]: list(dict.fromkeys(chain(claimed[own[-1]], *claimed.values())))
        for own, claimed in zip(names, claims, strict=True)
    }


def _survives_in_ascii(name: str) -> bool:
    letters = [char for char in unicodedata.normalize("NFKD", name) if char.isalnum()]
    return bool(letters) and all(map(str.isascii, letters))
