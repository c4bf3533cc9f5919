"""A match as plain text."""

from collections.abc import Iterator, Sequence

from tabulate import tabulate

from arena.dominoes import Tile
from arena.render.match_view import MatchView, tile_name
from arena.render.wording import describe_rules


def as_text(view: MatchView) -> str:
    record = view.record
    heading = f"Match {record.match}: {' v '.join(view.sides)}\n{describe_rules(record.rules)}"
    hands = ["\n".join(_hand(view, number)) for number in range(len(view.hands))]
    last_faults = [fault.text for fault in view.faults if fault.hand == len(view.hands)]
    return "\n\n".join([heading, *hands, *last_faults, _score_sheet(view), view.verdict])


def _hand(view: MatchView, number: int) -> Iterator[str]:
    hand = view.hands[number]
    yield f"Hand {number + 1}"
    racks = [*zip(view.seats, hand.dealt, strict=True), *[("Boneyard", hand.boneyard)] * bool(hand.boneyard)]
    for row in tabulate([(name, _tiles(tiles)) for name, tiles in racks], [], "plain", disable_numparse=True).split(
        "\n"
    ):
        yield f"  {row}"
    yield ""
    for move in range(len(hand.steps) + 1):
        yield from (f"       {fault.text}" for fault in view.faults if (fault.hand, fault.move) == (number, move))
        for step in hand.steps[move : move + 1]:
            time, note = step.time and f" ({step.time})", step.note and f' "{step.note}"'
            yield f"  {move + 1:>3}  {view.seats[step.seat]} {step.text}{time}{note}"
    left = ", ".join(f"{name} {pips}" for name, pips in zip(view.seats, hand.pips, strict=True))
    yield f"\n  {hand.text} Pips left: {left}."


def _score_sheet(view: MatchView) -> str:
    rows: list[list[object]] = []
    for number, hand in enumerate(view.hands, 1):
        totals = [f"(+{hand.points}) {n}" if side == hand.winner else n for side, n in enumerate(hand.scores)]
        rows.append([number, hand.end, *totals])
    rows += [["Total", "", *view.record.scores], ["Rank", "", *view.record.ranks]]
    align = ["right", "left", *["right"] * len(view.sides)]
    return tabulate(rows, ["Hand", "End", *view.sides], disable_numparse=True, colalign=align)


def _tiles(tiles: Sequence[Tile]) -> str:
    return " ".join(map(tile_name, tiles))
