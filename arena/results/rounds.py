"""A round is some tables with the same number of deals each. Every competition is one round, or many in a row.

This module lists a field's tables, and says which match has which number, seating and deal. It also says how a round
is bound by its commitment. It does no I/O.
"""

import hashlib
import hmac
import json
import math
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import combinations, permutations
from typing import Annotated, Any, TypeVar

from msgspec import Meta

from arena.dominoes import Deal, Rules
from arena.dominoes.exported import Count, is_possible
from arena.dominoes.limits import Limits
from arena.dominoes.rules import LATER_OPTIONS
from arena.text import counted

AnyRound = TypeVar("AnyRound", bound="Round")
Table = tuple[int, ...]  # A table holds places in the field, in ascending order.
MOST_TABLES = 1_000_000  # One round may have this many.
MOST_BOTS = 2000  # One ranking may have this many. Its memory grows with the square of the number.
Places = Annotated[tuple[Count, ...], Meta(max_length=MOST_BOTS)]
Deals = Annotated[int, Meta(ge=1, lt=2**40)]


def all_tables(bots: int, sides: int, gauntlet: int | None = None) -> list[Table]:
    if gauntlet is None:
        tables = list(combinations(range(bots), sides))
    else:
        others = [place for place in range(bots) if place != gauntlet]
        tables = [tuple(sorted((gauntlet, *rest))) for rest in combinations(others, sides - 1)]
    return in_order(tables)


def in_order(tables: Iterable[Table]) -> list[Table]:
    """Sort the tables by their last place first, so that a bot added at the end only adds tables at the end."""
    return sorted(tables, key=lambda table: table[::-1])


def fewest_tables(bots: int, sides: int) -> int:
    """Return how many tables it takes to link every bot to every other."""
    return math.ceil((bots - 1) / (sides - 1))


@dataclass(frozen=True)
class Round:
    """Each deal is played once for each side, in a *rotation* of its own.

    Deal `index` of table `table` has the number `first_deal + table * deals + index`, and its
    matches have the numbers `deal number * sides + rotation`.
    """

    seed: Annotated[str, Meta(min_length=1)] | None  # A site withholds it until the round has nothing left to play.
    field: Places  # These are the stored bots' ids, by place.
    tables: Annotated[tuple[Annotated[tuple[Count, ...], Meta(min_length=2, max_length=4)], ...], Meta(min_length=1)]
    deals: Deals
    limits: Limits
    started: str = ""  # This is empty until the round is stored.
    sandbox: bool = False
    number: Count = 1
    first_deal: Count = 0
    afresh: bool = True  # This says whether the standings start over with this round.
    # The pairing may also be "pass" (of a round robin with a budget), "adaptive", "knockout" or "everyday".
    # Only an adaptive or an everyday round may repeat a table.
    pairing: str = "round-robin"
    stage: Count = 0  # A knockout's stages count from 1, and any other round has 0.
    rated: bool = True  # A league's knockout isn't rated.
    shared_deals: bool = False  # This says whether every table plays the same deals.
    commitment: str = ""  # Rounds of the first release have none.
    # These may change after play has begun, but not once there is a later round.
    cancelled: bool = False
    withdrawn: Places = ()  # These are the ids of the bots that left during it. Their remaining matches aren't played.
    planned_deals: Deals | None = None  # A comparison commits to this many, and may play fewer.

    def __post_init__(self) -> None:
        if not is_possible(self.limits):
            raise ValueError("its limits are impossible")

    @property
    def seed_hash(self) -> str:
        return hashlib.sha256((self.seed or "").encode()).hexdigest()

    @property
    def sides(self) -> int:
        return len(self.tables[0])

    @property
    def matches(self) -> range:
        return range(self.first_deal * self.sides, self.deal_number(len(self.tables), 0) * self.sides)

    @property
    def next_deal(self) -> int:
        """Return the number of the next round's first deal."""
        return self.deal_number(len(self.tables), 0)

    @cached_property
    def skipped(self) -> frozenset[int]:
        """Return the tables that hold a bot which withdrew."""
        places = {place for place, bot in enumerate(self.field) if bot in self.withdrawn}
        return frozenset(at for at, table in enumerate(self.tables if places else ()) if places.intersection(table))

    @property
    def due(self) -> list[range]:
        """Return the matches that the round needs to be complete."""
        if self.cancelled:
            return []
        if not self.skipped:
            return [self.matches]
        return [self.table_matches(table) for table in sorted(set(range(len(self.tables))).difference(self.skipped))]

    def table_matches(self, table: int) -> range:
        return range(self.match_number(table, 0, 0), self.match_number(table + 1, 0, 0))

    def describe_size(self) -> str:
        matches = counted(len(self.matches), "match", "matches")
        tables = f"{counted(len(self.tables), 'table')} of {counted(self.deals, 'deal')}"
        return f"{counted(len(self.field), 'bot')}, {tables}, {matches}."

    def deal_number(self, table: int, index: int) -> int:
        return self.first_deal + table * self.deals + index

    def match_number(self, table: int, index: int, rotation: int) -> int:
        return self.deal_number(table, index) * self.sides + rotation

    def locate(self, match: int) -> tuple[int, int, int]:
        """Return the match's table, its deal's index at that table, and its rotation."""
        deal, rotation = divmod(match, self.sides)
        table, index = divmod(deal - self.first_deal, self.deals)
        return table, index, rotation

    def deal(self, table: int, index: int) -> Deal:
        if self.pairing == "everyday":  # It is played before its field and its numbers are known.
            return Deal.from_seed(self.seed or "", f"/{table * self.deals + index}")
        places = "" if self.shared_deals else ",".join(map(str, self.tables[table]))
        return Deal.from_seed(self.seed or "", f"{places}/{self._depth(table, index)}")

    def seating(self, table: int, index: int, rotation: int) -> list[int]:
        """Return the bots' ids, by side."""
        places = self.tables[table]
        orders = _seatings(len(places), rotation)
        if self.pairing == "adaptive":  # Its tables are too short to go through every order.
            index = self.deal_number(table, index)
        elif self.pairing == "everyday" and len(orders) > 1:
            index = int.from_bytes(self.deal(table, index).key[:4])
        return [self.field[places[at]] for at in orders[index % len(orders)]]

    def _depth(self, table: int, index: int) -> int:
        """Return how many deals these bots play before this one.

        A table that is listed again, straight after itself, carries on with further deals.
        """
        repeats = 0
        while repeats < table and self.tables[table - repeats - 1] == self.tables[table]:
            repeats += 1
        return repeats * self.deals + index


def sharing_parts(round: AnyRound, parts: dict[Hashable, Any]) -> AnyRound:
    """Return the round, made of the equal parts of earlier ones where it can be. That halves a long ladder's memory."""
    field, limits, pairing = (parts.setdefault(part, part) for part in (round.field, round.limits, round.pairing))
    tables = (
        round.tables if round.pairing == "round-robin" else tuple(map(parts.setdefault, round.tables, round.tables))
    )
    return replace(round, field=field, limits=limits, pairing=pairing, tables=tables)


def round_of(rounds: Sequence[Round], match: int) -> Round | None:
    at = bisect_right(rounds, match, key=lambda round: round.first_deal * round.sides) - 1
    return rounds[at] if at >= 0 and match in rounds[at].matches else None


def counted_rounds(rounds: Sequence[Round]) -> Sequence[Round]:
    """Return the rounds that are rated and weren't cancelled, from the last that started the standings over."""
    rounds = [round for round in rounds if round.rated and not round.cancelled]
    return rounds[max((at for at, round in enumerate(rounds) if round.afresh), default=0) :]


def derived_seed(secret: str, round_number: int) -> str:
    """Return a round's seed. Publishing it gives away neither the secret nor any other round's seed."""
    return hmac.digest(secret.encode(), b"round %d" % round_number, "sha256").hex()[:32]


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def commitment_of(
    round: Round, seed_sha256: str, rules: Rules, file_hashes: Sequence[str], before: tuple[str, Round] | None
) -> str:
    """Return the hash that binds the round. docs/formats.md lists what is hashed, which can never change.

    `file_hashes` is by bot id, and `before` is the last round's commitment and that round as it ended.
    """
    limits = round.limits
    facts = {
        "before": [before[0], before[1].deals, before[1].cancelled, before[1].withdrawn] if before else None,
        "number": round.number,
        "seed_sha256": seed_sha256,
        "rules": {key: value for key, value in asdict(rules).items() if key not in LATER_OPTIONS} | rules.later_options,
        "limits": [limits.move_ms, limits.bank_ms, limits.start_ms, limits.memory_mb],
        "field": [[bot, file_hashes[bot]] for bot in round.field],
        "tables": round.tables,
        "deals": round.planned_deals or round.deals,
        "first_deal": round.first_deal,
        "pairing": round.pairing,
        "stage": round.stage,
        "afresh": round.afresh,
        "rated": round.rated,
        "sandbox": round.sandbox,
        "shared_deals": round.shared_deals,
    }
    return hashlib.sha256(json.dumps(facts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@cache
def _seatings(sides: int, rotation: int) -> list[tuple[int, ...]]:
    """Return every order round the table, with everyone moved `rotation` seats to the left."""
    orders = [(0, *rest) for rest in permutations(range(1, sides))]
    return [order[-rotation:] + order[:-rotation] for order in orders]
