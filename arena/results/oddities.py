"""This module finds what an organiser should look at before revealing a result. It does no I/O.

A *lopsided pair* has a result that is far from what the rest of the matches predict, as when one bot throws its
matches to another. A *burst* is many forfeits close together, as when a toolchain has gone or the machine was stalled.
Either is a lead, and not proof. docs/methods.md has the method and its figures.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from arena.results.ratings import most_likely, prior_wins
from arena.results.scale import ELO, Floats, logistic
from arena.results.snapshot import Snapshot
from arena.results.standings import rank
from arena.text import counted, listed

_FALSE_ALARMS = 0.02  # An honest field is questioned this often at most, whatever its size.
_STYLE_ELO = 25  # One bot's style may suit another, so honest pairs are taken to depart by this much, as a deviation.
_CANDIDATES, _MOST_PAIRS = 3, 10
_BURST_FORFEITS, _BURST_GAP = 4, 4  # A burst has so many forfeits or more, each within so many matches of the last.


@dataclass(frozen=True)
class LopsidedPair:
    gainer: str
    loser: str
    matches: int
    score: float  # The gainer finished above the loser in this share of their matches.
    expected: float
    podiums: dict[str, list[str]]  # These are the first three without the gainer, the loser and both, by those words.

    @property
    def finding(self) -> str:
        matches = counted(self.matches, "match", "matches")
        return (
            f"{self.gainer} scored {self.score:.0%} in {matches} against {self.loser}, "
            f"where their other results predict {self.expected:.0%}."
        )

    def __str__(self) -> str:
        podiums = (f"Without {who}, the podium is {', '.join(names)}." for who, names in self.podiums.items() if names)
        return " ".join(["Worth a look:", self.finding, *podiums])


@dataclass(frozen=True)
class Burst:
    bots: tuple[str, ...]
    forfeits: int
    first_match: int

    @property
    def finding(self) -> str:
        return f"{listed(self.bots)} forfeited {self.forfeits:,} matches in bursts, from match {self.first_match} on."

    def __str__(self) -> str:
        return f"Worth a look: {self.finding}"


def find_oddities(snapshot: Snapshot, order_of_play: Sequence[int]) -> list[LopsidedPair | Burst]:
    return [*find_lopsided_pairs(snapshot), *find_bursts(snapshot, order_of_play)]


def find_lopsided_pairs(snapshot: Snapshot) -> list[LopsidedPair]:
    field, names = snapshot.field, [snapshot.entries[bot].name for bot in snapshot.field]
    tables = snapshot.totals.among(field)
    wins, pairs = tables.pairwise(len(field), tables.above), []
    for gainer, loser, expected in lopsided(wins):
        matches, left_out = wins[gainer, loser] + wins[loser, gainer], ([gainer], [loser], [gainer, loser])
        podiums = {listed([names[at] for at in out]): _podium(snapshot, [field[at] for at in out]) for out in left_out}
        pairs.append(
            LopsidedPair(names[gainer], names[loser], round(matches), wins[gainer, loser] / matches, expected, podiums)
        )
    return pairs


def lopsided(wins: Floats) -> list[tuple[int, int, float]]:
    """Return each lopsided pair as the gainer, the loser and the gainer's expected score. The row beat the column.

    A pair is tested by how much likelier the results are if it has a chance of its own. The worst is set aside, and
    the search starts again, so that one bad pair doesn't throw suspicion on the same bots' other pairs.
    """
    wins, found = wins.copy(), list[tuple[int, int, float]]()
    while len(wins) > 2 and len(found) < _MOST_PAIRS and (met := np.count_nonzero(wins + wins.T) // 2):
        games, (chance, misfit) = wins + wins.T, _fit(wins)
        surprise = (wins - games * chance) / np.sqrt(np.maximum(games * chance * chance.T, 1e-9))
        candidates = (divmod(int(cell), len(wins)) for cell in np.argsort(-surprise, axis=None)[:_CANDIDATES])
        tests = [(*_test(wins, misfit, a, b), a, b) for a, b in candidates if games[a, b]]
        if not tests or (worst := max(tests))[0] < NormalDist().inv_cdf(_FALSE_ALARMS / 2 / met) ** 2:
            break
        _, expected, gainer, loser = worst
        found.append((gainer, loser, expected))
        wins[gainer, loser] = wins[loser, gainer] = 0
    return found


def find_bursts(snapshot: Snapshot, order_of_play: Sequence[int]) -> list[Burst]:
    """Return the bursts, with those of the same bots taken together."""
    outcomes = snapshot.counted()
    forfeited = outcomes.where(np.asarray((outcomes.sides["fault"] > 0).any(axis=1)))
    culprits = {match: [side.bot for side in sides if side.fault] for match, sides in forfeited.by_match()}
    runs: list[list[int]] = []
    last = -math.inf
    for at, match in enumerate(order_of_play):
        if match in culprits:
            if at - last > _BURST_GAP:
                runs.append([])
            runs[-1].append(match)
            last = at
    counts, firsts = Counter[tuple[str, ...]](), dict[tuple[str, ...], int]()
    for run in (run for run in runs if len(run) >= _BURST_FORFEITS):
        bots = tuple(sorted({snapshot.entries[bot].name for match in run for bot in culprits[match]}))
        counts[bots] += len(run)
        firsts.setdefault(bots, run[0])
    return [Burst(bots, count, firsts[bots]) for bots, count in counts.most_common()]


def _fit(wins: Floats) -> tuple[Floats, float]:
    """Return each row's chance against each column, and twice the negative log likelihood of the wins."""
    strength = most_likely(wins + prior_wins(len(wins)))
    lead = strength[:, None] - strength
    return logistic(lead), 2 * float((wins * np.logaddexp(0, -lead)).sum())


def _test(wins: Floats, misfit: float, one: int, other: int) -> tuple[float, float]:
    """Return the pair's likelihood ratio statistic, allowing for style, and the first's chance by the other results."""
    own, rest = (wins[one, other], wins[other, one]), wins.copy()
    rest[one, other] = rest[other, one] = 0
    chance, rest_misfit = _fit(rest)
    own_misfit = -2 * sum(count * math.log(count / sum(own)) for count in own if count)
    expected = float(chance[one, other])
    spread = 1 + sum(own) * expected * (1 - expected) * (_STYLE_ELO / ELO) ** 2
    return (misfit - rest_misfit - own_misfit) / spread, expected


def _podium(snapshot: Snapshot, without: Collection[int]) -> list[str]:
    entries = snapshot.entries
    names = {bot: entries[bot].name for bot in snapshot.field if bot not in without}
    standings, _ = rank(snapshot.totals, names, {entry.name for entry in entries if entry.benchmark})
    return [row.bot for row in standings if row.rated and not row.benchmark][:3]
