"""The terms of a pairing that has rounds still to choose."""

from arena.pairing.series import SeriesTerms
from arena.storage.store import Store


def put_series(store: Store, terms: SeriesTerms) -> None:
    row = {
        "id": 1,
        "pairing": terms.pairing,
        "seed": terms.seed,
        "first_round": terms.first_round,
        "afresh": terms.afresh,
        "deals": terms.deals,
        "top": terms.top,
        "most_matches": terms.most_matches,
        "most_seconds": terms.most_seconds,
        "seconds_played": terms.seconds_played,
    }
    store.database.put("series", row)


def read_series(store: Store) -> SeriesTerms | None:
    query = (
        "SELECT pairing, seed, first_round, afresh, deals, top, most_matches, most_seconds, seconds_played FROM series"
    )
    for pairing, seed, first_round, afresh, *rest in store.database.query(query):
        return SeriesTerms(pairing, seed, first_round, bool(afresh), *rest)
    return None


def end_series(store: Store) -> None:
    with store.database.transaction() as db:
        db.execute("DELETE FROM series")
