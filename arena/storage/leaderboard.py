"""A store's leaderboard, brought up to date from its new matches alone."""

from collections.abc import Sequence

import numpy as np

from arena.pairing.bracket import Tie, knockout_ties, last_knockout, stage_count
from arena.pairing.round import Round, counted_rounds
from arena.ratings.standings import RATING_METHOD, Leaderboard, ListedTie, rank
from arena.ratings.totals import RunningTotals, TableTotals
from arena.records.outcomes import Outcomes
from arena.storage.entries import Entry
from arena.storage.rows import EventInfo
from arena.storage.store import Store


class LiveLeaderboard:
    """For one thread at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rounds: Sequence[Round] = []
        self._counted: Sequence[Round] = []
        self._totals: RunningTotals | None = None
        self._last_row = 0

    def update(self) -> Leaderboard:
        store = self._store
        more_to_come, totals = store.more_to_come(), self.running_totals().every_match()
        info, rounds, entries = store.info(), self._rounds, store.entries()
        ties = knockout_ties(rounds, outcomes_in(store, last_knockout(rounds)))
        complete = bool(rounds) and store.is_complete(rounds[-1]) and not more_to_come
        return make_leaderboard(info, entries, rounds, totals, ties, complete)

    def running_totals(self) -> RunningTotals:
        """Of every match in the rounds that count, those of earlier versions too."""
        matches, sides = self._store.matches, self._store.info().rules.sides
        last_row = matches.last_row()  # First, because a match is stored after its round.
        self._rounds = self._store.rounds()
        counted = counted_rounds(self._rounds)
        if self._totals and counted[: len(self._counted)] == self._counted:
            self._totals.add(in_rounds(matches.outcomes_in_rows(sides, self._last_row, last_row), counted))
        else:  # The standings have started over, or a round has been changed.
            self._totals = RunningTotals(
                in_rounds(matches.outcomes_up_to_row(sides, _span(counted), last_row), counted)
            )
        self._counted, self._last_row = counted, last_row
        return self._totals


def load_leaderboard(store: Store) -> Leaderboard:
    return LiveLeaderboard(store).update()


def make_leaderboard(
    info: EventInfo,
    entries: Sequence[Entry],
    rounds: Sequence[Round],
    totals: TableTotals,
    ties: Sequence[Tie],
    complete: bool,
    rating_method: int = RATING_METHOD,
) -> Leaderboard:
    counted = counted_rounds(rounds)
    names = {bot: entries[bot].bot.name for bot in ranked_field(entries, counted)}
    benchmarks = {name for bot, name in names.items() if entries[bot].benchmark}
    standings, meetings = rank(totals, names, benchmarks, info.anchor, rating_method)
    anchored = info.anchor and any(row.bot == info.anchor.bot and row.rated for row in standings)
    bracket = [_listed(tie, entries) for tie in ties]
    stages = last_knockout(rounds)
    return Leaderboard(
        name=info.name,
        rules=info.rules,
        matches=sum(standing.matches for standing in standings) // info.rules.sides,
        complete=complete,
        standings=standings,
        head_to_head=meetings,
        unsandboxed_league=info.kind == "league" and not all(plan.sandbox for plan in (*counted, *stages)),
        rating_method=rating_method,
        anchor=info.anchor if anchored else None,
        champion=bracket[-1].winner if stages and len(stages) == stage_count(len(stages[0].field)) else None,
        bracket=bracket,
    )


def _listed(tie: Tie, entries: Sequence[Entry]) -> ListedTie:
    names = [entries[bot].bot.name for bot in tie.bots]
    winner = None if tie.winner is None else names[tie.places.index(tie.winner)]
    return ListedTie(tie.stage, names, list(tie.wins), winner, walkover=tie.decided_by == "withdrawal")


def ranked_field(entries: Sequence[Entry], counted: Sequence[Round]) -> list[int]:
    """The ids of the bots in the standings: the last round's, or an earlier version that has been restored."""
    field = {entries[bot].bot.name: bot for plan in counted[-1:] for bot in plan.field}
    restored = [bot for bot, entry in enumerate(entries) if entry.restored]
    field |= {entries[bot].bot.name: bot for bot in restored if any(bot in plan.field for plan in counted)}
    return [bot for bot in field.values() if not entries[bot].withdrawn]


def outcomes_in(store: Store, rounds: Sequence[Round]) -> Outcomes:
    return in_rounds(store.matches.outcomes(store.info().rules.sides, _span(rounds)), rounds)


def in_rounds(outcomes: Outcomes, rounds: Sequence[Round]) -> Outcomes:
    edges = [edge for plan in rounds for edge in (plan.matches.start, plan.matches.stop)]
    return outcomes.where(np.searchsorted(edges, outcomes.match, side="right") % 2 == 1)


def _span(rounds: Sequence[Round]) -> range:
    return range(rounds[0].matches.start, rounds[-1].matches.stop) if rounds else range(0)
