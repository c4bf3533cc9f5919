"""`Rules` holds the options of the game, and the functions score a hand and rank the sides under them."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

from arena.dominoes.tiles import SETS, TileSet, tile_set

CHOICES = {
    "game": ("block", "draw"),
    "first_lead": ("drawn", "double-six"),
    "next_lead": ("left", "winner"),
    "tie": ("none", "leader", "blocker"),
    "tiles": tuple(SETS),
    "score": ("others", "all", "hands"),
    "block": ("side", "seat"),
}
_TEAMS = {"players": 4, "teams": True}
SEATINGS: dict[str, dict[str, Any]] = {
    "duel": {"players": 2, "teams": False},
    "three": {"players": 3, "teams": False},
    "four": {"players": 4, "teams": False},
    "teams": _TEAMS,
}
_CLUB = _TEAMS | {"next_lead": "winner"}
CLUB_GAMES: dict[str, dict[str, Any]] = {
    "latin": _CLUB | {"score": "all", "capicua": 25, "target": 200, "first_lead": "double-six"},
    "cuban": _CLUB | {"tiles": "double-nine", "hand_size": 10, "block": "seat", "target": 150},
    "jamaican": _CLUB | {"score": "hands", "block": "seat", "target": 6, "first_lead": "double-six"},
}
PRESETS = SEATINGS | CLUB_GAMES
LATER_OPTIONS = ("tiles", "score", "block", "capicua")  # The first public format doesn't know these.
USUAL = -1  # This stands for the default that suits the number of sides.


@dataclass(frozen=True, slots=True)  # Without slots, msgspec would leave out the options that stored rules lack.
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
    tiles: str = "double-six"
    score: str = "others"
    block: str = "side"
    capicua: int = 0

    def __post_init__(self) -> None:
        _require_range("players", self.players, 2, 4)
        for key in ("teams", "subtract_own"):
            if not isinstance(getattr(self, key), bool):
                raise ValueError(f"{key} must be true or false, not {getattr(self, key)!r}")
        if self.teams and self.players != 4:
            raise ValueError(f"teams need 4 players, not {self.players}: use the preset teams, or set teams=false")
        if self.hand_size == USUAL:
            object.__setattr__(self, "hand_size", 7 if self.sides == 2 else 5)
        if self.target == USUAL:
            object.__setattr__(self, "target", 100 if self.sides == 2 else 61)
        _require_range("target", self.target, 1, 10_000)
        _require_range("capicua", self.capicua, 0, 1000)
        for key, choices in CHOICES.items():
            if getattr(self, key) not in choices:
                raise ValueError(f"{key} must be one of {', '.join(choices)}, not {getattr(self, key)!r}")
        most = len(self.tile_set.tiles) // self.players
        _require_range(f"hand_size for {self.players} players with {self.tiles} tiles", self.hand_size, 1, most)
        if self.subtract_own and self.score != "others":
            raise ValueError(f"subtract_own needs score=others, not score={self.score}")

    @property
    def tile_set(self) -> TileSet:
        return tile_set(self.tiles)

    @property
    def later_options(self) -> dict[str, object]:
        """Return those of the LATER_OPTIONS that aren't at their defaults."""
        later = (each for each in fields(self) if each.name in LATER_OPTIONS)
        return {each.name: getattr(self, each.name) for each in later if getattr(self, each.name) != each.default}

    @property
    def sides(self) -> int:
        return 2 if self.teams else self.players

    @property
    def undealt(self) -> int:
        """Count the tiles that lie face down after the deal."""
        return len(self.tile_set.tiles) - self.players * self.hand_size

    def side_of(self, seat: int) -> int:
        return seat % self.sides


class Result(NamedTuple):
    end: str  # A hand ends in a "domino" or a "block".
    winner: int | None  # The winner is a side.
    points: int


def score_domino(rules: Rules, pips: Sequence[int], seat: int, is_capicua: bool = False) -> Result:
    """Score a hand in which `seat` went out. `pips` is by seat."""
    winner = seat % rules.sides
    return Result("domino", winner, _points(rules, pips, winner) + (rules.capicua if is_capicua else 0))


def score_block(rules: Rules, pips: Sequence[int], leader: int, blocker: int) -> Result:
    """Score a blocked hand, in which `blocker` laid the last tile. `pips` is by seat."""
    sides = rules.sides
    counted = [pips[0] + pips[2], pips[1] + pips[3]] * 2 if rules.teams and rules.block == "side" else pips
    fewest = min(counted)
    order = seats_from(leader if rules.tie == "leader" else blocker, rules.players)
    winner, *level = [seat % sides for seat in order if counted[seat] == fewest]
    if rules.tie == "none" and any(side != winner for side in level):
        return Result("block", None, 0)
    own = sum(pips[winner::sides]) if rules.subtract_own else 0
    return Result("block", winner, max(0, _points(rules, pips, winner) - own))


def nearest_preset(rules: Rules) -> str:
    """Return the preset that the rules have the most of, among those that they wholly fit."""
    fitting = [name for name, preset in PRESETS.items() if preset.items() <= asdict(rules).items()]
    return max(fitting, key=lambda name: len(PRESETS[name]))


def options_beyond(rules: Rules, preset: str) -> dict[str, object]:
    """Return the options that must be given with the preset, to make these rules."""
    own = PRESETS[preset]
    seats = {key: getattr(rules, key) for key in ("players", "teams")}
    usual = asdict(Rules(**seats)) | own
    return {key: value for key, value in asdict(rules).items() if value != usual[key]}


def rank_sides(scores: Sequence[int], forfeited: Collection[int] = ()) -> list[int]:
    """Return each side's rank. Level sides share one, and those that forfeited are level below all the others."""
    merits = [-1 if side in forfeited else score for side, score in enumerate(scores)]
    best_first = sorted(merits, reverse=True)
    return [best_first.index(merit) + 1 for merit in merits]


def seats_from(first: int, players: int) -> list[int]:
    return [(first + step) % players for step in range(players)]


def _points(rules: Rules, pips: Sequence[int], winner: int) -> int:
    if rules.score == "others":
        return sum(pips) - sum(pips[winner :: rules.sides])
    return sum(pips) if rules.score == "all" else 1


def _require_range(what: str, value: object, least: int, most: int) -> None:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{what} must be from {least} to {most:,}, not {value!r}")
