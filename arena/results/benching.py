"""Which bots have faulted so often at a table that they are no longer started there."""

from collections.abc import Collection

from arena.dominoes.faults import BENCH_AFTER
from arena.results.rounds import Round


class BenchingRule:
    """Goes by match number and not by finishing order, so the ruling is the same for any number of jobs."""

    def __init__(self, round: Round) -> None:
        self._round = round
        self._trial = min(BENCH_AFTER, round.deals * round.sides)
        self._unproven: dict[int, set[int]] = {}  # By table: bots that have faulted in every match so far.
        self._seen: dict[int, int] = {}

    def add_result(self, match: int, faulted: Collection[int]) -> None:
        """`faulted` holds bots' ids."""
        table, index, rotation = self._round.locate(match)
        if self.is_trial(index, rotation):
            self._unproven[table] = self._unproven.get(table, set(faulted)).intersection(faulted)
            self._seen[table] = self._seen.get(table, 0) + 1

    def is_trial(self, index: int, rotation: int) -> bool:
        return index * self._round.sides + rotation < self._trial

    def benched(self, table: int) -> frozenset[int] | None:
        """None until the table's first matches have settled it."""
        if table in self._seen and (not self._unproven[table] or self._seen[table] == self._trial):
            return frozenset(self._unproven[table])
        return None

    def could_bench(self, match: int, bot: int) -> bool:
        """Going by the results so far, of which some may be missing."""
        table, index, rotation = self._round.locate(match)
        return not self.is_trial(index, rotation) and bot in self._unproven.get(table, {bot})
