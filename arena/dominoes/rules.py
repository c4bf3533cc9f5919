"""The options of the game."""

from dataclasses import dataclass

CHOICES = {
    "game": ("block", "draw"),
    "first_lead": ("drawn", "double-six"),
    "next_lead": ("left", "winner"),
    "tie": ("none", "leader", "blocker"),
}
PRESETS = {"duel": (2, False), "three": (3, False), "four": (4, False), "teams": (4, True)}
USUAL = -1  # Stands for the default that suits the number of sides.


@dataclass(frozen=True)
class Rules:
    """Raises ValueError for a game that can't be played."""

    players: int = 2
    teams: bool = False
    hand_size: int = USUAL
    target: int = USUAL
    game: str = "block"
    first_lead: str = "drawn"
    next_lead: str = "left"
    subtract_own: bool = False
    tie: str = "none"

    def __post_init__(self) -> None:
        _require_range("players", self.players, 2, 4)
        for key in ("teams", "subtract_own"):
            if not isinstance(getattr(self, key), bool):
                raise ValueError(f"{key} must be true or false, not {getattr(self, key)!r}")
        if self.teams and self.players != 4:
            raise ValueError(f"teams need 4 players, not {self.players}: use the preset teams")
        if self.hand_size == USUAL:
            object.__setattr__(self, "hand_size", 7 if self.sides == 2 else 5)
        if self.target == USUAL:
            object.__setattr__(self, "target", 100 if self.sides == 2 else 61)
        _require_range(f"hand_size for {self.players} players", self.hand_size, 1, 28 // self.players)
        _require_range("target", self.target, 1, 10_000)
        for key, choices in CHOICES.items():
            if getattr(self, key) not in choices:
                raise ValueError(f"{key} must be one of {', '.join(choices)}, not {getattr(self, key)!r}")

    @property
    def sides(self) -> int:
        return 2 if self.teams else self.players

    def side_of(self, seat: int) -> int:
        return seat % self.sides


def _require_range(what: str, value: object, least: int, most: int) -> None:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{what} must be from {least} to {most:,}, not {value!r}")
