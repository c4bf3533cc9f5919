"""A `Pairing` is shown the results so far, and chooses the next round. No pairing does I/O.

Round robins and knockouts are here. Adaptive rounds have a file of their own, and a comparison's and a tuning's
pairings lie beside those kinds.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from arena.dominoes.limits import Limits
from arena.dominoes.records import Record
from arena.errors import InputError
from arena.progress import MatchesPlayed
from arena.results.bracket import first_lineup, next_lineup, tables_of, ties_of
from arena.results.rounds import Round, Table, all_tables, derived_seed, in_order
from arena.results.snapshot import Snapshot
from arena.text import counted, long_duration

T = TypeVar("T")

_GROWTH = 8  # A pass adds at most an eighth to a table's depth, so standings in mid-pass are nearly balanced.
_FEWEST_MATCHES = 64  # A pass has this many, so that the wait for its last match is a small part of it.
_MOST_DEALS = 1_000_000_000


@dataclass(frozen=True)
class Terms:
    """Terms are what was asked of a pairing. With the stored rounds, they are enough to resume it."""

    pairing: str  # It is round-robin, adaptive, knockout or extension.
    seed: str  # In a series, each round's seed is derived from this one, which is never published.
    first_round: int = 1
    afresh: bool = True
    deals: int | None = None
    top: int | None = None
    most_matches: int | None = None
    most_seconds: float | None = None
    seconds_played: float = 0.0

    @property
    def has_budget(self) -> bool:
        return self.most_matches is not None or self.most_seconds is not None


@dataclass(frozen=True)
class RoundSetup:
    """A setup is what all of a pairing's rounds have in common."""

    field: tuple[int, ...]
    sides: int
    limits: Limits
    sandbox: bool = False
    rated: bool = True  # Formats 2 and 3 played a league's knockout as unrated rounds, and one may still be unfinished.
    absent: frozenset[int] = frozenset()  # These bots of the field keep their ratings, but can't play.
    shared_deals: bool = False


@dataclass(frozen=True)
class Calculation(Generic[T]):
    """A calculation is arithmetic that is worth sharing among the workers."""

    compute: Callable[[], T]  # It is pickled.
    on_result: Callable[[T], None]


class Pairing(ABC):
    # A series has many rounds, so its terms are stored while more may come. Any other needs only its stored rounds.
    is_series = True
    needs_deals_in_order = False  # Otherwise a round's matches are played in whatever order is quickest.

    def __init__(self, terms: Terms, setup: RoundSetup) -> None:
        self.terms = terms
        self.setup = setup
        self.clock: Callable[[], float] = lambda: terms.seconds_played  # The runner sets it going.
        self.rounds: list[Round] = []  # These are its own stored rounds, as of the last `next_round`.
        self._last: Round | None = None  # This is the last stored round, whoever chose it.
        self._matches_before = 0  # Its rounds before the one under way had this many.

    def next_round(self, so_far: Snapshot) -> Round | None:
        """Return its own unfinished round, or else a new one. None ends play."""
        self.rounds = so_far.rounds[self.terms.first_round - 1 :]
        self._last = so_far.rounds[-1] if so_far.rounds else None
        self._matches_before = sum(len(round.matches) for round in self.rounds)
        if self.rounds and not self.is_finished(self.rounds[-1], so_far):
            self._matches_before -= len(self.rounds[-1].matches)
            return self.rounds[-1]
        return self.choose(so_far)

    @abstractmethod
    def choose(self, so_far: Snapshot) -> Round | None:
        """Make the next round with `new_round`. Every earlier one is finished."""

    def describe(self, first: Round) -> str:
        """Say in a sentence what would be played, starting with this round."""
        return first.describe_size()

    def expected_matches(self, first: Round) -> float:
        """Return about how many matches that is, if time doesn't run out first."""
        return len(first.matches)

    def is_finished(self, round: Round, so_far: Snapshot) -> bool:
        return so_far.is_complete(round)

    def add_matches(self, records: Sequence[Record]) -> None:  # noqa: B027
        """Hear of matches as they finish. Only a pairing that needs their moves or their faults has to."""

    def next_calculation(self) -> Calculation[Any] | None:
        """Give a free worker some arithmetic to do in place of matches."""
        return None

    @property
    def decided(self) -> bool:
        """Return whether the rest of the round under way is needless."""
        return False

    def progress(self, round: Round, played: int) -> MatchesPlayed:
        """Count the matches done and expected in all, given those played in the round under way."""
        if not self.is_series:
            return MatchesPlayed(played, sum(map(len, round.due)))
        done, total = self._matches_before + played, self.terms.most_matches
        if self.terms.most_seconds is not None and done:
            at_this_pace = math.ceil(done * self.terms.most_seconds / max(self.clock(), 1e-6))
            in_time = max(self._matches_before + len(round.matches), at_this_pace)
            total = min(total or in_time, in_time)
        return MatchesPlayed(done, total)

    @property
    def next_number(self) -> int:
        return self._last.number + 1 if self._last else 1

    def new_round(self, tables: Sequence[Table], deals: int, pairing: str) -> Round:
        setup = self.setup
        return Round(
            derived_seed(self.terms.seed, self.next_number) if self.is_series else self.terms.seed,
            setup.field,
            tuple(tables),
            deals,
            setup.limits,
            sandbox=setup.sandbox,
            number=self.next_number,
            first_deal=self._last.next_deal if self._last else 0,
            afresh=self.terms.afresh and not any(round.rated for round in self.rounds),
            pairing=pairing,
            rated=setup.rated,
            shared_deals=setup.shared_deals,
        )

    def starts_over(self) -> bool:
        """Return whether the next round starts the standings over, so that no earlier match counts."""
        return self.terms.afresh and not self.rounds

    def matches_left(self) -> float:
        return math.inf if self.terms.most_matches is None else self.terms.most_matches - self._matches_before

    def matches_in_time_left(self) -> float | None:
        """Return how many more matches there is time for at the pace so far, or None while that is unknown."""
        if self.terms.most_seconds is None:
            return math.inf
        seconds = self.clock()
        return (self.terms.most_seconds - seconds) * self._matches_before / max(seconds, 1e-6) if self.rounds else None

    def describe_series(self, how: str, without_budget: str = "") -> str:
        terms = self.terms
        ends = [f"at most {terms.most_matches:,} matches"] if terms.most_matches else []
        ends += [f"about {long_duration(terms.most_seconds)}"] if terms.most_seconds else []
        ending = f", for {' and '.join(ends)}" if ends else without_budget
        return f"{counted(len(self.setup.field), 'bot')}, {how}{ending}."


class RoundRobin(Pairing):
    """A round robin is one round, in which each of the tables plays the terms' deals."""

    is_series = False

    def __init__(self, terms: Terms, setup: RoundSetup, tables: Sequence[Table]) -> None:
        super().__init__(terms, setup)
        self._tables = tables

    def choose(self, so_far: Snapshot) -> Round | None:
        if self.rounds or not self._tables or not self.terms.deals:
            return None
        return self.new_round(self._tables, self.terms.deals, "round-robin")


class RoundRobinPasses(Pairing):
    """A round robin with a budget goes in passes, each a round, so that it can stop with every table equally deep.

    Tables that are behind, such as a newcomer's, catch up first.
    """

    def __init__(self, terms: Terms, setup: RoundSetup, tables: Sequence[Table]) -> None:
        super().__init__(terms, setup)
        self._tables = _spread(tables, len(setup.field))
        self._matches_to_cap: int | None = None  # With this many in all, every table would have the terms' deals.

    def choose(self, so_far: Snapshot) -> Round | None:
        field, cap = self.setup.field, self.terms.deals
        gone = self.setup.absent.union(*(round.withdrawn for round in self.rounds))
        played = Counter[frozenset[int]]() if self.starts_over() else table_depths(so_far)
        seated = {table: frozenset(field[place] for place in table) for table in self._tables}
        depths = {table: played[bots] for table, bots in seated.items() if gone.isdisjoint(bots)}
        if not depths:
            return None
        if cap:
            lacking = sum(max(0, cap - depth) for depth in depths.values())
            self._matches_to_cap = self._matches_before + self.setup.sides * lacking

        depth, *deeper = sorted(set(depths.values()))
        tables = [table for table in depths if depths[table] == depth]
        size = len(tables) * self.setup.sides
        wanted = max(depth // _GROWTH, math.ceil(_FEWEST_MATCHES / size))
        wanted = min([wanted, *(limit - depth for limit in (*deeper[:1], cap) if limit is not None)])
        in_time = self.matches_in_time_left()
        # A pass takes half of the time left at most, since the pace may change. A last one that mostly fits is played.
        if in_time is None:
            deals_in_time = 1.0
        elif in_time / size >= 0.5:
            deals_in_time = max(in_time / size / 2, 1.0)
        else:
            deals_in_time = 0.0
        if (deals := int(min(wanted, deals_in_time, self.matches_left() / size))) >= 1:
            return self.new_round(tables, deals, "pass")
        if wanted > 0 and not self.rounds:
            raise InputError(
                f"One deal at each of {counted(len(tables), 'table')} takes {size:,} matches, which is more than "
                f"--matches {self.terms.most_matches:,}. Raise it, or use --pairing adaptive."
            )
        return None

    def describe(self, first: Round) -> str:
        in_passes = self.describe_series(f"{counted(len(self._tables), 'table')} in passes")
        if (expected := self.expected_matches(first)) < self.matches_left():
            return f"{in_passes} Every table has its deals after {counted(int(expected), 'match', 'matches')}."
        return in_passes

    def expected_matches(self, first: Round) -> float:
        return min(self.matches_left(), (self._matches_to_cap or math.inf) - self._matches_before)

    def progress(self, round: Round, played: int) -> MatchesPlayed:
        count = super().progress(round, played)
        return replace(count, total=min(filter(None, (count.total, self._matches_to_cap)), default=None))


def table_depths(so_far: Snapshot) -> Counter[frozenset[int]]:
    """Count the deals that count for each set of bots. The sets hold the bots' ids."""
    totals, matches = so_far.totals, Counter[frozenset[int]]()
    for bots, count in zip(totals.bots.tolist(), totals.matches.tolist(), strict=True):
        matches[frozenset(bots)] += int(count)
    return Counter({bots: count // totals.sides for bots, count in matches.items()})


class Knockout(Pairing):
    """Winners go on to the next stage until one is left. results/bracket.py says who wins a tie.

    The field is in order of seeding. A budget is shared equally among the ties still to play.
    """

    def choose(self, so_far: Snapshot) -> Round | None:
        sides, entrants = self.setup.sides, len(self.setup.field)
        stages, lineup = [round for round in self.rounds if round.stage], first_lineup(entrants)
        for round in stages:
            lineup = next_lineup(lineup, ties_of(round, so_far.outcomes))
        if len(lineup) == 1:
            return None
        tables, for_a_deal_each = tables_of(lineup), sides * (len(lineup) - lineup.count(None) - 1)
        if self.matches_left() < for_a_deal_each:
            raise InputError(f"A knockout of {entrants} needs --matches {for_a_deal_each:,} or more.")
        in_time = self.matches_in_time_left()
        if in_time is None and self.matches_left() >= for_a_deal_each + sides * len(tables):
            # With the pace unknown, the first stage would get one deal, and half the field would go out on it.
            return replace(self.new_round(tables, 1, "knockout"), rated=False, afresh=False)
        affordable = min(self.matches_left(), in_time or 0) / for_a_deal_each
        deals = max(1, int(min(affordable, self.terms.deals or _MOST_DEALS)))
        return replace(self.new_round(tables, deals, "knockout"), stage=len(stages) + 1)

    def describe(self, first: Round) -> str:
        return self.describe_series(counted(len(self.setup.field) - 1, "tie"), f" of {counted(first.deals, 'deal')}")

    def expected_matches(self, first: Round) -> float:
        return min(self.matches_left(), self._matches_at(self.terms.deals or _MOST_DEALS) - self._matches_before)

    def progress(self, round: Round, played: int) -> MatchesPlayed:
        count = super().progress(round, played)
        return replace(count, total=count.total or self._matches_at(round.deals))

    def _matches_at(self, deals: int) -> int:
        return (len(self.setup.field) - 1) * deals * self.setup.sides


class MoreTables(Pairing):
    """This pairing extends a finished tournament.

    It plays the newcomers' tables to the depth of the old ones, and then the terms' deals at them all. Newcomers come
    at the end of the field, so the old tables keep their places.
    """

    def choose(self, so_far: Snapshot) -> Round | None:
        earlier = so_far.rounds[: self.terms.first_round - 1]
        old_tables, old_bots = {table for round in earlier for table in round.tables}, len(earlier[-1].field)
        rounds_for_newcomers = 1 if len(self.setup.field) > old_bots else 0
        if len(self.rounds) < rounds_for_newcomers:
            depth = sum(len(round.tables) * round.deals for round in earlier) / len(old_tables)
            return self.new_round(self._new_tables(old_tables, old_bots), max(1, round(depth)), "round-robin")
        if self.terms.deals and len(self.rounds) == rounds_for_newcomers:
            tables = old_tables.union(*(round.tables for round in self.rounds))
            return self.new_round(in_order(tables), self.terms.deals, "round-robin")
        return None

    def _new_tables(self, old_tables: set[Table], old: int) -> Sequence[Table]:
        """Keep a round robin or a gauntlet whole. Otherwise give a newcomer as many tables as the others have."""
        bots, sides = len(self.setup.field), self.setup.sides
        everywhere = set.intersection(*map(set, old_tables))
        if len(old_tables) == math.comb(old, sides):
            return [table for table in all_tables(bots, sides) if table[-1] >= old]
        if everywhere and len(old_tables) == math.comb(old - 1, sides - 1):
            return [table for table in all_tables(bots, sides, min(everywhere)) if table[-1] >= old]
        from arena.results.sampling import sample_tables

        count = max(round(len(old_tables) * sides / old), 1)
        return [table for new in range(old, bots) for table in sample_tables(new + 1, sides, count, gauntlet=new)]


def _spread(tables: Sequence[Table], bots: int) -> list[Table]:
    """Put the tables in an order that brings every bot round about equally often."""
    return sorted(tables, key=lambda table: sum(table) % bots)
