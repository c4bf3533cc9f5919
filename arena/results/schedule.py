"""A site's schedule.json says what was to be played, so that a stranger can check that it was."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct

from arena.dominoes import Rules
from arena.dominoes.exported import FORMAT, Count, Mismatch
from arena.results.rounds import Round
from arena.results.store import Act, CompetitionInfo, Entry
from arena.settings import Anchor

if TYPE_CHECKING:
    from arena.results.snapshot import Snapshot

SCHEDULE = "schedule.json"
RECORDS = "matches.jsonl.gz"


# The keys that have defaults are absent from the first release's sites.
class ListedBot(Struct):
    name: str
    author: str
    sha256: str
    version: int | None
    withdrawn: bool
    id: Annotated[int, Meta(ge=0, lt=2**22)] | None = None  # The id is its place, unless an earlier bot is left out.
    benchmark: bool = False
    restored: bool = False

    def entry(self) -> Entry:
        return Entry(
            self.name,
            self.sha256,
            self.author,
            version=self.version,
            withdrawn=self.withdrawn,
            benchmark=self.benchmark,
            restored=self.restored,
        )


@dataclass(frozen=True, kw_only=True)
class ListedRound(Round):
    """In a site, the ids of a round's bots are their places in the schedule's `bots`."""

    seed_sha256: str
    played: Count

    def check_seed(self) -> None:
        if self.seed is not None and self.seed_hash != self.seed_sha256:
            raise Mismatch(f"The seed of round {self.number} doesn't fit its published SHA-256.")


class Schedule(Struct):
    format: int
    name: str
    league: bool
    rules: Rules
    bots: list[ListedBot]
    rounds: list[ListedRound]
    kind: str = ""
    anchor: Anchor | None = None
    more_to_come: bool = False
    history: list[Act] = []

    def info(self) -> CompetitionInfo:
        kind = self.kind or ("league" if self.league else "tournament")
        if self.league != (kind == "league"):
            raise Mismatch(f"{SCHEDULE} has the kind {kind!r:.40}, which its `league` contradicts.")
        return CompetitionInfo(kind, self.name, self.rules, anchor=self.anchor)

    def ids(self) -> list[int]:
        """Return the ids of `bots`, as the commitments have them."""
        return [place if bot.id is None else bot.id for place, bot in enumerate(self.bots)]


def schedule_json(snapshot: "Snapshot") -> bytes:
    private = private_names(snapshot)
    bots = [
        ListedBot(e.name, e.author, e.sha256, e.version, e.withdrawn, number, e.benchmark, e.restored)
        for number, e in enumerate(snapshot.entries)
        if e.name not in private
    ]
    places = {bot.id: place for place, bot in enumerate(bots)}

    def listed(round: Round) -> ListedRound:
        own = {each.name: getattr(round, each.name) for each in fields(Round)}
        own["seed"] = round.seed if snapshot.is_complete(round) else None
        own["field"], own["withdrawn"] = (tuple(places[bot] for bot in ids) for ids in (round.field, round.withdrawn))
        return ListedRound(**own, seed_sha256=round.seed_hash, played=snapshot.played(round))

    rounds = list(map(listed, snapshot.rounds))
    info = snapshot.info
    schedule = Schedule(FORMAT, info.name, snapshot.league, info.rules, bots, rounds, info.kind, info.anchor)
    schedule.more_to_come, schedule.history = snapshot.more_to_come, list(public_history(snapshot))
    return msgspec.json.encode(schedule) + b"\n"


def private_names(snapshot: "Snapshot") -> set[str]:
    """Return the entrants that were withdrawn before any round had them. Nothing that is published mentions them."""
    scheduled = {bot for round in snapshot.rounds for bot in (*round.field, *round.withdrawn)}
    public = {e.name for bot, e in enumerate(snapshot.entries) if bot in scheduled or not e.withdrawn}
    return {entry.name for entry in snapshot.entries} - public


def public_history(snapshot: "Snapshot") -> Sequence[Act]:
    private = private_names(snapshot)
    hidden, shown = (
        {name for e in snapshot.entries if (e.name in private) == secret for name in (e.name, *e.former_names)}
        for secret in (True, False)
    )
    return [act for act in snapshot.history if act.entrant in shown or act.entrant not in hidden]
