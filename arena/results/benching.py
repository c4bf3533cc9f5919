"""A bot is benched when it has faulted so often at a table that it is no longer started there."""

from collections.abc import Collection

from arena.dominoes.faults import BENCH_AFTER
from arena.results.rounds import Round


class BenchingRule:
    """The rule goes by match number and not by finishing order, so its ruling is the same for any number of jobs."""

    def __init__(self, round: Round) -> None:
        self._round = round
        self._trial = min(BENCH_AFTER, round.deals * round.sides)
        self._unproven: dict[int, set[int]] = {}  # At each table, these bots have faulted in every match so far.
        self._seen: dict[int, int] = {}

    def add_result(self, match: int, faulted: Collection[int]) -> None:
        """Take account of a match. `faulted` holds the ids of the bots that faulted in it."""
        table, index, rotation = self._round.locate(match)
        if self.is_trial(index, rotation):
            self._unproven[table] = self._unproven.get(table, set(faulted)).intersection(faulted)
            self._seen[table] = self._seen.get(table, 0) + 1

    def is_trial(self, index: int, rotation: int) -> bool:
        return index * self._round.sides + rotation < self._trial

    def benched(self, table: int) -> frozenset[int] | None:
        """Return the bots that are benched at the table, or None until its first matches have settled that."""
        if table in self._seen and (not self._unproven[table] or self._seen[table] == self._trial):
            return frozenset(self._unproven[table])
        return None

    def could_bench(self, match: int, bot: int) -> bool:
        """Say whether the bot could be benched in this match, going by the results so far. Some may be missing."""
        table, index, rotation = self._round.locate(match)
        return not self.is_trial(index, rotation) and bot in self._unproven.get(table, {bot})
