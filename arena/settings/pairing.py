"""The settings that say who plays whom, and for how long."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Anchor:
    """Ratings are shifted so that this bot has this one."""

    bot: str
    rating: float
