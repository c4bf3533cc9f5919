"""An exported match, played again on the engine. Whatever the engine wouldn't have done is a Mismatch."""

from collections import deque
from dataclasses import dataclass
from typing import NoReturn

from arena.dominoes import TILES, Deal, Event, Hand, Match, Move
from arena.dominoes.events import event_of
from arena.dominoes.tiles import NUMBER
from arena.protocol.faults import KINDS
from arena.records.exported import ExportedEvent, ExportedFault, ExportedHand, ExportedMatch, Mismatch

_EVERY_TILE = list(TILES)


@dataclass(frozen=True)
class ReplayedHand:
    record: ExportedHand
    hand: Hand  # As it ended.
    options: dict[int, tuple[Move, ...]]  # The legal moves at each play, by its place in the events.
    scores: list[int]  # After it.


def replay(record: ExportedMatch, deal: Deal | None = None) -> list[ReplayedHand]:
    """Without `deal`, the tiles and a drawn lead are taken on trust."""
    return _Replay(record, deal).run()


class RecordedDeal:
    """Deals what a record says was dealt."""

    def __init__(self, record: ExportedMatch) -> None:
        self._hands = record.hands
        self._seeds = record.seeds

    def deck(self, hand_number: int) -> bytes:
        hand = self._hands[hand_number]
        return bytes(NUMBER[tile] for tiles in (*hand.dealt, hand.boneyard) for tile in tiles)

    def drawn_leader(self, players: int) -> int:
        return self._hands[0].leader % players

    def bot_seed(self, seat: int) -> int:
        return self._seeds[seat] if self._seeds else 0


class _Replay:
    def __init__(self, record: ExportedMatch, deal: Deal | None) -> None:
        self._record = record
        self._rules = record.rules
        self._match = Match(record.rules, deal or RecordedDeal(record))
        self._faults = deque(record.faults)
        self._out: set[int] = set()  # Seats that have forfeited.

    def run(self) -> list[ReplayedHand]:
        record, match, rules = self._record, self._match, self._rules
        if record.deal != record.match // rules.sides:
            self._fail(f"it belongs to deal {record.match // rules.sides}, not {record.deal}")
        if record.bots != record.bots[: rules.sides] * (rules.players // rules.sides) or (
            len(set(record.bots)) != rules.sides
        ):
            self._fail(f"its bots don't fill {rules.players} seats with one bot for each side")
        self._take_opening_faults()
        hands = [self._replay_hand(number, hand) for number, hand in enumerate(record.hands)]
        if not match.over and self._contested():
            self._fail(f"it stops at {_dashed(match.scores)}, before any side has {rules.target}")
        while self._faults:
            if not self._fault_at(len(hands), 0):
                self._fail(f"seat {self._faults[0].seat}'s fault is placed where no bot was asked for anything")
            self._take_fault()
        if record.scores != match.scores:
            self._fail(f"the scores are {_dashed(match.scores)}, not {_dashed(record.scores)}")
        if record.ranks != (ranks := match.ranks(self._sides_out())):
            self._fail(f"the ranks are {ranks}, not {record.ranks}")
        return hands

    def _take_opening_faults(self) -> None:
        """A fault at the first lead has the same position as those before play. It matters only if it ends play."""
        while fault := self._fault_at(0, 0):
            sides_left = self._rules.sides - len(self._sides_out() | {self._rules.side_of(fault.seat)})
            if self._record.hands and sides_left < 2:
                return
            self._take_fault()

    def _replay_hand(self, number: int, record: ExportedHand) -> ReplayedHand:
        if self._match.over or not self._contested():
            self._fail("the match was already over", number)
        hand = self._deal(number, record)
        options: dict[int, tuple[Move, ...]] = {}
        while moves := hand.moves:
            at = len(hand.codes)
            fault = self._fault_at(number, at)
            if fault and fault.seat == hand.seat and len(moves) > 1:
                self._take_fault()
                if not self._contested():
                    break
            options[at] = moves
            hand.play(self._recorded_move(number, record, hand))
            for place in range(at + 1, len(hand.codes)):
                self._check_forced(number, record, place, event_of(hand.codes[place]))
        if len(record.events) > len(hand.codes):
            self._fail("the hand was already over", number, len(hand.codes))
        due = tuple(self._match.score_hand()) if hand.result else ("forfeit", None, 0)
        if (claimed := (record.end, record.winner, record.points)) != due:
            self._fail(f"it ends in {_ending(*due)}, not {_ending(*claimed)}", number)
        return ReplayedHand(record, hand, options, self._match.scores.copy())

    def _deal(self, number: int, record: ExportedHand) -> Hand:
        rules = self._rules
        if [len(tiles) for tiles in record.dealt] != [rules.hand_size] * rules.players:
            self._fail(f"it doesn't deal {rules.hand_size} tiles to each of {rules.players} seats", number)
        if sorted(tile for tiles in (*record.dealt, record.boneyard) for tile in tiles) != _EVERY_TILE:
            self._fail("its tiles aren't one double-six set", number)
        hand = self._match.next_hand()
        if any(set(tiles) != set(hand.tiles(seat)) for seat, tiles in enumerate(record.dealt)) or (
            tuple(record.boneyard) != hand.boneyard
        ):
            self._fail("these aren't the tiles that the seed deals", number)
        if record.leader != hand.leader:
            self._fail(f"seat {record.leader} doesn't have the lead", number)
        return hand

    def _recorded_move(self, number: int, record: ExportedHand, hand: Hand) -> Move:
        at, moves = len(hand.codes), hand.moves
        event = record.events[at] if at < len(record.events) else None
        if not event or (event.seat, event.act, event.ends) != (hand.seat, "play", None) or event.tile not in moves:
            legal = " or ".join(map(_dashed, moves))
            self._fail(f"seat {hand.seat} must play {legal}, but the record has {_happening(event)}", number, at)
        if hand.seat in self._out and event.tile != moves[0]:
            self._fail(f"seat {hand.seat} has forfeited, so the arena plays {_dashed(moves[0])} for it", number, at)
        if hand.seat in self._out or len(moves) == 1:
            self._require_unasked(event, number, at)
        assert event.tile
        return event.tile

    def _check_forced(self, number: int, record: ExportedHand, at: int, due: Event) -> None:
        event = record.events[at] if at < len(record.events) else None
        if not event or (event.seat, event.act, event.tile, event.ends) != due:
            self._fail(f"the rules give {_happening(due)}, but the record has {_happening(event)}", number, at)
        self._require_unasked(event, number, at)

    def _require_unasked(self, event: ExportedEvent, number: int, at: int) -> None:
        if event.ms is not None or event.note:
            self._fail("it has a time or a note, but no bot was asked for it", number, at)

    def _fault_at(self, hand: int, event: int) -> ExportedFault | None:
        fault = self._faults[0] if self._faults else None
        return fault if fault and (fault.hand, fault.event) == (hand, event) else None

    def _take_fault(self) -> None:
        fault = self._faults.popleft()
        if fault.seat not in range(self._rules.players) or fault.seat in self._out:
            self._fail(f"a fault names seat {fault.seat}, which isn't in play")
        if fault.kind not in KINDS:
            self._fail(f"{fault.kind!r} isn't a kind of fault")
        self._out.add(fault.seat)

    def _sides_out(self) -> set[int]:
        return set(map(self._rules.side_of, self._out))

    def _contested(self) -> bool:
        return self._rules.sides - len(self._sides_out()) >= 2

    def _fail(self, problem: str, hand: int | None = None, event: int | None = None) -> NoReturn:
        """Hands and moves count from 1 here, as in the replays."""
        place = "".join(f", {noun} {at + 1}" for noun, at in (("hand", hand), ("move", event)) if at is not None)
        raise Mismatch(f"Match {self._record.match}{place}: {problem}.")


def _dashed(numbers: tuple[int, ...] | list[int]) -> str:
    return "-".join(map(str, numbers))


def _happening(event: Event | ExportedEvent | None) -> str:
    if event is None:
        return "nothing more"
    tile = f" of {_dashed(event.tile)}" if event.tile else ""
    ends = f" at ends {_dashed(event.ends)}" if event.ends else ""
    return f"a {event.act}{tile} by seat {event.seat}{ends}"


def _ending(end: object, winner: object, points: object) -> str:
    return f"a {end} with {points} points to {'nobody' if winner is None else f'side {winner}'}"
