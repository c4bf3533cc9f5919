"""These views show a hand and a match as people see them.

`view_hand` is the one view of a hand: the terminal, the browser's games, replays and reviews all draw from it.
All that needs the rules is worked out here, so that a viewer only draws.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from arena import sdk
from arena.dominoes import Move, Rules, Tile, wording
from arena.dominoes.exported import ExportedHand, ExportedMatch
from arena.dominoes.replay import Position, replay
from arena.dominoes.tiles import Event, tile_name
from arena.text import duration, printable

YOU = "You"
_AS_YOU = {
    "leads": "lead",
    "plays": "play",
    "has": "have",
    "passes": "pass",
    "draws": "draw",
    "goes": "go",
    "holds": "hold",
}


@dataclass(frozen=True)
class Step:
    """A step is one event, with what it shows of its seat."""

    seat: int
    act: str
    tile: Tile | None
    arm: int | None  # A play joins arm 0, which grows from the lead's first half, or arm 1, from its second.
    text: str  # The text follows the seat's name, as in "plays 5-3 on the 5".
    seen: str  # This is the text as the other seats saw it.
    lacks: list[int]  # Everyone can tell that the seat holds none of these numbers.


class HandView:
    """This view shows a hand so far, from events that the engine has approved. An event may hide a drawn tile."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.line: deque[Tile] = deque()  # The line runs left to right, each tile turned to match its neighbours.
        self.fitted_both_ends = False  # The last tile played could have gone on either of two different ends.
        # Each seat has the numbers ruled out for its dealt tiles, and then for each tile that it drew and kept.
        self._ruled_out: dict[int, list[set[int]]] = defaultdict(lambda: [set()])

    def add(self, seat: int, act: str, tile: Tile | None) -> Step:
        arm = None
        if act == "play":
            assert tile
            text = seen = f"{'plays' if self.line else 'leads'} {self.describe(tile)}"
            self.fitted_both_ends = self._fits_both_ends(tile)
            arm = self._lay(seat, tile)
        else:
            text, seen = self._miss(seat, act, tile)
        self.steps.append(Step(seat, act, tile, arm, text, seen, self.lacks(seat)))
        return self.steps[-1]

    def describe(self, move: Move) -> str:
        """Name the move's tile, and its end too if the tile fits both."""
        return f"{tile_name(move)} on the {move[0]}" if self._fits_both_ends(move) else tile_name(move)

    def lacks(self, seat: int) -> list[int]:
        return sorted(set.intersection(*self._ruled_out[seat]))

    def _fits_both_ends(self, move: Move) -> bool:
        return len(set(move)) == 2 and set(move) == self._open_numbers()

    def _open_numbers(self) -> set[int]:
        return {self.line[0][0], self.line[-1][1]} if self.line else set()

    def _lay(self, seat: int, move: Move) -> int | None:
        against, opened = move
        if self.steps and self.steps[-1].act == "draw":
            self._ruled_out[seat].pop()  # Drawing stops at a tile that fits, so this is that tile.
        if self.line and self.line[-1][1] != against:
            self.line.appendleft((opened, against))
            return 0
        self.line.append((against, opened))
        return 1 if len(self.line) > 1 else None

    def _miss(self, seat: int, act: str, drawn: Tile | None) -> tuple[str, str]:
        for numbers in self._ruled_out[seat]:
            numbers.update(self._open_numbers())
        reason = f"has no {' or '.join(map(str, sorted(self._open_numbers(), reverse=True)))}"
        if act == "pass":
            return f"{reason}, and passes", f"{reason}, and passes"
        self._ruled_out[seat].append(set())
        seen = f"{reason}, and draws"
        return f"{seen} {tile_name(drawn)}" if drawn else seen, seen


def view_hand(events: Iterable[sdk.Event | Event]) -> HandView:
    view = HandView()
    for event in events:
        view.add(event.seat, event.act, event.tile)
    return view


def going_out(rules: Rules, view: HandView) -> str:
    return "goes out with a capicúa" if rules.capicua and view.fitted_both_ends else "goes out"


def tell(name: str, text: str) -> str:
    """Make a sentence of what a seat does, with its verbs in the second person for the reader's own seat."""
    words = [_AS_YOU.get(word, word) for word in text.split(" ")] if name == YOU else [text]
    return " ".join([name, *words]) + "."


@dataclass(frozen=True)
class RecordedStep(Step):
    """A recorded step adds what only the record, or the step's own seat, knows."""

    choices: list[str]  # These are the legal moves, if there were several.
    time: str
    note: str
    held: list[Tile]


@dataclass(frozen=True)
class FaultView:
    """This view shows a fault, which came after `move` steps of hand `hand`."""

    seat: int
    kind: str
    hand: int
    move: int
    text: str


@dataclass(frozen=True)
class RecordedHand:
    dealt: list[list[Tile]]
    boneyard: list[Tile]
    leader: int
    steps: list[RecordedStep]
    end: str
    winner: int | None
    points: int
    pips: list[int]  # Each seat had this many pips left at the end.
    scores: list[int]
    text: str


@dataclass(frozen=True)
class MatchView:
    record: ExportedMatch
    bots: list[str]  # The bots are listed by seat.
    sides: list[str]
    seats: list[str]  # These are what to call the seats.
    hands: list[RecordedHand]
    faults: list[FaultView]
    verdict: str


def view_match(record: ExportedMatch, names: list[str] | None = None) -> MatchView:
    """Replay the record into a view. `names` are what to call the bots, by seat."""
    names = list(map(printable, names or record.bots))
    sides = [" and ".join(dict.fromkeys(names[side :: record.rules.sides])) for side in range(record.rules.sides)]
    seats = [f"{name} (seat {seat})" if names.count(name) > 1 else name for seat, name in enumerate(names)]
    hands = [
        _view_recorded_hand(record.rules, record.hands[number], positions, sides, seats)
        for number, positions in groupby(replay(record), key=lambda position: position.hand_number)
    ]
    faults = [
        FaultView(f.seat, f.kind, f.hand, f.event, printable(f"{seats[f.seat]} forfeits ({f.kind}). {f.detail}"))
        for f in record.faults
    ]
    return MatchView(record, names, sides, seats, hands, faults, _verdict(record, sides))


def _view_recorded_hand(
    rules: Rules, record: ExportedHand, positions: Iterable[Position], sides: list[str], seats: list[str]
) -> RecordedHand:
    options: dict[int, tuple[Move, ...]] = {}
    for position in positions:  # What the last one shows is copied at once, since the replay then moves on.
        options[position.event_number] = position.hand.moves
        last_seat, pips, scores = position.hand.seat, position.hand.pips(), position.match.scores.copy()

    view, held, steps = HandView(), [set(tiles) for tiles in record.dealt], []
    for at, event in enumerate(record.events):
        moves = options.get(at, ())
        choices = [view.describe(move) for move in moves] if len(moves) > 1 else []
        step = view.add(event.seat, event.act, event.tile)
        if event.tile:  # A played tile leaves the seat's hand, and a drawn one joins it.
            held[event.seat] ^= {(max(event.tile), min(event.tile))}
        time, tiles = "" if event.ms is None else duration(event.ms), sorted(held[event.seat], reverse=True)
        steps.append(RecordedStep(**vars(step), choices=choices, time=time, note=printable(event.note), held=tiles))

    points = wording.points(rules, record.points)
    scoring = "The pips are tied" if record.winner is None else f"{sides[record.winner]} scores {points}"
    text = {
        "domino": f"{seats[last_seat]} {going_out(rules, view)} and scores {points}.",
        "block": f"Play is blocked. {scoring}.",
        "forfeit": "The hand is cut short by a forfeit.",
    }[record.end]
    ending = record.end, record.winner, record.points
    return RecordedHand(record.dealt, record.boneyard, record.leader, steps, *ending, pips, scores, text)


def _verdict(record: ExportedMatch, sides: list[str]) -> str:
    forfeited = {record.rules.side_of(fault.seat) for fault in record.faults}
    order = sorted(range(len(sides)), key=record.ranks.__getitem__)
    winners = [sides[side] for side in order if record.ranks[side] == 1]
    if len(forfeited) == len(sides):
        return "Every side forfeits."
    if len(forfeited) == len(sides) - 1:
        return f"{winners[0]} wins by forfeit."
    scores = "–".join(str(record.scores[side]) for side in order)
    return f"{' and '.join(winners)} {'wins' if len(winners) == 1 else 'share first place,'} {scores}."
