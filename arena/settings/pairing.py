"""The settings that say who plays whom, and for how long."""

import math
from dataclasses import dataclass

from arena.settings import values

PAIRINGS = ("round-robin", "adaptive", "knockout")
_MOST_RATING = 100_000


@dataclass(frozen=True)
class Anchor:
    """Ratings are shifted so that this bot has this one."""

    bot: str
    rating: float


def _anchor(value: object) -> Anchor:
    if isinstance(value, dict) and len(value) == 1:  # anchor = { heavy = 1500 }
        value = "{}={}".format(*next(iter(value.items())))
    name, _, number = values.text(value).rpartition("=")
    try:
        rating = float(number)
    except ValueError:
        rating = math.nan
    if not name.strip() or not abs(rating) <= _MOST_RATING:
        raise ValueError("write a bot's name and its rating, as in heavy=1500.")
    return Anchor(values.name(name), rating)


PAIRING_READERS: dict[str, values.Reader] = {
    "pairing": values.choice(PAIRINGS),
    "duration": values.milliseconds(1),
    "matches": values.whole(1, 10**12),
    "top": values.whole(1, 1_000_000),
    "anchor": _anchor,
}
