"""The lines that one seat was sent in a stored match, made by refereeing it again."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.dominoes import Hand, Move
from arena.dominoes.view import view_turn
from arena.errors import InputError
from arena.execution.referee import Referee
from arena.protocol.faults import FaultError
from arena.protocol.messages import hand_end_line, hello_line, match_end_line, match_line, turn_line
from arena.records.exported import ExportedMatch
from arena.records.replay import RecordedDeal, replay
from arena.sdk import Turn
from arena.settings.limits import Limits


class AskedTurn(NamedTuple):
    line: int  # Its place in the lines.
    hand: int  # From 0, as is the place in its events.
    event: int
    turn: Turn
    played: Move | None  # None if it faulted.


class Transcript(NamedTuple):
    lines: list[bytes]
    turns: list[AskedTurn]


async def transcript(record: ExportedMatch, seat: int) -> Transcript:
    """As a fresh process would get them. After a fault, they end with the turn that it failed on."""
    rules = record.rules
    if seat not in range(rules.players):
        raise InputError(f"There is no seat {seat}. The seats are 0 to {rules.players - 1}.")
    if any(fault.seat == seat and fault.kind == "benched" for fault in record.faults):
        raise InputError(
            f"Seat {seat} was benched in match {record.match}, so it was sent nothing. Try an earlier match."
        )
    if not record.limits or not record.seeds or len(record.seeds) != rules.players:
        raise InputError(f"Match {record.match} lacks its limits or seeds. Export or publish its folder again.")
    replay(record)
    seats = [_RecordedSeat(number, record, record.limits) for number in range(rules.players)]
    await Referee(rules, RecordedDeal(record), seats).play()
    return Transcript(seats[seat].lines, seats[seat].turns)


class _RecordedSeat:
    """Does what the record says it did, and keeps what it is sent."""

    seconds = 0.0
    note = ""

    def __init__(self, seat: int, record: ExportedMatch, limits: Limits) -> None:
        self.lines = [hello_line(record.rules, limits)]
        self.turns: list[AskedTurn] = []
        self._seat = seat
        self._hands = record.hands
        self._fault = next((fault for fault in record.faults if fault.seat == seat), None)
        self._limits = limits
        self._bank_ms = float(limits.bank_ms)
        self._hands_ended = 0

    async def begin_match(self, seat: int, seed: int) -> None:
        leads = bool(self._hands) and self._hands[0].leader == seat
        if self._fault and (self._fault.kind in ("start", "benched") or not leads):
            self._fail_if_due(0)
        self.lines.append(match_line(seat, seed))

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        clock = self._limits.move_ms, int(self._bank_ms)
        asked = AskedTurn(len(self.lines), self._hands_ended, len(hand.codes), view_turn(hand, scores, *clock), None)
        self.turns.append(asked)
        self.lines.append(turn_line(len(self.turns), hand, scores, *clock))
        self._fail_if_due(len(hand.codes))
        event = self._hands[self._hands_ended].events[len(hand.codes)]
        self._bank_ms = self._limits.bank_after(self._bank_ms, round((event.ms or 0) * 1000))
        assert event.tile
        self.turns[-1] = asked._replace(played=event.tile)
        return event.tile

    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None:
        self.lines.append(hand_end_line(hand, scores, self._seat))
        self._hands_ended += 1

    def check_limits(self) -> None:
        if self._fault:
            raise FaultError(self._fault.kind, self._fault.detail)

    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None:
        self.lines.append(match_end_line(scores, ranks))

    def _fail_if_due(self, event: int) -> None:
        if self._fault and (self._fault.hand, self._fault.event) <= (self._hands_ended, event):
            raise FaultError(self._fault.kind, self._fault.detail)
