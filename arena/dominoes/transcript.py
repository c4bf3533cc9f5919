"""A record gives back each decision as its seat saw it, and the lines that a seat was sent."""

from typing import NamedTuple

from arena.dominoes.exported import ExportedMatch
from arena.dominoes.messages import hand_end_line, hello_line, match_end_line, match_line, turn_line
from arena.dominoes.replay import Position, check_play, replay
from arena.dominoes.tiles import Move
from arena.errors import InputError
from arena.sdk import Turn


class Decision(NamedTuple):
    hand: int  # Hands and their events both count from 0.
    event: int
    turn: Turn
    move: Move | None  # The move is None if the bot faulted here.

    @classmethod
    def at(cls, position: Position, faulted: bool = False) -> "Decision":
        move = position.played.tile if position.played and not faulted else None
        return cls(position.hand_number, position.event_number, position.turn(), move)


class Transcript(NamedTuple):
    lines: list[bytes]
    decisions: dict[int, Decision]  # Each decision is keyed by the place of its turn in `lines`.


def decisions(record: ExportedMatch) -> list[Decision]:
    """List every turn that a bot answered. Raise Mismatch for a match that breaks the rules."""
    return [Decision.at(position) for position in replay(record) if position.asked]


def transcript(record: ExportedMatch, seat: int) -> Transcript:
    """Return the lines as a fresh process would get them. After a fault, they end with the turn that it failed on."""
    rules, fault = record.rules, next((fault for fault in record.faults if fault.seat == seat), None)
    if seat not in range(rules.players):
        raise InputError(f"There is no seat {seat}. The seats are 0 to {rules.players - 1}.")
    if fault and fault.kind == "benched":
        raise InputError(
            f"Seat {seat} was benched in match {record.match}, so it was sent nothing. Try an earlier match."
        )
    if not record.limits or not record.seeds or len(record.seeds) != rules.players:
        raise InputError(f"Match {record.match} lacks its limits or seeds. Export or publish its folder again.")
    check_play(record)

    sent = Transcript([hello_line(rules, record.limits)], {})
    leads = bool(record.hands) and record.hands[0].leader == seat
    if fault and (fault.hand, fault.event) == (0, 0) and (fault.kind == "start" or not leads):
        return sent
    sent.lines.append(match_line(seat, record.seeds[seat]))
    for position in replay(record):
        hand, scores = position.hand, position.match.scores
        if not hand.moves:
            sent.lines.append(hand_end_line(hand, scores, seat))
        elif hand.seat == seat and len(hand.moves) > 1:
            faulted = fault is not None and (fault.hand, fault.event) <= (position.hand_number, position.event_number)
            sent.decisions[len(sent.lines)] = Decision.at(position, faulted)
            sent.lines.append(turn_line(len(sent.decisions), hand, scores, position.move_ms, position.bank_ms))
            if faulted:
                break
    if not fault:
        sent.lines.append(match_end_line(record.scores, record.ranks))
    return sent
