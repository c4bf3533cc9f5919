"""`Rules` holds the options of the game, and the functions score a hand and rank the sides under them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arena.dominoes.tiles import TILES

CHOICES = {
    "game": ("block", "draw"),
    "first_lead": ("drawn", "double-six"),
    "next_lead": ("left", "winner"),
    "tie": ("none", "leader", "blocker"),
}
PRESETS = {"duel": (2, False), "three": (3, False), "four": (4, False), "teams": (4, True)}
USUAL = -1  # This stands for the default that suits the number of sides.


@dataclass(frozen=True)
class Rules:
    """The rules are checked as they are made. A game that can't be played raises ValueError."""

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
        _require_range(f"hand_size for {self.players} players", self.hand_size, 1, len(TILES) // self.players)
        _require_range("target", self.target, 1, 10_000)
        for key, choices in CHOICES.items():
            if getattr(self, key) not in choices:
                raise ValueError(f"{key} must be one of {', '.join(choices)}, not {getattr(self, key)!r}")

    @property
    def sides(self) -> int:
        return 2 if self.teams else self.players

    @property
    def undealt(self) -> int:
        """Count the tiles that lie face down after the deal."""
        return len(TILES) - self.players * self.hand_size

    def side_of(self, seat: int) -> int:
        return seat % self.sides


class Result(NamedTuple):
    end: str  # A hand ends in a "domino" or a "block".
    winner: int | None  # The winner is a side.
    points: int


def score_domino(rules: Rules, pips: Sequence[int], seat: int) -> Result:
    """Score a hand in which `seat` went out. `pips` is by seat."""
    sides = rules.sides
    winner = seat % sides
    return Result("domino", winner, sum(pips) - sum(pips[winner::sides]))


def score_block(rules: Rules, pips: Sequence[int], leader: int, blocker: int) -> Result:
    """Score a blocked hand, in which `blocker` laid the last tile. `pips` is by seat."""
    totals = [pips[0] + pips[2], pips[1] + pips[3]] if rules.teams else pips
    fewest = min(totals)
    winner = totals.index(fewest)
    if totals.count(fewest) > 1:
        if rules.tie == "none":
            return Result("block", None, 0)
        order = seats_from(leader if rules.tie == "leader" else blocker, rules.players)
        winner = next(side for side in map(rules.side_of, order) if totals[side] == fewest)
    others = sum(totals) - fewest
    return Result("block", winner, others - fewest if rules.subtract_own else others)


def rank_sides(scores: Sequence[int], forfeited: Collection[int] = ()) -> list[int]:
    """Return each side's rank. Level sides share one, and those that forfeited are level below all the others."""
    merits = [-1 if side in forfeited else score for side, score in enumerate(scores)]
    best_first = sorted(merits, reverse=True)
    return [best_first.index(merit) + 1 for merit in merits]


def seats_from(first: int, players: int) -> list[int]:
    return [(first + step) % players for step in range(players)]


def _require_range(what: str, value: object, least: int, most: int) -> None:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{what} must be from {least} to {most:,}, not {value!r}")
