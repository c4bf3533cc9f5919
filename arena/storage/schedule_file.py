"""schedule.json: what a site says was to be played, so that a stranger can check that it was."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct

from arena.dominoes import Rules
from arena.pairing.round import Round, seed_hash
from arena.programs.bot import Bot
from arena.records.exported import FORMAT, Count, Mismatch, is_possible
from arena.settings.limits import Limits
from arena.settings.pairing import Anchor
from arena.storage.entries import Entry
from arena.storage.history import Act
from arena.storage.rows import EventInfo

if TYPE_CHECKING:
    from arena.storage.snapshot import Snapshot

SCHEDULE = "schedule.json"
RECORDS = "matches.jsonl.gz"
MOST_BOTS = 2000  # In one ranking, whose memory grows with the square.
Places = Annotated[tuple[Count, ...], Meta(max_length=MOST_BOTS)]
Deals = Annotated[int, Meta(ge=1, lt=2**40)]


# The keys that have defaults are absent from the first release's sites.
class ListedBot(Struct):
    name: str
    author: str
    sha256: str
    version: int | None
    withdrawn: bool
    id: Annotated[int, Meta(ge=0, lt=2**22)] | None = None  # Its place, unless a bot before it is left out.
    benchmark: bool = False
    restored: bool = False

    def entry(self) -> Entry:
        bot = Bot(self.name, "", (), author=self.author)
        return Entry(
            bot, self.sha256, self.version, withdrawn=self.withdrawn, benchmark=self.benchmark, restored=self.restored
        )


class ListedRound(Struct):
    number: Count
    started: str
    seed_sha256: str
    seed: Annotated[str, Meta(min_length=1)] | None  # Only once the round has nothing left to play.
    played: Count
    field: Places
    tables: Annotated[tuple[Annotated[tuple[Count, ...], Meta(min_length=2, max_length=4)], ...], Meta(min_length=1)]
    deals: Deals
    first_deal: Count
    afresh: bool
    sandbox: bool
    limits: Limits
    pairing: str = "round-robin"
    stage: Count = 0
    rated: bool = True
    shared_deals: bool = False
    commitment: str = ""
    cancelled: bool = False
    withdrawn: Places = ()
    planned_deals: Deals | None = None

    def __post_init__(self) -> None:
        if not is_possible(self.limits):
            raise ValueError("its limits are impossible")

    def plan(self) -> Round:
        """Its bots' ids are places in the schedule's `bots`, and its seed is empty while that is secret."""
        if self.seed is not None and seed_hash(self.seed) != self.seed_sha256:
            raise Mismatch(f"The seed of round {self.number} doesn't fit its published SHA-256.")
        fields = {name: getattr(self, name) for name in _SHARED}
        return Round(seed=self.seed or "", field=self.field, withdrawn=self.withdrawn, **fields)


_SHARED = (
    *("number", "started", "tables", "deals", "first_deal", "afresh", "sandbox", "limits"),
    *("pairing", "stage", "rated", "shared_deals", "commitment", "cancelled", "planned_deals"),
)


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

    def info(self) -> EventInfo:
        kind = self.kind or ("league" if self.league else "tournament")
        if self.league != (kind == "league"):
            raise Mismatch(f"{SCHEDULE} has the kind {kind!r:.40}, which its `league` contradicts.")
        return EventInfo(kind, self.name, self.rules, anchor=self.anchor)

    def ids(self) -> list[int]:
        """Those of `bots`, as the commitments have them."""
        return [place if bot.id is None else bot.id for place, bot in enumerate(self.bots)]


def schedule_json(snapshot: "Snapshot") -> bytes:
    private = private_names(snapshot)
    bots = [
        ListedBot(e.bot.name, e.bot.author, e.sha256, e.version, e.withdrawn, number, e.benchmark, e.restored)
        for number, e in enumerate(snapshot.entries)
        if e.bot.name not in private
    ]
    places = {bot.id: place for place, bot in enumerate(bots)}
    rounds = [
        ListedRound(
            seed_sha256=seed_hash(plan.seed),
            seed=plan.seed if snapshot.is_complete(plan) else None,
            played=snapshot.played(plan),
            field=tuple(places[bot] for bot in plan.field),
            withdrawn=tuple(places[bot] for bot in plan.withdrawn),
            **{name: getattr(plan, name) for name in _SHARED},
        )
        for plan in snapshot.rounds
    ]
    info = snapshot.info
    schedule = Schedule(FORMAT, info.name, snapshot.league, info.rules, bots, rounds, info.kind, info.anchor)
    schedule.more_to_come, schedule.history = snapshot.more_to_come, list(public_history(snapshot))
    return msgspec.json.encode(schedule) + b"\n"


def private_names(snapshot: "Snapshot") -> set[str]:
    """Of entrants that were withdrawn before any round had them. Nothing that is published mentions these."""
    scheduled = {bot for plan in snapshot.rounds for bot in (*plan.field, *plan.withdrawn)}
    public = {e.bot.name for bot, e in enumerate(snapshot.entries) if bot in scheduled or not e.withdrawn}
    return {entry.bot.name for entry in snapshot.entries} - public


def public_history(snapshot: "Snapshot") -> Sequence[Act]:
    private = private_names(snapshot)
    hidden, shown = (
        {name for e in snapshot.entries if (e.bot.name in private) == secret for name in (e.bot.name, *e.former_names)}
        for secret in (True, False)
    )
    return [act for act in snapshot.history if act.entrant in shown or act.entrant not in hidden]
