"""A site that follows its store while matches are played."""

import numpy as np
from jinja2 import BaseLoader

from arena.pairing.round import Round, counted_rounds
from arena.ratings.totals import totals_of
from arena.records.outcomes import Outcomes, outcomes_of
from arena.render.site.history import RatingHistory
from arena.render.site.results import Results
from arena.render.site.site import Site
from arena.render.site.templating import environment
from arena.storage.history import read_history
from arena.storage.leaderboard import in_rounds, make_leaderboard
from arena.storage.matches import EVERY_MATCH
from arena.storage.snapshot import Snapshot
from arena.storage.store import Store


class LiveSite:
    """Every match has a replay. Any thread may use `current`, while one at a time refreshes it.

    The standings are summed from the very outcomes that it lists, so its files always verify against each other.
    """

    current: Site

    def __init__(self, store: Store, extra_templates: BaseLoader | None = None) -> None:
        self.templates = environment(extra_templates)
        for name in environment().list_templates():
            self.templates.get_template(name)  # Compiled now, and not while a reader waits.
        self._store = store
        self._history = RatingHistory()
        self._seen: tuple[object, ...] = ()
        self._forget_matches()
        self.refresh()

    def refresh(self) -> bool:
        """Reads only the new matches. Returns whether `current` is a new object."""
        store = self._store
        # A match is stored after its round, and a round after its bots, so this order leaves nothing unexplained.
        more_to_come, last_row = store.more_to_come(), store.matches.last_row()
        info, rounds, entries, acts = store.info(), store.rounds(), store.entries(), read_history(store)
        if (seen := (more_to_come, last_row, info, rounds, entries, acts)) == self._seen:
            return False
        if info.kind == "comparison" and rounds != list(self._history.rounds):  # It drops matches when it ends.
            self._forget_matches()
        self._add_matches(last_row, list(counted_rounds(rounds)))
        snapshot = Snapshot(info, rounds, entries, self._whole, acts, more_to_come)
        complete = bool(rounds) and snapshot.is_complete(rounds[-1]) and not more_to_come
        board = make_leaderboard(info, entries, rounds, self._totals, snapshot.ties(), complete)
        self._history = self._history.extended(snapshot)
        self.current, self._seen = Site(Results(store, snapshot, board, self._history), self.templates), seen
        return True

    def _forget_matches(self) -> None:
        self._last_row, self._counted = 0, list[Round]()
        self._whole = self._waiting = outcomes_of([], self._store.info().rules.sides)
        self._totals = totals_of(self._whole)

    def _add_matches(self, last_row: int, counted: list[Round]) -> None:
        matches, sides = self._store.matches, self._whole.sides.shape[1]
        if self._last_row:
            arrived = self._waiting.joined(matches.outcomes_in_rows(sides, self._last_row, last_row))
        else:
            arrived = matches.outcomes_up_to_row(sides, EVERY_MATCH, last_row)
        is_whole = arrived.in_whole_deal()
        new = arrived.where(is_whole)
        self._whole, self._waiting = _merged(self._whole, new), arrived.where(~is_whole)
        if counted[: len(self._counted)] == self._counted:
            self._totals = self._totals.plus(totals_of(in_rounds(new, counted)))
        else:  # The standings have started over, or a round has been changed.
            self._totals = totals_of(in_rounds(self._whole, counted))
        self._last_row, self._counted = last_row, counted


def _merged(old: Outcomes, new: Outcomes) -> Outcomes:
    """New matches belong near the end, so only that part is sorted again."""
    if not len(old.match) or not len(new.match):
        return old if len(old.match) else new
    at = np.searchsorted(old.match, new.match[0])
    end = Outcomes(old.match[at:], old.sides[at:]).joined(new)
    sides = np.concatenate([old.sides[:at].view(np.uint8), end.sides.view(np.uint8)])  # Bytes copy much faster.
    return Outcomes(np.concatenate([old.match[:at], end.match]), sides.view(old.sides.dtype))
