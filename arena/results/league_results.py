"""This module reads a league's results as a whole: its list of competitions, their stores, and its standings.

Any other store has no competitions, so callers needn't ask which kind they have.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from arena.errors import InputError
from arena.results.database import DATABASE
from arena.results.numbered import LADDER, NumberedCompetition, find_competition, in_front, last_finished
from arena.results.store import Store

if TYPE_CHECKING:
    from arena.results.standings import Leaderboard


def read_competitions(store: Store) -> list[NumberedCompetition]:
    ((unlisted_rounds,),) = store.database.query("SELECT coalesce(max(unlisted_rounds), 0) FROM event")
    if store.info().number:
        return []
    if unlisted_rounds:
        from arena.results.format_2 import competitions_in_ladder

        return competitions_in_ladder(store, unlisted_rounds)
    return store.database.read(NumberedCompetition, "competitions", "ORDER BY number")


def has_results(store: Store, competition: NumberedCompetition) -> bool:
    if competition.ladder_part:
        return competition.state == "finished"
    return competition.state == "finished" or (store.folder / competition.listed.folder / DATABASE).exists()


def open_competition(store: Store, competition: NumberedCompetition) -> Store:
    """Open a competition's store to be read, for a `with` block."""
    if not has_results(store, competition):
        raise InputError(f"{competition.title.capitalize()} has no results. Its state is {competition.state}.")
    if competition.ladder_part:
        from arena.results.format_2 import LadderView

        return LadderView(store, competition)
    return Store.open(store.folder / competition.listed.folder)


def leaderboard_of(store: Store, chosen: int | str | None = None) -> "Leaderboard":
    """Return the standings of the competition with that number, or of the ladder, or else those that are in front."""
    competitions = read_competitions(store)

    def own(competition: NumberedCompetition | None) -> "Leaderboard":
        if competition is None:
            return store.snapshot().leaderboard()
        with open_competition(store, competition) as results:
            return results.snapshot().leaderboard()

    if chosen == LADDER:
        return own(None)
    if chosen is not None:
        return own(find_competition(competitions, int(chosen)))
    knockout = last_finished(competitions, "knockout", revealed=True)
    return with_bracket(own(in_front(competitions)), own(knockout) if knockout else None)


def with_bracket(board: "Leaderboard", knockout: "Leaderboard | None") -> "Leaderboard":
    """Add the league's latest revealed knockout to the standings that are in front."""
    return replace(board, champion=knockout.champion, bracket=knockout.bracket) if knockout else board
