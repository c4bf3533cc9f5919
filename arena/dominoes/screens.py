"""A screen is what a visitor's page draws. It is made from their seat's views alone, so it can give nothing away."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from arena.dominoes import Move, Tile
from arena.dominoes.match import HandEnd
from arena.dominoes.views import YOU, Step, tell, view_hand
from arena.sdk import Event, Turn
from arena.text import counted

SEAT = 0
Status = Literal["waiting", "turn", "hand over", "over", "ended"]


class Rack(Struct):
    tiles: Sequence[Tile | None]  # None stands for a tile that lies face down.
    remark: str = ""
    acting: bool = False


class Play(Struct):
    tile: Move
    arm: int | None


class TableView(Struct):
    """This is the table in the form that table.js draws."""

    racks: list[Rack]
    plays: list[Play]
    boneyard: list[None]
    fresh: bool = True


class Choice(Struct):
    tile: Tile
    move: str  # The page sends this back.
    end: str  # This label tells the move from the tile's other move.


class Screen(Struct):
    status: Status
    text: str
    table: TableView | None = None
    choices: list[Choice] = []
    log: list[str] = []  # The log tells this hand so far.
    sheet: list[tuple[int, ...]] = []  # The sheet has the scores after each hand.
    notices: list[str] = []
    step: int = 0  # An action must name the step that it answers.


def move_name(move: Move) -> str:
    return f"{move[0]}-{move[1]}"


def turn_screen(turn: Turn, names: Sequence[str]) -> Screen:
    racks = [Rack([None] * count, _remark(turn.events, seat)) for seat, count in enumerate(turn.counts)]
    racks[SEAT] = Rack(turn.hand, acting=True)
    choices = [Choice((max(move), min(move)), move_name(move), f"On the {move[0]}") for move in turn.moves]
    prompt = f"Your turn. The ends are {turn.ends[0]} and {turn.ends[1]}." if turn.ends else "Your lead."
    steps = view_hand(turn.events).steps
    log = _log(steps, names)
    own_plays = [at for at, event in enumerate(turn.events) if (event.seat, event.act) == (SEAT, "play")]
    news = log[own_plays[-1] + 1 if own_plays else 0 :][-4:]
    table = TableView(racks, _plays(steps), [None] * turn.boneyard)
    return Screen("turn", " ".join([*news, prompt]), table, choices, log)


def hand_end_screen(view: HandEnd, names: Sequence[str], sides: Sequence[str], boneyard: int) -> Screen:
    """Return the screen for the end of a hand. `boneyard` is how many tiles were face down at the deal."""
    racks = [Rack(tiles, counted(sum(map(sum, tiles)), "pip")) for tiles in view.left]
    last = view.events[-1].seat
    ending = "Play is blocked." if view.end == "block" else tell(_name(names, last), "goes out")
    score = "Nobody scores." if view.winner is None else f"{counted(view.points, 'point')} to {sides[view.winner]}."
    left = boneyard - sum(event.act == "draw" for event in view.events)
    steps = view_hand(view.events).steps
    table, log = TableView(racks, _plays(steps), [None] * left), _log(steps, names)
    return Screen("hand over", f"{log[-1]} {ending} {score}", table, [], log)


def _remark(events: Sequence[Event], seat: int) -> str:
    acts = [event.act for event in events if event.seat == seat]
    return "passed" if acts[-1:] == ["pass"] else ""


def _plays(steps: Sequence[Step]) -> list[Play]:
    return [Play(step.tile, step.arm) for step in steps if step.act == "play" and step.tile]


def _log(steps: Sequence[Step], names: Sequence[str]) -> list[str]:
    return [tell(_name(names, step.seat), step.text) for step in steps]


def _name(names: Sequence[str], seat: int) -> str:
    return YOU if seat == SEAT else names[seat]
