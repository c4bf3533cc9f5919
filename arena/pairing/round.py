"""A round is some tables with the same deals each. A tournament is one round, and a league is many."""

import hashlib
import secrets
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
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

    @property
    def sides(self) -> int:
        return len(self.tables[0])

    @property
    def matches(self) -> range:
        return range(self.first_deal * self.sides, self.deal_number(len(self.tables), 0) * self.sides)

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
        return Deal.from_seed(self.seed, f"{','.join(map(str, self.tables[table]))}/{index}")

    def seating(self, table: int, index: int, rotation: int) -> list[int]:
        """The bots' ids by side."""
        places = self.tables[table]
        orders = _seatings(len(places), rotation)
        return [self.field[places[at]] for at in orders[index % len(orders)]]


@cache
def _seatings(sides: int, rotation: int) -> list[tuple[int, ...]]:
    """Every order round the table, with everyone moved `rotation` seats to the left."""
    orders = [(0, *rest) for rest in permutations(range(1, sides))]
    return [order[-rotation:] + order[:-rotation] for order in orders]


def round_of(rounds: Sequence[Round], match: int) -> Round | None:
    at = bisect_right(rounds, match, key=lambda plan: plan.first_deal * plan.sides) - 1
    return rounds[at] if at >= 0 and match in rounds[at].matches else None


def counted_rounds(rounds: Sequence[Round]) -> Sequence[Round]:
    """From the last one that started the standings over."""
    return rounds[max((at for at, plan in enumerate(rounds) if plan.afresh), default=0) :]


def new_seed() -> str:
    return secrets.token_hex(16)


def seed_hash(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
