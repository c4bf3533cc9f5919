"""schedule.json: what a site says was to be played, so that a stranger can check that it was."""

from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec import Meta, Struct

from arena.dominoes import Rules
from arena.pairing.round import Round, seed_hash
from arena.programs.bot import Bot
from arena.records.exported import FORMAT, Count, Mismatch
from arena.settings.limits import Limits
from arena.storage.entries import Entry

if TYPE_CHECKING:
    from arena.storage.snapshot import Snapshot

SCHEDULE = "schedule.json"
RECORDS = "matches.jsonl.gz"


class ListedBot(Struct):
    name: str
    author: str
    sha256: str
    version: int | None
    withdrawn: bool

    def entry(self) -> Entry:
        return Entry(Bot(self.name, "", (), author=self.author), self.sha256, self.version, withdrawn=self.withdrawn)


class ListedRound(Struct):
    number: int
    started: str
    seed_sha256: str
    seed: str | None  # Only once the round is complete.
    played: Count
    field: tuple[Count, ...]
    tables: Annotated[tuple[tuple[Count, ...], ...], Meta(min_length=1)]
    deals: Annotated[int, Meta(ge=1, lt=2**40)]
    first_deal: Count
    afresh: bool
    sandbox: bool
    limits: Limits

    def plan(self) -> Round:
        """Its seed is empty while that is secret."""
        if self.seed is not None and seed_hash(self.seed) != self.seed_sha256:
            raise Mismatch(f"The seed of round {self.number} doesn't fit its published SHA-256.")
        fields = {name: getattr(self, name) for name in _SHARED}
        return Round(seed=self.seed or "", **fields)


_SHARED = ("number", "started", "field", "tables", "deals", "first_deal", "afresh", "sandbox", "limits")


class Schedule(Struct):
    format: int
    name: str
    league: bool
    rules: Rules
    bots: list[ListedBot]
    rounds: list[ListedRound]


def schedule_json(snapshot: "Snapshot") -> bytes:
    bots = [ListedBot(e.bot.name, e.bot.author, e.sha256, e.version, e.withdrawn) for e in snapshot.entries]
    rounds = [
        ListedRound(
            seed_sha256=seed_hash(plan.seed),
            seed=plan.seed if snapshot.is_complete(plan) else None,
            played=snapshot.played(plan),
            **{name: getattr(plan, name) for name in _SHARED},
        )
        for plan in snapshot.rounds
    ]
    info = snapshot.info
    return msgspec.json.encode(Schedule(FORMAT, info.name, snapshot.league, info.rules, bots, rounds)) + b"\n"
