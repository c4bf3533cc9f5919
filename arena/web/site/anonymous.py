"""An anonymous site is published from a copy of the results that has lost its names, authors, commits and notes.

The commitments hash the bots' files and not their names, so the site verifies as the results do.
"""

from dataclasses import replace
from pathlib import Path

from arena.dominoes.records import pack_hands, unpack_hands
from arena.programs.house import house_names
from arena.results.database import DATABASE, copy_database
from arena.results.league_results import has_results, read_competitions
from arena.results.numbered import NumberedCompetition
from arena.results.store import Entry, Store


def copy_anonymously(folder: Path, copy: Path) -> None:
    """Fill the empty folder `copy`. The house bots among a league's benchmarks keep their names."""
    Store.open(folder).database.close()  # This refuses a folder that holds no results.
    copy_database(folder / DATABASE, copy / DATABASE)
    with Store.open(copy, writing=True) as store:
        entries, competitions = store.entries(), read_competitions(store)
        kept = {entry.name for entry in entries if entry.benchmark and entry.name in house_names()}
        hidden = [name for name in dict.fromkeys(entry.name for entry in entries) if name not in kept]
        _anonymise(
            store, {name: f"Bot {number}" for number, name in enumerate(hidden, 1)} | {name: name for name in kept}
        )
        for competition in store.database.read(NumberedCompetition, "competitions"):
            store.database.put(
                "competitions", replace(competition, reason=competition.reason and "It met some trouble.")
            )
    for competition in (one for one in competitions if has_results(one) and not one.ladder_part):
        own = copy / competition.listed.folder
        own.mkdir(parents=True)
        copy_database(folder / competition.listed.folder / DATABASE, own / DATABASE)
        with Store.open(own, writing=True) as store:
            _anonymise(store, {})  # Its bots take their names from the league's.


def _anonymise(store: Store, names: dict[str, str]) -> None:
    with store.database.transaction() as db:
        for bot, entry in enumerate(store.entries()):
            partner = entry.partner and Entry(f"{names.get(entry.name)}'s partner", entry.partner.sha256)
            store.put_entry(
                bot, replace(entry, name=names.get(entry.name, ""), author="", commit=None, partner=partner)
            )
        for number, entrant in db.execute("SELECT number, entrant FROM history WHERE entrant IS NOT NULL").fetchall():
            db.execute("UPDATE history SET entrant = ? WHERE number = ?", [names.get(entrant, "?"), number])
        if (anchor := (info := store.info()).anchor) and anchor.bot in names:
            store.put_info(replace(info, anchor=replace(anchor, bot=names[anchor.bot])))
        elif anchor:
            store.put_info(replace(info, anchor=None))
        for record in store.matches.records():
            if any(hand.notes for hand in (unpack_hands(record.hands))):
                hands = pack_hands([hand._replace(notes={}) for hand in unpack_hands(record.hands)])
                db.execute("UPDATE matches SET hands = ? WHERE match = ?", [hands, record.match])
