"""This module reads a league's results as a whole: its list of competitions, their stores, and its standings.

Any other store has no competitions, so callers needn't ask which kind they have.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from arena.errors import InputError
from arena.results.database import open_database
from arena.results.numbered import LADDER, NumberedCompetition, find_competition, in_front, last_finished
from arena.results.store import CompetitionInfo, Entry, Store, of_withdrawn_entrants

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


class CompetitionStore(Store):
    """This is a competition's own store, with its names, withdrawals and disqualifications as its league has them."""

    def __init__(self, ladder: Store, competition: NumberedCompetition, writing: bool = False) -> None:
        folder = ladder.folder / competition.listed.folder
        super().__init__(folder, open_database(folder, writing))
        self._ladder, self._number = ladder, competition.number

    def info(self) -> CompetitionInfo:
        anchor = self._competition().anchor_among(self._ladder.entries())
        return replace(super().info(), name=self._ladder.info().name, anchor=anchor)

    def entries(self) -> list[Entry]:
        competition, versions = self._competition(), self._ladder.entries()
        if competition.has_ties and competition.state == "playing":  # A withdrawal loses the tie under way.
            competition = replace(competition, withdrawn=(*competition.withdrawn, *of_withdrawn_entrants(versions)))
        own = zip(competition.field, competition.names(versions), super().entries(), strict=True)
        return [
            replace(competition.standing_of(bot, entry), name=name, author_is_private=versions[bot].author_is_private)
            for bot, name, entry in own
        ]

    def is_in_line(self) -> bool:
        """Say whether the database itself says the same, for a reader that opens its folder alone."""
        return (super().info(), super().entries()) == (self.info(), self.entries())

    def _competition(self) -> NumberedCompetition:
        return read_competitions(self._ladder)[self._number - 1]


def has_results(competition: NumberedCompetition) -> bool:
    return competition.state == "finished" if competition.ladder_part else bool(competition.field)


def open_competition(store: Store, competition: NumberedCompetition) -> Store:
    """Open a competition's store to be read, for a `with` block."""
    if not has_results(competition):
        raise InputError(f"{competition.title.capitalize()} has no results. Its state is {competition.state}.")
    if competition.ladder_part:
        from arena.results.format_2 import LadderView

        return LadderView(store, competition)
    return CompetitionStore(store, competition)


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
