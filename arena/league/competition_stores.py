"""The league's own store says what is true of each competition, and the competition's store follows it.

Two databases can't change in one transaction. So an act changes only the league's, which a `CompetitionStore` reads
too. `follow_league` then copies the change across, for those who open the competition's folder alone. If an arena is
killed in between, the next to open the league does it.
"""

from collections.abc import Sequence

from arena.results.formatting import save_leaderboard
from arena.results.league_results import CompetitionStore, has_results
from arena.results.numbered import NumberedCompetition
from arena.results.store import Store


def put_competitions(ladder: Store, competitions: Sequence[NumberedCompetition]) -> None:
    """Store the competitions' states. The caller holds a transaction."""
    if any(one.ladder_part and one.is_under_way for one in competitions):
        return  # An earlier format's last rounds are still to be played, and until then its rounds say how it stands.
    stored = ladder.database.read(NumberedCompetition, "competitions")
    for competition in competitions:
        if competition not in stored:
            ladder.database.put("competitions", competition)
    with ladder.database.transaction() as db:
        db.execute("UPDATE event SET unlisted_rounds = 0 WHERE unlisted_rounds")


def follow_league(ladder: Store, competition: NumberedCompetition) -> None:
    """Bring a competition's store, and its leaderboard's files, into line with the league's."""
    if competition.ladder_part or not has_results(competition):
        return
    with CompetitionStore(ladder, competition) as store:
        if store.is_in_line():
            return
    with CompetitionStore(ladder, competition, writing=True) as store, store.database.transaction():
        store.put_info(store.info())
        for bot, entry in enumerate(store.entries()):
            store.put_entry(bot, entry)
        if competition.state == "finished":
            save_leaderboard(store)  # If this fails then so does the transaction, and the next try writes both.
