"""A site that follows its store while matches are played."""

import numpy as np
from jinja2 import BaseLoader

from arena.records.outcomes import Outcomes, outcomes_of
from arena.render.site.history import RatingHistory
from arena.render.site.results import Results
from arena.render.site.site import Site
from arena.render.site.templating import environment
from arena.storage.history import read_history
from arena.storage.leaderboard import LiveLeaderboard
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store


class LiveSite:
    """Every match has a replay. Any thread may use `current`, while one at a time refreshes it."""

    current: Site

    def __init__(self, store: Store, extra_templates: BaseLoader | None = None) -> None:
        self.templates = environment(extra_templates)
        self._store = store
        self._leaderboard = LiveLeaderboard(store, public=True)
        self._history = RatingHistory()
        self._seen: tuple[object, ...] = ()
        self._forget_matches()
        self.refresh()

    def refresh(self) -> bool:
        """Reads only the new matches. Returns whether `current` is a new object."""
        store = self._store
        while (seen := self._look()) != self._seen:
            board = self._leaderboard.update()
            # A match is stored after its round, and a round after its bots, so this order leaves nothing unexplained.
            more_to_come, last_row = store.more_to_come(), store.matches.last_row()
            info, rounds, entries = store.info(), store.rounds(), store.entries()
            if info.kind == "comparison" and rounds != list(self._history.rounds):  # It drops matches when it ends.
                self._forget_matches()
            self._read_matches(last_row)
            snapshot = Snapshot(info, rounds, entries, self._whole, read_history(store), more_to_come)
            if {entries[bot].bot.name for bot in snapshot.field} == {standing.bot for standing in board.standings}:
                self._history, self._seen = self._history.extended(snapshot), seen
                self.current = Site(Results(store, snapshot, board, self._history), self.templates)
                return True
        return False

    def _look(self) -> tuple[object, ...]:
        store = self._store
        about = store.info(), store.rounds(), store.entries(), store.more_to_come(), read_history(store)
        return store.matches.last_row(), *about

    def _forget_matches(self) -> None:
        self._last_row = 0
        self._whole = self._waiting = outcomes_of([], self._store.info().rules.sides)

    def _read_matches(self, last_row: int) -> None:
        matches, sides = self._store.matches, self._whole.sides.shape[1]
        if self._last_row:
            new = self._waiting.joined(matches.outcomes_in_rows(sides, self._last_row, last_row))
        else:
            new = matches.outcomes_up_to_row(sides, range(2**62), last_row)
        whole = new.in_whole_deal()
        self._whole, self._waiting = _merged(self._whole, new.where(whole)), new.where(~whole)
        self._last_row = last_row


def _merged(old: Outcomes, new: Outcomes) -> Outcomes:
    """New matches belong near the end, so only that part is sorted again."""
    if not len(old.match) or not len(new.match):
        return old if len(old.match) else new
    at = np.searchsorted(old.match, new.match[0])
    end = Outcomes(old.match[at:], old.sides[at:]).joined(new)
    sides = np.concatenate([old.sides[:at].view(np.uint8), end.sides.view(np.uint8)])  # Bytes copy much faster.
    return Outcomes(np.concatenate([old.match[:at], end.match]), sides.view(old.sides.dtype))
