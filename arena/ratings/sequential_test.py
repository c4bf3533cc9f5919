"""From the matches of two bots to a verdict on which is stronger."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.protocol.faults import KINDS
from arena.ratings.luck import LuckAdjuster
from arena.ratings.scale import Floats
from arena.ratings.sprt import Sprt
from arena.records.stored import Record, unpack_hands, unpack_sides

_ENOUGH_ALIKE = 200  # Deals. With hypotheses either side of 0, the test alone would never end on identical bots.


@dataclass(frozen=True)
class ComparisonResult:
    verdict: str  # better, not better or undecided
    reason: str  # bound, identical, faults or max-deals
    deals: int
    llr: float
    elo: float
    low: float
    high: float
    los: float
    elo0: float
    elo1: float
    wins: dict[str, int]  # For new and old.
    faults: dict[str, dict[str, int]]  # For new and old, by kind.


class _Game(NamedTuple):
    """One match, from the new bot's point of view."""

    score: float  # The share of its opponents that it ranked above.
    moves: list[bytes]
    forfeited: bool


class SequentialTest:
    """Takes deals in order, until it has a result."""

    def __init__(self, elo0: float, elo1: float, max_deals: int) -> None:
        self.deals = 0
        self.result: ComparisonResult | None = None
        self._elo0, self._elo1, self._max_deals = elo0, elo1, max_deals
        self._test = Sprt(elo0, elo1)
        self._adjuster = LuckAdjuster()
        self._identical = True
        self._wins = {"new": 0, "old": 0}
        self._faults: dict[str, Counter[str]] = {"new": Counter(), "old": Counter()}

    @property
    def llr(self) -> float:
        return self._test.llr

    def add_deal(self, matches: Sequence[Record], luck: Floats) -> None:
        """The deal's matches, in which the new bot has the id 0."""
        games = list(map(self._read, matches))
        score = sum(game.score for game in games) / len(games)
        allowance = self._adjuster.allowance(score, luck)
        worst = sum(game.score for game in games if not game.forfeited) / len(games)
        best = worst + sum(game.forfeited for game in games) / len(games)
        self._test.add(score - allowance, worst - allowance, best - allowance)
        self._identical &= all(game.moves == games[0].moves for game in games) and worst == best
        self.deals += 1
        if stop := self._stopping_reason():
            elo, low, high, los = self._test.estimate()
            figures = (round(self.llr, 3), round(elo, 1) + 0.0, round(low, 1), round(high, 1), round(los, 4))
            faults = {role: dict(kinds) for role, kinds in self._faults.items()}
            self.result = ComparisonResult(*stop, self.deals, *figures, self._elo0, self._elo1, self._wins, faults)

    def _stopping_reason(self) -> tuple[str, str] | None:
        verdict = self._test.verdict
        if verdict == "undecided":
            return verdict, "faults"
        if self._identical and (verdict or self.deals >= _ENOUGH_ALIKE):
            return verdict or ("better" if self._elo1 <= 0 else "not better"), "identical"
        if verdict:
            return verdict, "bound"
        return ("undecided", "max-deals") if self.deals >= self._max_deals else None

    def _read(self, record: Record) -> _Game:
        """Also counts the match's wins and faults."""
        sides = unpack_sides(record.sides)
        (rank,) = (side.rank for side in sides if side.bot == 0)
        above, below = (sum(side.rank > rank for side in sides), sum(side.rank < rank for side in sides))
        self._wins["new"] += above
        self._wins["old"] += below
        for side in sides:
            if side.fault:
                self._faults["old" if side.bot else "new"][KINDS[side.fault - 1]] += 1
        score = 0.5 + (above - below) / (2 * (len(sides) - 1))
        return _Game(score, [hand.events for hand in unpack_hands(record.hands)], bool(record.faults))
