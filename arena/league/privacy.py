"""Some names are hidden: those behind an alias or a team, and an entrant's earlier ones. So are all ids.

They are stored apart from what is published. The exception is a bot's author, which its bot.toml or an upload gave.
"""

import re
from dataclasses import replace

from arena.league.entrants import Entrant, are_alike, bare, read_entrants
from arena.league.people import read_people
from arena.results.store import Store


def hide_authors(store: Store) -> None:
    """Keep private each version's author that gives away a hidden name or an id. The marks still have it."""
    entrants, people = read_entrants(store), read_people(store)
    hidden = {entrant.id: {entrant.platform_id or ""} for entrant in entrants.values()}
    for person in people:
        hidden[person.entrant] |= {person.name, person.id}
    for entrant in entrants.values():
        earlier = {name for entry in entrant.versions.values() for name in entry.former_names}
        hidden[entrant.merged_into or entrant.id] |= earlier
    for entrant in entrants.values():
        secrets = _words(" ".join(hidden[entrant.merged_into or entrant.id])) - _words(entrant.name)
        for bot, entry in entrant.versions.items():
            is_private = any(
                word in secrets or (len(word) > 3 and _holds(word, secrets)) for word in _words(entry.author)
            )
            if is_private != entry.author_is_private:
                store.put_entry(bot, replace(entry, author_is_private=is_private))


def entrant_behind(store: Store, name: str) -> Entrant | None:
    """Return the entrant whose alias or team hides a person with this name or id, which must not become public."""
    people = (one for one in read_people(store) if are_alike(name, one.name) or bare(name) == bare(one.id))
    entrants = read_entrants(store)
    return next((entrants[one.entrant] for one in people if not are_alike(name, entrants[one.entrant].name)), None)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", " ".join(map(bare, text.split()))))


def _holds(word: str, secrets: set[str]) -> bool:
    """Say whether a login or an address, such as abyron, has one of the secrets within it."""
    return any(len(secret) > 2 and secret in word for secret in secrets)
