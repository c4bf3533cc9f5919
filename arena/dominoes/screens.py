"""A screen is what a visitor's page draws. It is made from their seat's views alone, so it can give nothing away.

The visitor stops at each of their choices and at the end of each hand. A screen has a frame for everything that has
happened since the last stop, and then the table as it rests.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from arena.dominoes import Move, Rules, Tile, wording
from arena.dominoes.faults import Fault
from arena.dominoes.match import HandEnd
from arena.dominoes.views import YOU, Step, going_out, tell, view_hand
from arena.sdk import Turn
from arena.text import counted, printable

SEAT = 0
Status = Literal["waiting", "turn", "hand over", "over", "ended"]
View = Turn | HandEnd
_PLACES = {2: ["Opponent"], 3: ["Left", "Right"], 4: ["Left", "Across", "Right"]}


class Rack(Struct):
    tiles: Sequence[Tile | None]  # None stands for a tile that lies face down.
    remark: str = ""
    acting: bool = False
    fresh: Tile | None = None


class Play(Struct):
    tile: Move
    arm: int | None
    seat: int


class TableView(Struct):
    """This is the table in the form that table.js draws."""

    racks: list[Rack]
    plays: list[Play]
    boneyard: list[None]
    scores: Sequence[int]
    fresh: bool = False


class Frame(Struct):
    text: str
    table: TableView


class Choice(Struct):
    tile: Tile
    move: str  # The page sends this back.
    end: str  # This label tells the move from the tile's other move.


class Screen(Struct):
    status: Status
    text: str
    table: TableView
    frames: list[Frame] = []
    ending: str = ""  # This says how the hand ended, if it has.
    verdict: str = ""  # This says how the match ended, if it has.
    choices: list[Choice] = []
    log: list[str] = []  # The log tells this hand so far.
    sheet: list[tuple[int, ...]] = []  # The sheet has the scores after each hand.
    notices: list[str] = []
    step: int = 0  # An action must name the step that it answers.


class Company:
    """These are the names at a visitor's table. A bot in several seats is told apart by where it sits."""

    def __init__(self, rules: Rules, bots: Sequence[str]) -> None:
        self.rules = rules
        self.labels = labels = [YOU, *map(printable, bots)]
        self.roles = ["", *(["Left", "Partner", "Right"] if rules.teams else _PLACES[rules.players])]
        self.seats = [
            f"{label} ({role.lower()})" if role and labels.count(label) > 1 else label
            for label, role in zip(labels, self.roles, strict=True)
        ]
        self.sides = [f"{YOU} and {labels[2]}", labels[1]] if rules.teams else self.seats

    def object_name(self, side: int) -> str:
        """Name the side as it is written in the middle of a sentence."""
        return self.sides[side].replace(YOU, YOU.lower(), 1) if side == SEAT else self.sides[side]


def move_name(move: Move) -> str:
    return f"{move[0]}-{move[1]}"


def screen_at(
    company: Company, views: Sequence[View], step: int, faults: Sequence[Fault], ranks: Sequence[int] | None
) -> Screen:
    """Return the screen of one of the views. `ranks` is given once the match is over."""
    view, before = views[step], views[step - 1] if step else None
    sheet = [seen.scores for seen in views[: step + 1] if isinstance(seen, HandEnd)]
    frames = list(_frames(company, view))
    log = [frame.text for frame in frames[1:]]
    table = replace(frames[-1].table, racks=[replace(rack, acting=False) for rack in frames[-1].table.racks])
    frames = frames[len(before.events) + 1 :] if isinstance(before, Turn) else frames

    if isinstance(view, HandEnd):
        frames += (counting := list(_counting(company, view, table)))
        racks = [replace(rack, acting=False) for rack in frames[-1].table.racks]
        screen = Screen("hand over", _scoring(company, view), replace(table, racks=racks, scores=view.scores))
        screen.ending = f"{counting[0].text} {_lightest(company, view)}".strip()
    elif view.moves:
        table.racks[SEAT].acting = True
        prompt = f"Your turn. The ends are {view.ends[0]} and {view.ends[1]}." if view.ends else "Your lead."
        choices = [Choice((max(move), min(move)), move_name(move), f"On the {move[0]}") for move in view.moves]
        screen = Screen("turn", prompt, table, choices=choices)
    else:
        screen = Screen("waiting", "", table)
    if ranks and step == len(views) - 1:
        screen = replace(screen, status="over", verdict=_verdict(company, view, ranks))

    now = len(sheet) - isinstance(view, HandEnd), len(view.events)
    notices = [
        f"{company.seats[fault.seat]} forfeits ({fault.kind}). {printable(fault.detail(public=True))}"
        for fault in faults
        if (fault.hand, fault.event) <= now
    ]
    return replace(screen, frames=frames, log=log, sheet=sheet, notices=notices, step=step)


def _frames(company: Company, view: View) -> Iterator[Frame]:
    """Yield the deal, and then the table after each event of the view's hand."""
    rules, steps = company.rules, view_hand(view.events).steps
    scores = list(view.scores)
    if isinstance(view, HandEnd) and view.winner is not None:
        scores[view.winner] -= view.points
    held = set(view.left[SEAT] if isinstance(view, HandEnd) else view.hand)
    for step in steps:  # Undoing the visitor's own plays and draws gives the tiles that they were dealt.
        held ^= _own_tile(step)
    counts, remarks, stock = [rules.hand_size] * rules.players, [""] * rules.players, rules.undealt
    plays: list[Play] = []

    def table(step: Step | None) -> TableView:
        racks = [Rack([None] * count, remark) for count, remark in zip(counts, remarks, strict=True)]
        racks[SEAT].tiles = sorted(held, reverse=True)
        if step:
            racks[step.seat].acting = True
            racks[step.seat].fresh = step.tile if step.act == "draw" else None
        return TableView(racks, plays.copy(), [None] * stock, scores, fresh=bool(step and step.act == "play"))

    yield Frame("The tiles are dealt.", table(None))
    for step in steps:
        held ^= _own_tile(step)
        remarks[step.seat] = {"play": "", "draw": "drew", "pass": "passed"}[step.act]
        if step.act == "draw":
            counts[step.seat] += 1
            stock -= 1
        elif step.tile:
            counts[step.seat] -= 1
            plays.append(Play(step.tile, step.arm, step.seat))
        yield Frame(tell(company.seats[step.seat], step.text), table(step))


def _own_tile(step: Step) -> set[Tile]:
    return {(max(step.tile), min(step.tile))} if step.seat == SEAT and step.tile else set()


def _counting(company: Company, view: HandEnd, table: TableView) -> Iterator[Frame]:
    """Yield the end of play, and then each seat's tiles as they are turned up and counted."""
    racks = [replace(rack, remark="" if rack.tiles else "out") for rack in table.racks]
    went_out = tell(company.seats[view.events[-1].seat], going_out(company.rules, view_hand(view.events)))
    yield Frame("Play is blocked." if view.end == "block" else went_out, replace(table, racks=racks))
    for seat, tiles in enumerate(view.left):
        if tiles:
            pips = counted(sum(map(sum, tiles)), "pip")
            racks = [replace(rack, acting=False) for rack in racks]
            racks[seat] = Rack(tiles, pips, acting=True)
            yield Frame(tell(company.seats[seat], f"holds {pips}"), replace(table, racks=racks))


def _lightest(company: Company, view: HandEnd) -> str:
    """Explain a block that went by seat, where the side that holds more pips can win."""
    if view.end != "block" or view.winner is None or not (company.rules.teams and company.rules.block == "seat"):
        return ""
    pips, seat = min((sum(map(sum, view.left[seat])), seat) for seat in (view.winner, view.winner + 2))
    return tell(company.seats[seat], f"holds the fewest pips, {pips}")


def _scoring(company: Company, view: HandEnd) -> str:
    if view.winner is None:
        return "The pips are tied, so nobody scores."
    return f"{wording.points(company.rules, view.points)} to {company.object_name(view.winner)}."


def _verdict(company: Company, view: View, ranks: Sequence[int]) -> str:
    first, *level = [side for side, rank in enumerate(ranks) if rank == 1]
    if level:
        return "The match ends level."
    wins = f"{company.sides[first]} {'win' if first == SEAT else 'wins'} the match"
    if view.scores[first] < company.rules.target:
        return f"{wins} by forfeit."
    order = sorted(range(len(ranks)), key=ranks.__getitem__)
    return f"{wins}, {'–'.join(str(view.scores[side]) for side in order)}."
