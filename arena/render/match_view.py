"""A match as its readers see it. All that needs the rules is worked out here, so a viewer only draws."""

from dataclasses import dataclass

from arena.dominoes import Move, Tile
from arena.records.exported import ExportedEvent, ExportedMatch
from arena.records.replay import ReplayedHand, replay
from arena.text import counted, duration, printable


@dataclass(frozen=True)
class Step:
    """An event, and how it leaves its seat."""

    seat: int
    act: str
    tile: Tile | None
    arm: int | None  # Which end of the line a play joins: 0 grows from the lead's first half, and 1 from its second.
    text: str
    seen: str  # The text, as the other seats saw it.
    choices: list[str]  # The legal moves, if there were several.
    time: str
    note: str
    held: list[Tile]
    lacks: list[int]  # Numbers that everyone can tell it doesn't hold.


@dataclass(frozen=True)
class FaultView:
    """A fault, which came after `move` steps of hand `hand`."""

    seat: int
    kind: str
    hand: int
    move: int
    text: str


@dataclass(frozen=True)
class HandView:
    dealt: list[list[Tile]]
    boneyard: list[Tile]
    leader: int
    steps: list[Step]
    end: str
    winner: int | None
    points: int
    pips: list[int]  # Left at the end, by seat.
    scores: list[int]
    text: str


@dataclass(frozen=True)
class MatchView:
    record: ExportedMatch
    bots: list[str]  # By seat.
    sides: list[str]
    seats: list[str]  # What to call each.
    hands: list[HandView]
    faults: list[FaultView]
    verdict: str


def view_match(record: ExportedMatch, names: list[str] | None = None) -> MatchView:
    """`names` are what to call the bots, by seat."""
    names = list(map(printable, names or record.bots))
    sides = names[: record.rules.sides]
    seats = [f"{name} (seat {seat})" for seat, name in enumerate(names)] if record.rules.teams else names
    hands = [_view_hand(hand, sides, seats) for hand in replay(record)]
    faults = [
        FaultView(f.seat, f.kind, f.hand, f.event, printable(f"{seats[f.seat]} forfeits ({f.kind}). {f.detail}"))
        for f in record.faults
    ]
    return MatchView(record, names, sides, seats, hands, faults, _verdict(record, sides))


def tile_name(tile: Tile) -> str:
    return f"{max(tile)}-{min(tile)}"


def _view_hand(replayed: ReplayedHand, sides: list[str], seats: list[str]) -> HandView:
    record, hand = replayed.record, replayed.hand
    table = _Table(record.dealt)
    steps = [table.step(event, replayed.options.get(at, ())) for at, event in enumerate(record.events)]
    points = counted(record.points, "point")
    scoring = "The pips are tied" if record.winner is None else f"{sides[record.winner]} scores {points}"
    text = {
        "domino": f"{seats[hand.seat]} goes out and scores {points}.",
        "block": f"Play is blocked. {scoring}.",
        "forfeit": "The hand is cut short by a forfeit.",
    }[record.end]
    return HandView(
        record.dealt,
        record.boneyard,
        record.leader,
        steps,
        record.end,
        record.winner,
        record.points,
        hand.pips(),
        replayed.scores,
        text,
    )


class _Table:
    """Follows a hand's events, which the engine has already approved."""

    def __init__(self, dealt: list[list[Tile]]) -> None:
        self._held = [set(tiles) for tiles in dealt]
        self._open: list[int] = []  # By arm.
        # By seat: the numbers ruled out for its dealt tiles, then for each tile that it drew and kept.
        self._ruled_out: list[list[set[int]]] = [[set()] for _ in dealt]
        self._drawer: int | None = None

    def step(self, event: ExportedEvent, options: tuple[Move, ...]) -> Step:
        seat, arm = event.seat, None
        choices = [self._describe(move) for move in options] if len(options) > 1 else []
        if event.act == "play" and event.tile:
            text = seen = f"{'plays' if self._open else 'leads'} {self._describe(event.tile)}"
            arm = self._lay(seat, event.tile)
        else:
            text, seen = self._miss(event)
        self._drawer = seat if event.act == "draw" else None
        time = "" if event.ms is None else duration(event.ms)
        held, lacks = sorted(self._held[seat], reverse=True), sorted(set.intersection(*self._ruled_out[seat]))
        return Step(seat, event.act, event.tile, arm, text, seen, choices, time, printable(event.note), held, lacks)

    def _describe(self, move: Move) -> str:
        fits_both_ends = len(set(move)) == 2 and set(move) == set(self._open)
        return f"{tile_name(move)} on the {move[0]}" if fits_both_ends else tile_name(move)

    def _lay(self, seat: int, move: Move) -> int | None:
        self._held[seat].remove((max(move), min(move)))
        if self._drawer == seat:
            self._ruled_out[seat].pop()  # Drawing stops at a tile that fits, so this is that tile.
        if not self._open:
            self._open = list(move)
            return None
        arm = int(self._open[1] == move[0])
        self._open[arm] = move[1]
        return arm

    def _miss(self, event: ExportedEvent) -> tuple[str, str]:
        for numbers in self._ruled_out[event.seat]:
            numbers.update(self._open)
        reason = f"has no {' or '.join(map(str, sorted(set(self._open), reverse=True)))}"
        if not event.tile:
            return f"{reason}, and passes", f"{reason}, and passes"
        self._held[event.seat].add(event.tile)
        self._ruled_out[event.seat].append(set())
        return f"{reason}, and draws {tile_name(event.tile)}", f"{reason}, and draws"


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
