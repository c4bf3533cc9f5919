"""What a tuning was asked to do. With its matches, that is enough to work out where it has got to."""

import json

import msgspec

from arena.settings.limits import Limits
from arena.storage.store import Store

Number = int | float


class Search(msgspec.Struct, frozen=True):
    ranges: dict[str, tuple[Number, Number]]  # Whole numbers, if the ends are.
    first: dict[str, Number]
    opponents: list[int]  # By id. The bot with its first values is 0, and may be one.
    deals: int
    seed: str  # Each round's is derived from it.
    limits: Limits
    sandbox: bool
    started: str
    write: bool  # Whether a gain is still to be saved to bot.toml.


def put_search(store: Store, search: Search) -> None:
    store.database.put("tuning", {"id": 1, "search": json.dumps(msgspec.to_builtins(search))})


def read_search(store: Store) -> Search:
    ((text,),) = store.database.query("SELECT search FROM tuning")
    return msgspec.convert(json.loads(text), Search)  # Unlike msgspec, json takes a seed that isn't UTF-8.
