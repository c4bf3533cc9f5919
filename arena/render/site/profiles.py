"""What a bot's page tells."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count

from arena.pairing.round import counted_rounds
from arena.protocol.faults import KINDS
from arena.ratings.standings import Leaderboard, Meeting, Standing, rank
from arena.ratings.totals import totals_of
from arena.render.site.charts import time_bands
from arena.render.site.highlights import Highlights, find_highlights
from arena.storage.entries import Entry
from arena.storage.leaderboard import in_rounds
from arena.storage.snapshot import Snapshot
from arena.text import slug


@dataclass(frozen=True)
class RoundRating:
    round: int
    version: int | None
    standing: Standing


@dataclass(frozen=True)
class Profile:
    id: int
    entry: Entry
    stem: str  # Of its files' names.
    standing: Standing
    meetings: list[Meeting]
    highlights: Highlights
    faults: Counter[str]
    moves: int
    slowest_moves: list[tuple[str, int]]
    versions: list[Entry]
    history: list[RoundRating]


def load_profiles(snapshot: Snapshot, board: Leaderboard) -> list[Profile]:
    """In the order of the standings."""
    entries, counted = snapshot.entries, snapshot.counted()
    ids = {entries[bot].bot.name: bot for bot in snapshot.field}
    stems, histories = _stems(entries), _histories(snapshot, board)
    meetings = defaultdict(list)
    for meeting in board.head_to_head:
        meetings[meeting.bot].append(meeting)
    profiles = []
    for standing in board.standings:
        name = standing.bot
        own = counted.where((counted.sides["bot"] == ids[name]).any(axis=1))
        sides = own.sides[own.sides["bot"] == ids[name]]
        profile = Profile(
            id=ids[name],
            entry=entries[ids[name]],
            stem=stems[name],
            standing=standing,
            meetings=meetings[name],
            highlights=find_highlights(own, ids[name]),
            faults=Counter(KINDS[kind - 1] for kind in sides["fault"].tolist() if kind),
            moves=int(sides["moves"].sum()),
            slowest_moves=time_bands(sides["worst_ms"][sides["moves"] > 0]),
            versions=[entry for entry in entries if entry.bot.name == name and entry.version],
            history=histories[name],
        )
        profiles.append(profile)
    return profiles


def _stems(entries: list[Entry]) -> dict[str, str]:
    """First come, first served, so that no newcomer changes the address of a page or a badge."""
    stems: dict[str, str] = {}
    for name in dict.fromkeys(entry.bot.name for entry in entries):
        stem = slug(name.replace("_", "-"))  # GitHub Pages hides a file that starts with an underscore.
        candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        stems[name] = next(candidate for candidate in candidates if candidate not in stems.values())
    return stems


def _histories(snapshot: Snapshot, board: Leaderboard) -> dict[str, list[RoundRating]]:
    histories = defaultdict(list)
    for at, plan in enumerate(snapshot.rounds if snapshot.league else [], 1):
        names = {bot: snapshot.entries[bot].bot.name for bot in plan.field}
        counted = in_rounds(snapshot.outcomes, counted_rounds(snapshot.rounds[:at]))
        standings = (
            board.standings if plan is snapshot.rounds[-1] else rank(totals_of(counted), names, anchor=board.anchor)[0]
        )
        versions = {snapshot.entries[bot].bot.name: snapshot.entries[bot].version for bot in plan.field}
        for standing in standings:
            if standing.matches:
                histories[standing.bot].append(RoundRating(plan.number, versions[standing.bot], standing))
    return histories
