"""Two bots play deal after deal, until a sequential test can tell whether the first is stronger."""

from collections.abc import Sequence
from functools import partial

from arena.dominoes import Rules
from arena.pairing.interface import Calculation
from arena.pairing.round import Round
from arena.pairing.round_robin import RoundRobin
from arena.ratings.luck import luck_of_deals
from arena.ratings.scale import Floats
from arena.ratings.sequential_test import SequentialTest
from arena.ratings.sprt import BOUND
from arena.records.stored import Record

_DEALS_AT_ONCE = 100


class SequentialPairing(RoundRobin):
    """The test gets whole deals in order, whatever order their matches and their luck come in."""

    needs_deals_in_order = True

    def __init__(self, plan: Round, rules: Rules, elo0: float, elo1: float) -> None:
        """The round has one table, and as many deals as the test may take."""
        super().__init__(plan)
        self.test = SequentialTest(elo0, elo1, plan.deals)
        self._plan = plan
        self._rules = rules
        self._matches: dict[int, list[Record]] = {}  # By deal, until the test has it.
        self._luck: dict[int, Floats] = {}
        self._needing_luck: list[int] = []

    def add_matches(self, records: Sequence[Record]) -> None:
        for record in records:
            index = self._plan.locate(record.match)[1]
            self._matches[index] = sorted([*self._matches.get(index, ()), record])
            if len(self._matches[index]) == self._plan.sides:
                self._needing_luck.append(index)

    def next_calculation(self) -> Calculation[list[Floats]] | None:
        indexes, self._needing_luck = self._needing_luck[:_DEALS_AT_ONCE], self._needing_luck[_DEALS_AT_ONCE:]
        deals = [(self._plan.deal(0, index), self._matches[index]) for index in indexes]
        return (
            Calculation(partial(luck_of_deals, self._rules, deals), partial(self._add_luck, indexes)) if deals else None
        )

    @property
    def decided(self) -> bool:
        return self.test.result is not None

    @property
    def status(self) -> str:
        return f" at most; LLR {self.test.llr:+.2f} of ±{BOUND:.2f}"

    def _add_luck(self, indexes: list[int], luck: list[Floats]) -> None:
        self._luck.update(zip(indexes, luck, strict=True))
        while not self.decided and (index := self.test.deals) in self._luck:
            self.test.add_deal(self._matches.pop(index), self._luck.pop(index))
