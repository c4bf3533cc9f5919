"""Plays a tuning's generations. Whatever the store already holds is only read."""

from collections.abc import Mapping, Sequence

import trio

from arena.errors import InputError
from arena.execution.pool import Pool
from arena.pairing.round import Round, derived_seed
from arena.pairing.round_robin import RoundRobin
from arena.progress import (
    FirstForfeit,
    FirstStrayOutput,
    MatchesPlayed,
    OnProgress,
    PlayEnded,
    ProgressEvent,
    RoundStarted,
)
from arena.storage.store import Store
from arena.storage.tunings import Search
from arena.tournaments.field import Field
from arena.tournaments.runner import Runner
from arena.tournaments.variants import variant
from arena.workbench.tuning.generations import candidate_scores, generation_depths, line_ups, tables_in_generation
from arena.workbench.tuning.optimiser import Optimiser, Values

_RESTART_EVERY = 4  # Generations. The opponents are worth keeping, but old candidates' processes would pile up.


def spell_values(values: Mapping[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


class Tuner:
    def __init__(self, store: Store, search: Search, field: Field, pool: Pool, report: OnProgress) -> None:
        self._store = store
        self._search = search
        self._field = field
        self._pool = pool
        self._report = report
        self._rules = store.info().rules
        self._bots = dict(field.bots)  # By id, with the candidates so far.
        self._stored_entries = store.entries()
        self._stored_rounds = store.rounds()
        self._rounds: list[Round] = []
        self._optimiser = Optimiser(search.ranges, search.first, derived_seed(search.seed, 0))
        self._depths = generation_depths(search, self._rules.sides)
        self._status = ""
        self._told: set[str] = set()

    async def run(self) -> Values:
        """Returns the best values."""
        runner = Runner(self._store, self._pool, self._report_as_one)
        try:
            for number, deals in enumerate(self._depths, 1):
                await self._play_generation(runner, number, deals)
        finally:
            self._report(PlayEnded())
        return self._optimiser.best

    async def _play_generation(self, runner: Runner, number: int, deals: int) -> None:
        self._status = f"; generation {number} of {len(self._depths)}: {spell_values(self._optimiser.best)}"
        candidates = await trio.to_thread.run_sync(self._enter, number, self._optimiser.ask())
        groups = line_ups(self._search.opponents, self._rules.sides)
        plan = self._next_round([(candidate, *group) for candidate in candidates for group in groups], deals)
        if not await trio.to_thread.run_sync(self._store.is_complete, plan):
            keep = number % _RESTART_EVERY > 0 and number < len(self._depths)
            await runner.play(RoundRobin(plan), self._bots, self._field.sandbox, keep_bots=keep)
        self._optimiser.tell(await trio.to_thread.run_sync(self._score, plan, candidates))

    def _enter(self, generation: int, candidates: Sequence[Values]) -> range:
        """Stores them as bots, and returns their ids."""
        ids = range(len(self._bots), len(self._bots) + len(candidates))
        for place, (number, values) in enumerate(zip(ids, candidates, strict=True), 1):
            entry, self._bots[number] = variant(self._field, 0, f"-{generation}.{place}", values)
            if number >= len(self._stored_entries):
                self._store.put_entry(number, entry)
            elif self._stored_entries[number].bot.env != entry.bot.env:
                raise InputError(
                    f"{self._store.folder} can't be resumed here, because the search now chooses other candidates. "
                    "Use the versions of cmaes and numpy that it began with."
                )
        return ids

    def _next_round(self, tables: Sequence[tuple[int, ...]], deals: int) -> Round:
        """`tables` holds bots' ids."""
        search, number = self._search, len(self._rounds) + 1
        field = tuple(dict.fromkeys(bot for table in tables for bot in table))
        plan = Round(
            derived_seed(search.seed, number),
            field,
            tuple(tuple(sorted(map(field.index, table))) for table in tables),
            deals,
            search.limits,
            sandbox=search.sandbox,
            number=number,
            first_deal=self._rounds[-1].next_deal if self._rounds else 0,
            shared_deals=True,
        )
        self._rounds.append(self._stored_rounds[number - 1] if number <= len(self._stored_rounds) else plan)
        return self._rounds[-1]

    def _score(self, plan: Round, candidates: range) -> list[float]:
        matches = [sides for _, sides in self._store.matches.sides(plan.matches)]
        if all(side.fault for sides in matches for side in sides if side.bot in candidates):
            record = self._store.matches.record(plan.matches.start)
            tried = spell_values({key: self._bots[candidates[0]].env[key] for key in self._search.ranges})
            raise InputError(
                f"Every candidate of generation {plan.number} forfeited every match, so there is nothing to learn "
                f"from. The first had {tried}. {' '.join(fault.detail() for fault in record.faults)}"
            )
        return candidate_scores(matches, candidates, self._rules.target)

    def _report_as_one(self, event: ProgressEvent) -> None:
        """The generations share one count of matches, and each kind of trouble is told once."""
        if isinstance(event, MatchesPlayed):
            total = sum(self._depths) * tables_in_generation(self._search, self._rules.sides) * self._rules.sides
            self._report(MatchesPlayed(self._rounds[-1].matches.start + event.done, total, self._status))
        elif isinstance(event, FirstForfeit | FirstStrayOutput):
            if (topic := event.kind if isinstance(event, FirstForfeit) else "stray") not in self._told:
                self._told.add(topic)
                self._report(event)
        elif not isinstance(event, RoundStarted | PlayEnded):
            self._report(event)
