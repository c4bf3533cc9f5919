"""The lines that one seat was sent in a stored match, made by refereeing it again."""

from collections.abc import Sequence

from arena.dominoes import Hand, Move
from arena.dominoes.events import split_event
from arena.errors import InputError
from arena.faults import Foul
from arena.limits import Limits
from arena.protocol.messages import hello_line, match_line, turn_line
from arena.record import Record, unpack_hands
from arena.results.store import Store
from arena.tournament.referee import Referee


async def transcript(store: Store, match: int, seat: int) -> list[bytes]:
    """As a fresh process would get them. After a fault, they end with the turn that it failed on."""
    rules, record = store.rules, store.record(match)
    if seat not in range(rules.players):
        raise InputError(f"There is no seat {seat}. The seats are 0 to {rules.players - 1}.")
    if any(fault.seat == seat and fault.kind == "benched" for fault in record.faults):
        raise InputError(f"Seat {seat} was benched in match {match}, so it was sent nothing. Try an earlier match.")
    plan = next(plan for plan in store.rounds() if match in plan.matches)
    seats = [_Recalled(number, record, plan.limits) for number in range(rules.players)]
    await Referee(rules, plan.deal(*plan.locate(match)[:2]), seats).play()
    return [hello_line(rules, plan.limits), *seats[seat].lines]


class _Recalled:
    """A seat that does what the record says it did, and keeps what it is sent."""

    seconds = 0.0
    note = ""

    def __init__(self, seat: int, record: Record, limits: Limits) -> None:
        self.lines: list[bytes] = []
        self._hands = unpack_hands(record.hands)
        self._fault = next((fault for fault in record.faults if fault.seat == seat), None)
        self._limits = limits
        self._bank_ms = float(limits.bank_ms)
        self._hands_ended = 0
        self._turns = 0

    async def begin_match(self, seat: int, seed: int) -> None:
        leads = bool(self._hands) and self._hands[0].leader == seat
        if self._fault and (self._fault.kind in ("start", "benched") or not leads):
            self._fail_if_due(0)
        self.lines.append(match_line(seat, seed))

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        self._turns += 1
        self.lines.append(turn_line(self._turns, hand, scores, self._limits.move_ms, int(self._bank_ms)))
        at = len(hand.codes)
        self._fail_if_due(at)
        stored = self._hands[self._hands_ended]
        self._bank_ms = self._limits.bank_after(self._bank_ms, stored.micros[at])
        _, against, opened = split_event(stored.events[at])
        return against, opened

    def tell(self, line: bytes) -> None:
        self.lines.append(line)
        self._hands_ended += 1

    def end_match(self) -> None:
        if self._fault:
            raise Foul(self._fault.kind, self._fault.cause)

    def _fail_if_due(self, event: int) -> None:
        if self._fault and (self._fault.hand, self._fault.event) <= (self._hands_ended, event):
            raise Foul(self._fault.kind, self._fault.cause)
