"""The league's own store says what is true of each competition, and the competition's store follows it.

Two databases can't change in one transaction. So an act changes only the league's, and `follow_league` then copies the
names, withdrawals and disqualifications across. If an arena is killed in between, the next to open the league does it.
"""

from collections.abc import Sequence
from dataclasses import replace

from arena.results.formatting import save_leaderboard
from arena.results.league_results import has_results, read_competitions
from arena.results.numbered import NumberedCompetition
from arena.results.store import CompetitionInfo, Entry, Store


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


def follow_league(ladder: Store, competition: NumberedCompetition) -> bool:
    """Bring a competition's store into line with the league's, and return whether that changed it."""
    if competition.ladder_part or not has_results(ladder, competition):
        return False
    folder = ladder.folder / competition.listed.folder
    with Store.open(folder) as store:
        if _due(ladder, competition.number, store) == (store.info(), store.entries()):
            return False
    with Store.open(folder, writing=True) as store, store.database.transaction():
        info, entries = _due(ladder, competition.number, store)  # It is read again, in case another arena is at it too.
        store.put_info(info)
        for bot, entry in enumerate(entries):
            store.put_entry(bot, entry)
        if competition.state == "finished":
            save_leaderboard(store)  # If this fails then so does the transaction, and the next try writes both.
    return True


def _due(ladder: Store, number: int, store: Store) -> tuple[CompetitionInfo, list[Entry]]:
    competition, versions = read_competitions(ladder)[number - 1], ladder.entries()
    if competition.kind == "knockout" and competition.state == "playing":  # A withdrawal loses the tie under way.
        withdrawn = (bot for bot in competition.field if versions[bot].withdrawn)
        competition = replace(competition, withdrawn=(*competition.withdrawn, *withdrawn))
    own = zip(competition.field, competition.names(versions), store.entries(), strict=True)
    entries = [replace(competition.standing_of(bot, entry), name=name) for bot, name, entry in own]
    return replace(store.info(), name=ladder.info().name, anchor=competition.anchor_among(versions)), entries
