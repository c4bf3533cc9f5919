"""From the matches of two bots to a verdict on which is stronger."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from arena.dominoes import Deal, Rules
from arena.ratings.luck import Handicapper, Start, luck
from arena.ratings.sprt import Sprt
from arena.record import SIDE, Record, unpack_hands

_ENOUGH_ALIKE = 200  # Deals. With hypotheses either side of 0, the test alone would never end on identical bots.


@dataclass(frozen=True)
class Finding:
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

    score: float
    starts: list[Start]
    moves: list[bytes]
    forfeited: bool


class Judge:
    """Hears deals in order, until it has a finding."""

    def __init__(self, rules: Rules, elo0: float, elo1: float, max_deals: int) -> None:
        self.deals = 0
        self.finding: Finding | None = None
        self._rules = rules
        self._elo0, self._elo1, self._max_deals = elo0, elo1, max_deals
        self._test = Sprt(elo0, elo1)
        self._handicapper = Handicapper()
        self._identical = True
        self._wins = {"new": 0, "old": 0}
        self._faults: dict[str, Counter[str]] = {"new": Counter(), "old": Counter()}

    @property
    def llr(self) -> float:
        return self._test.llr

    def hear(self, deal: Deal, as_side_0: Record, as_side_1: Record) -> None:
        """The deal's matches, by the side that the new bot held."""
        games = first, second = self._read(as_side_0, 0), self._read(as_side_1, 1)
        score = (first.score + second.score) / 2
        allowance = self._handicapper.allowance(score, luck(self._rules, deal, first.starts, second.starts))
        worst = sum(game.score for game in games if not game.forfeited) / 2
        best = worst + sum(game.forfeited for game in games) / 2
        self._test.add(score - allowance, worst - allowance, best - allowance)
        self._identical &= first.moves == second.moves and worst == best
        self.deals += 1
        if ruling := self._ruling():
            elo, low, high, los = self._test.estimate()
            figures = (round(self.llr, 3), round(elo, 1) + 0.0, round(low, 1), round(high, 1), round(los, 4))
            faults = {role: dict(kinds) for role, kinds in self._faults.items()}
            self.finding = Finding(*ruling, self.deals, *figures, self._elo0, self._elo1, self._wins, faults)

    def _ruling(self) -> tuple[str, str] | None:
        verdict = self._test.verdict
        if verdict == "undecided":
            return verdict, "faults"
        if self._identical and (verdict or self.deals >= _ENOUGH_ALIKE):
            return verdict or ("better" if self._elo1 <= 0 else "not better"), "identical"
        if verdict:
            return verdict, "bound"
        return ("undecided", "max-deals") if self.deals >= self._max_deals else None

    def _read(self, record: Record, side: int) -> _Game:
        """Also counts the match's win and faults."""
        roles = ("old", "new") if side else ("new", "old")
        ranks = [rank for _, _, rank, *_ in SIDE.iter_unpack(record.sides)]
        score = (ranks[1 - side] - ranks[side] + 1) / 2
        if score != 0.5:
            self._wins["new" if score else "old"] += 1
        # Partners may both fault, and their side still forfeits once.
        for faulty, kind in {fault.seat % 2: fault.kind for fault in reversed(record.faults)}.items():
            self._faults[roles[faulty]][kind] += 1
        hands = unpack_hands(record.hands)
        starts, scores = [], [0, 0]
        for hand in hands:
            starts.append(Start(hand.deck, hand.leader, tuple(scores)))
            if hand.winner is not None:
                scores[hand.winner] += hand.points
        return _Game(score, starts, [hand.events for hand in hands], bool(record.faults))
