"""A tuning's pairing spends its budget of deals on generations of candidates, and scores them. It does no I/O."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from arena.competitions.optimiser import Number, Optimiser, Values, population_for
from arena.competitions.pairing import Pairing, RoundSetup, Terms
from arena.dominoes import Rules
from arena.dominoes.limits import Limits
from arena.dominoes.records import Record, Side
from arena.errors import InputError
from arena.progress import MatchesPlayed
from arena.results.rounds import Round, derived_seed
from arena.results.snapshot import Snapshot
from arena.text import counted

_CLOSE = 0.25  # A margin within this share of the target counts as partly luck.
_FEWEST_TO_COMPARE, _MOST_TO_COMPARE = 2000, 20_000


@dataclass(frozen=True)
class Search:
    """A search is what a tuning was asked to do. With its matches, that is enough to work out where it has got to."""

    ranges: dict[str, tuple[Number, Number]]  # A range holds only whole numbers if its ends are whole.
    first: dict[str, Number]
    opponents: list[int]  # These are ids. The bot with its first values has the id 0, and may be an opponent.
    deals: int
    seed: str  # Each round's seed is derived from this one.
    limits: Limits
    sandbox: bool
    started: str
    write: bool  # It is true while a gain is still to be saved to bot.toml.
    proof_deals: int | None = None

    @property
    def deals_to_compare(self) -> int:
        """Return the most deals that the closing comparison may take."""
        return self.proof_deals or min(max(self.deals, _FEWEST_TO_COMPARE), _MOST_TO_COMPARE)


class Generations(Pairing):
    """Each generation is a round, in which some new candidates meet the opponents on the same deals.

    The same seed and scores give the same candidates, so a resumed search goes through its stored rounds to catch up.
    """

    is_series = False

    def __init__(self, search: Search, rules: Rules) -> None:
        setup = RoundSetup((), rules.sides, search.limits, search.sandbox)
        super().__init__(Terms("round-robin", search.seed), setup)
        self.search = search
        self.optimiser = Optimiser(search.ranges, search.first, derived_seed(search.seed, 0))
        self.depths = generation_depths(search, rules.sides)
        self.candidates: dict[int, tuple[str, Values]] = {}  # Each id has its name's suffix and its values.
        self._target = rules.target
        self._latest = range(0)  # These are the ids of the last generation to be asked for.
        self._asked = 0
        self._last_forfeit: Record | None = None

    @property
    def deals(self) -> int:
        return sum(self.depths) * tables_in_generation(self.search, self.setup.sides)

    def next_round(self, so_far: Snapshot) -> Round | None:
        while self._asked < len(so_far.rounds):
            self._next_generation(so_far)
        return super().next_round(so_far)

    def choose(self, so_far: Snapshot) -> Round | None:
        if not self._next_generation(so_far):
            return None
        groups = line_ups(self.search.opponents, self.setup.sides)
        seated = [(candidate, *group) for candidate in self._latest for group in groups]
        field = tuple(dict.fromkeys(bot for table in seated for bot in table))
        tables = [tuple(sorted(map(field.index, table))) for table in seated]
        round = self.new_round(tables, self.depths[self._asked - 1], "round-robin")
        return replace(
            round, seed=derived_seed(self.search.seed, round.number), field=field, afresh=True, shared_deals=True
        )

    def add_matches(self, records: Sequence[Record]) -> None:
        self._last_forfeit = next((record for record in records if record.faults), self._last_forfeit)

    def describe(self, first: Round) -> str:
        size = f"{counted(len(self.search.ranges), 'variable')}, {counted(len(self.depths), 'generation')}"
        matches = f"{counted(self.deals, 'deal')}, {self.deals * self.setup.sides:,} matches"
        proof = self.search.deals_to_compare
        in_all = f"At most {(self.deals + proof) * self.setup.sides:,} matches in all."
        return f"{size}, {matches}, and then a comparison of up to {counted(proof, 'deal')}. {in_all}"

    def progress(self, round: Round, played: int) -> MatchesPlayed:
        status = f"; generation {round.number} of {len(self.depths)}: {spell_values(self.optimiser.best)}"
        return MatchesPlayed(round.matches.start + played, self.deals * self.setup.sides, status)

    def _next_generation(self, so_far: Snapshot) -> bool:
        """Tell the optimiser how the last generation did, and ask it for another if the budget has one."""
        if self._latest:
            self.optimiser.tell(self._scores(so_far.rounds[self._asked - 1], so_far))
            self._latest = range(0)
        if self._asked == len(self.depths):
            return False
        self._asked += 1
        asked, first_id = self.optimiser.ask(), max(self.search.opponents) + 1 + len(self.candidates)
        self._latest = range(first_id, first_id + len(asked))
        for place, (number, values) in enumerate(zip(self._latest, asked, strict=True), 1):
            self.candidates[number] = f"-{self._asked}.{place}", values
            stored = so_far.entries[number].env if number < len(so_far.entries) else None
            if stored and any(stored[key] != str(value) for key, value in values.items()):
                raise InputError(
                    "This tuning can't be resumed here, because the search now chooses other candidates. "
                    "Use the versions of cmaes and numpy that it began with."
                )
        return True

    def _scores(self, round: Round, so_far: Snapshot) -> list[float]:
        matches = [sides for _, sides in so_far.outcomes.within(round.matches).by_match()]
        if all(side.fault for sides in matches for side in sides if side.bot in self._latest):
            details = [fault.detail() for fault in self._last_forfeit.faults] if self._last_forfeit else []
            tried = spell_values(self.candidates[self._latest[0]][1])
            raise InputError(
                f"Every candidate of generation {round.number} forfeited every match, so there is nothing to learn "
                f"from. The first had {tried}. {' '.join(details)}".strip()
            )
        return candidate_scores(matches, self._latest, self._target)


def line_ups(opponents: Sequence[int], sides: int) -> list[tuple[int, ...]]:
    """Return the groups that each candidate meets, in which every opponent comes equally often."""
    starts = range(len(opponents) if len(opponents) >= sides else 1)
    return [tuple(opponents[(start + step) % len(opponents)] for step in range(sides - 1)) for start in starts]


def tables_in_generation(search: Search, sides: int) -> int:
    return population_for(len(search.ranges)) * len(line_ups(search.opponents, sides))


def generation_depths(search: Search, sides: int) -> list[int]:
    """Return each generation's deals at a table. A larger budget buys both more generations and deeper ones."""
    tables = tables_in_generation(search, sides)
    if not (depth := search.deals // tables):
        raise InputError(f"--deals {search.deals} is too few: one generation needs {tables}, and a search thousands.")
    count = round(math.sqrt(0.9 * depth))
    return [end - start for start, end in pairwise(depth * step // count for step in range(count + 1))]


def candidate_scores(matches: Iterable[Sequence[Side]], candidates: Sequence[int], target: int) -> list[float]:
    """Sum each candidate's wins, with a narrow one counting for less.

    That is less noisy than wins alone, and truer than points.
    """
    totals = dict.fromkeys(candidates, 0.0)
    for sides in matches:
        for own in (side for side in sides if side.bot in totals):
            totals[own.bot] += sum(_result(own, other, target) for other in sides if other is not own)
    return list(totals.values())


def spell_values(values: Mapping[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


def _result(own: Side, other: Side, target: int) -> float:
    if own.fault or other.fault:
        return -1.0 if own.fault else 1.0
    return math.tanh((own.score - other.score) / (_CLOSE * target))
