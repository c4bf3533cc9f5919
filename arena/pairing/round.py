"""A round is some tables with the same deals each. An event is one round, or many in a row."""

import hashlib
import hmac
import secrets
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from itertools import permutations

from arena.dominoes import Deal
from arena.pairing.tables import Table
from arena.settings.limits import Limits
from arena.text import counted


@dataclass(frozen=True)
class Round:
    """Each deal is played once for each side, in a *rotation* of its own.

    Deal `index` of table `table` has the number `first_deal + table * deals + index`, and its
    matches have the numbers `deal number * sides + rotation`.
    """

    seed: str
    field: tuple[int, ...]  # The stored bots' ids, by place.
    tables: tuple[Table, ...]
    deals: int
    limits: Limits
    started: str = ""  # Empty until it is stored.
    sandbox: bool = False
    number: int = 1
    first_deal: int = 0
    afresh: bool = True  # Whether the standings start over with this round.
    # Or pass (of a round robin with a budget), adaptive or knockout. Only an adaptive round may repeat a table.
    pairing: str = "round-robin"
    stage: int = 0  # Of a knockout, from 1.
    rated: bool = True  # A league's knockout isn't.
    shared_deals: bool = False  # Whether every table plays the same deals.
    commitment: str = ""  # Rounds of the first release have none.
    # These may change after play has begun, but not once there is a later round.
    cancelled: bool = False
    withdrawn: tuple[int, ...] = ()  # Bots that left during it, by id. Their remaining matches aren't played.
    planned_deals: int | None = None  # If a comparison ended before them.

    @property
    def sides(self) -> int:
        return len(self.tables[0])

    @property
    def matches(self) -> range:
        return range(self.first_deal * self.sides, self.deal_number(len(self.tables), 0) * self.sides)

    @property
    def next_deal(self) -> int:
        """The number of the next round's first."""
        return self.deal_number(len(self.tables), 0)

    @cached_property
    def skipped(self) -> frozenset[int]:
        """The tables that hold a bot which withdrew."""
        places = {place for place, bot in enumerate(self.field) if bot in self.withdrawn}
        return frozenset(at for at, table in enumerate(self.tables if places else ()) if places.intersection(table))

    @property
    def due(self) -> list[range]:
        """The matches that it needs to be complete."""
        if self.cancelled or not self.skipped:
            return [] if self.cancelled else [self.matches]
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
        """The table, the deal's index there, and the rotation."""
        deal, rotation = divmod(match, self.sides)
        table, index = divmod(deal - self.first_deal, self.deals)
        return table, index, rotation

    def deal(self, table: int, index: int) -> Deal:
        places = "" if self.shared_deals else ",".join(map(str, self.tables[table]))
        return Deal.from_seed(self.seed, f"{places}/{self._depth(table, index)}")

    def seating(self, table: int, index: int, rotation: int) -> list[int]:
        """The bots' ids by side."""
        places = self.tables[table]
        orders = _seatings(len(places), rotation)
        if self.pairing == "adaptive":  # Its tables are too short to go through every order.
            index = self.deal_number(table, index)
        return [self.field[places[at]] for at in orders[index % len(orders)]]

    def _depth(self, table: int, index: int) -> int:
        """A table that is listed again, straight after itself, carries on with further deals."""
        repeats = 0
        while repeats < table and self.tables[table - repeats - 1] == self.tables[table]:
            repeats += 1
        return repeats * self.deals + index


@cache
def _seatings(sides: int, rotation: int) -> list[tuple[int, ...]]:
    """Every order round the table, with everyone moved `rotation` seats to the left."""
    orders = [(0, *rest) for rest in permutations(range(1, sides))]
    return [order[-rotation:] + order[:-rotation] for order in orders]


def round_of(rounds: Sequence[Round], match: int) -> Round | None:
    at = bisect_right(rounds, match, key=lambda plan: plan.first_deal * plan.sides) - 1
    return rounds[at] if at >= 0 and match in rounds[at].matches else None


def counted_rounds(rounds: Sequence[Round]) -> Sequence[Round]:
    """Those that are rated and weren't cancelled, from the last that started the standings over."""
    rounds = [plan for plan in rounds if plan.rated and not plan.cancelled]
    return rounds[max((at for at, plan in enumerate(rounds) if plan.afresh), default=0) :]


def new_seed() -> str:
    return secrets.token_hex(16)


def derived_seed(secret: str, round_number: int) -> str:
    """Publishing it gives away neither the secret nor any other round's."""
    return hmac.digest(secret.encode(), b"round %d" % round_number, "sha256").hex()[:32]


def seed_hash(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
