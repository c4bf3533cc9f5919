"""The turns on which bots were asked in a match, as each saw them."""

from collections.abc import Iterator
from typing import NamedTuple

from arena.dominoes import Match, Move
from arena.records.exported import ExportedMatch
from arena.records.replay import RecordedDeal, replay
from arena.sdk import Turn
from arena.settings.limits import Limits


class Decision(NamedTuple):
    hand: int  # From 0, as is the place in its events.
    event: int
    turn: Turn
    move: Move


def decisions(record: ExportedMatch) -> Iterator[Decision]:
    """Raises Mismatch for a match that breaks the rules."""
    replay(record)
    limits = record.limits or Limits()
    banks = [float(limits.bank_ms)] * record.rules.players
    match = Match(record.rules, RecordedDeal(record))
    for number, recorded in enumerate(record.hands):
        hand = match.next_hand()
        for at, event in enumerate(recorded.events):
            if event.act == "play" and event.tile:
                if event.ms is not None:
                    yield Decision(number, at, match.turn(limits.move_ms, int(banks[event.seat])), event.tile)
                    banks[event.seat] = limits.bank_after(banks[event.seat], round(event.ms * 1000))
                hand.play(event.tile)
        if hand.result:
            match.score_hand()
