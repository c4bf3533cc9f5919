"""A snapshot is a store's results at one moment, so that all that is made from it agrees while play goes on.

Standings, pages, pairings and marks all come from one. A store's `Follower` makes each from the one before and the
matches that have arrived since, so a long-lived reader never sums a match twice.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arena.results.bracket import Tie, knockout_ties, last_knockout, stage_count, stage_name
from arena.results.counting import Counting
from arena.results.outcomes import Outcomes, outcomes_of
from arena.results.rounds import Round, counted_rounds
from arena.results.standings import RATING_METHOD, Leaderboard, ListedTie, rank
from arena.results.store import Act, CompetitionInfo, Entry, Store, has_versions
from arena.results.totals import TableTotals, totals_of


@dataclass(frozen=True)
class Snapshot:
    info: CompetitionInfo
    rounds: list[Round]
    entries: list[Entry]
    outcomes: Outcomes
    history: Sequence[Act] = ()
    more_to_come: bool = False  # This says whether its pairing has rounds still to choose.

    @classmethod
    def before_play(cls, info: CompetitionInfo) -> "Snapshot":
        return cls(info, [], [], outcomes_of([], info.rules.sides))

    @cached_property
    def has_versions(self) -> bool:
        return has_versions(self.entries)

    @cached_property
    def counted_rounds(self) -> Sequence[Round]:
        return counted_rounds(self.rounds)

    @cached_property
    def counting(self) -> Counting:
        return Counting.of(self.counted_rounds, self.info.limits, [entry.counts_from for entry in self.entries])

    @cached_property
    def totals(self) -> TableTotals:
        """Return the sums of every match that counts, including the matches of earlier versions."""
        return totals_of(self.counting.kept(self.outcomes))

    @cached_property
    def scheduled(self) -> set[int]:
        """Return the ids of the bots that any round has had."""
        return _bots_of(self.rounds)

    @cached_property
    def field(self) -> list[int]:
        """Return the ids of the bots in the standings: the last counted round's, or earlier versions once restored."""
        entries, counted = self.entries, self.counted_rounds
        field = {entries[bot].name: bot for round in counted[-1:] for bot in round.field}
        if restored := [bot for bot, entry in enumerate(entries) if entry.restored]:
            rated = _bots_of(counted)
            field |= {entries[bot].name: bot for bot in restored if bot in rated or entries[bot].counts_from}
        return [bot for bot in field.values() if not entries[bot].withdrawn]

    def after(self, rounds: int) -> "Snapshot":
        """Return the snapshot with only that many rounds."""
        return replace(self, rounds=self.rounds[:rounds])

    def played(self, round: Round) -> int:
        return len(self.outcomes.within(round.matches).match)

    def left_to_play(self, round: Round) -> int:
        return sum(len(due) - len(self.outcomes.within(due).match) for due in round.due)

    def is_complete(self, round: Round) -> bool:
        return self.left_to_play(round) == 0

    def counted(self) -> Outcomes:
        """Return the matches that the standings come from."""
        outcomes = self.counting.kept(self.outcomes)
        return outcomes.where(np.asarray(np.isin(outcomes.sides["bot"], self.field).all(axis=1)))

    def ties(self) -> list[Tie]:
        """Return the last knockout's ties, stage by stage."""
        return knockout_ties(self.rounds, self.outcomes)

    def stages_reached(self) -> dict[str, str]:
        """Say how far each bot got in the last knockout, by name, with those that got furthest first."""
        board, entrants = self.leaderboard(), len(last_knockout(self.rounds)[0].field)
        reached = {name: tie.stage for tie in board.bracket for name in tie.bots if name not in board.disqualified}
        names = sorted(reached, key=lambda name: (name != board.champion, -reached[name]))
        stages = {
            name: "champion" if name == board.champion else stage_name(reached[name], entrants).lower()
            for name in names
        }
        return stages | dict.fromkeys(board.disqualified, "disqualified")

    def leaderboard(self) -> Leaderboard:
        return self._leaderboard

    @cached_property
    def _leaderboard(self) -> Leaderboard:
        info, entries, stages = self.info, self.entries, last_knockout(self.rounds)
        names = {bot: entries[bot].name for bot in self.field}
        benchmarks = {name for bot, name in names.items() if entries[bot].benchmark}
        standings, meetings = rank(self.totals, names, benchmarks, info.anchor)
        anchored = info.anchor and any(row.bot == info.anchor.bot and row.rated for row in standings)
        bracket = [_listed(tie, entries) for tie in self.ties()]
        is_decided = stages and len(stages) == stage_count(len(stages[0].field)) and bracket[-1].winner
        disqualified = [entry.name for entry in entries if entry.disqualified]
        return Leaderboard(
            name=info.name,
            rules=info.rules,
            matches=sum(standing.matches for standing in standings) // info.rules.sides,
            complete=bool(self.rounds) and self.is_complete(self.rounds[-1]) and not self.more_to_come,
            standings=standings,
            head_to_head=meetings,
            unsandboxed_league=self.has_versions
            and not all(round.sandbox for round in (*self.counted_rounds, *stages)),
            rating_method=RATING_METHOD,
            anchor=info.anchor if anchored else None,
            champion=_champion(bracket[-1], disqualified) if is_decided else None,
            bracket=bracket,
            competition=info.number,
            kind=info.kind,
            partners={entry.name: entry.partner.name for entry in self.entries if entry.partner},
            rounds=len(self.rounds),
            disqualified=disqualified,
        )


class Follower:
    """A follower keeps up with one store, for any number of threads. `Store.snapshot` is the way to use it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._seen: tuple[object, ...] = ()
        self._whole = Snapshot.before_play(store.info())
        self._waiting, self._last_row = self._whole.outcomes, 0

    def snapshot(self, whole_deals: bool) -> Snapshot:
        """Return the latest snapshot. While nothing has changed, its whole deals are the same object."""
        with self._lock:
            self._catch_up()
            whole, waiting = self._whole, self._waiting
        if whole_deals or not len(waiting.match):
            return whole
        totals = whole.totals.plus(totals_of(whole.counting.kept(waiting)))
        return _with_totals(replace(whole, outcomes=whole.outcomes.joined(waiting)), totals)

    def _catch_up(self) -> None:
        store = self._store
        # A match is stored after its round, and a round after its bots, so this order leaves nothing unexplained.
        while True:
            more_to_come, last_row = store.more_to_come(), store.matches.last_row()
            info, rounds, entries, history = store.info(), store.rounds(), store.entries(), store.history()
            if last_row == store.matches.last_row():  # Otherwise a whole round might seem to lack matches.
                break
        if (seen := (more_to_come, last_row, info, rounds, entries, history)) == self._seen:
            return
        was_cut_short = rounds and self._whole.rounds and rounds[-1].next_deal < self._whole.rounds[-1].next_deal
        started_over = [round.seed for round in self._whole.rounds[:1]] not in (
            [],
            [round.seed for round in rounds[:1]],
        )
        # A comparison drops its spare matches when it ends, and a league drops all when its rules change.
        if was_cut_short or started_over or info.rules != self._whole.info.rules:
            self._forget(info)

        before, sides = self._whole, info.rules.sides
        if self._last_row:
            arrived = self._waiting.joined(store.matches.outcomes_in_rows(sides, self._last_row, last_row))
        else:
            arrived = store.matches.outcomes(sides, up_to_row=last_row)
        is_whole = arrived.in_whole_deal()  # A deal is one observation, so it is summed only once it is whole.
        new = arrived.where(is_whole)
        now = Snapshot(info, rounds, entries, before.outcomes.joined(new), history, more_to_come)
        if now.counting.agrees_with(before.counting):
            # Otherwise what counts has changed, and all is summed again.
            _with_totals(now, before.totals.plus(totals_of(now.counting.kept(new))))
        self._whole, self._waiting, self._last_row, self._seen = now, arrived.where(~is_whole), last_row, seen

    def _forget(self, info: CompetitionInfo) -> None:
        self._whole = Snapshot.before_play(info)
        self._waiting, self._last_row = self._whole.outcomes, 0


def _bots_of(rounds: Sequence[Round]) -> set[int]:
    fields = {id(round.field): round.field for round in rounds}  # A store's rounds share their equal fields.
    return set().union(*fields.values())


def _champion(last: ListedTie, disqualified: Sequence[str]) -> str | None:
    """Return the last tie's winner or, if that is disqualified, the bot that it beat."""
    finalists = sorted(last.bots, key=lambda name: name != last.winner)
    return next((name for name in finalists if name not in disqualified), None)


def _listed(tie: Tie, entries: Sequence[Entry]) -> ListedTie:
    names = [entries[bot].name for bot in tie.bots]
    winner = None if tie.winner is None else names[tie.places.index(tie.winner)]
    return ListedTie(tie.stage, names, list(tie.wins), winner, walkover=tie.decided_by == "withdrawal")


def _with_totals(snapshot: Snapshot, totals: TableTotals) -> Snapshot:
    """Fill in the cached property, so that it isn't worked out from every match."""
    vars(snapshot)["totals"] = totals
    return snapshot
