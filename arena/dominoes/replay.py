"""This module plays a recorded match again on the engine. Whatever the engine wouldn't have done is a Mismatch.

`replay` is the one way to walk through a record. Verifying, replays, reviews and transcripts all use it. A
`SequenceCheck` also checks the times of moves, and that the matches of one deal agree with each other.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

from arena.dominoes import Deal, Event, Hand, Match, Move
from arena.dominoes.exported import FORMAT, ExportedEvent, ExportedFault, ExportedHand, ExportedMatch, Mismatch
from arena.dominoes.faults import FAULT_KINDS
from arena.dominoes.limits import Limits
from arena.dominoes.tiles import NUMBER, TileSet, event_of
from arena.sdk import Turn


class Position(NamedTuple):
    """A position is a moment of a recorded match: a seat is to move, or else the hand has ended and been scored.

    `match` and `hand` are the engine's own objects, so they change as the replay goes on.
    """

    match: Match
    hand: Hand
    hand_number: int  # Hands and events both count from 0.
    event_number: int
    played: ExportedEvent | None  # This is None if the hand is over, or a fault ends it here.
    move_ms: int
    bank_ms: int  # This is what the seat to move has left.

    @property
    def asked(self) -> bool:
        """Say whether a bot chose the move that was played here."""
        return self.played is not None and self.played.ms is not None

    def turn(self) -> Turn:
        """Return what the seat to move could see."""
        return self.match.turn(self.move_ms, self.bank_ms)


def replay(record: ExportedMatch, deal: Deal | None = None) -> Iterator[Position]:
    """Yield every position of the match, and raise Mismatch at the first thing that breaks the rules.

    Without `deal`, the tiles and a drawn lead are taken on trust.
    """
    return _Replay(record, deal).positions()


def check_play(record: ExportedMatch, deal: Deal | None = None) -> None:
    """Raise Mismatch unless the whole match follows the rules."""
    deque(replay(record, deal), maxlen=0)


class RecordedDeal:
    """This dealer deals what a record says was dealt."""

    def __init__(self, record: ExportedMatch) -> None:
        self._hands = record.hands
        self._seeds = record.seeds

    def deck(self, hand_number: int, tiles: TileSet) -> bytes:
        hand = self._hands[hand_number]
        return bytes(NUMBER[tile] for held in (*hand.dealt, hand.boneyard) for tile in held)

    def drawn_leader(self, players: int, tiles: TileSet) -> int:
        return self._hands[0].leader % players

    def bot_seed(self, seat: int) -> int:
        return self._seeds[seat] if self._seeds else 0


class SequenceCheck:
    """This check covers all that can be checked with no schedule. It must be given the matches in order."""

    def __init__(self) -> None:
        self.count = 0
        self._last: ExportedMatch | None = None
        self._longest: ExportedMatch | None = None  # This match has the most hands in the deal under way.

    @property
    def gaps(self) -> int:
        """Count the numbers below the last that have no match."""
        return self._last.match + 1 - self.count if self._last else 0

    def check_order(self, record: ExportedMatch) -> None:
        if self._last and record.match <= self._last.match:
            problem = "appears twice" if record.match == self._last.match else "is repeated or out of order"
            raise Mismatch(f"Match {record.match} {problem}.")

    def add(self, record: ExportedMatch, deal: Deal | None = None) -> None:
        self.check_order(record)
        check_play(record, deal)
        check_times(record, record.limits)
        if self._last and record.rules != self._last.rules:
            raise Mismatch(f"Match {record.match} has other rules than match {self._last.match}.")
        if self._longest and self._longest.deal == record.deal:
            _check_same_deal(record, self._longest)
            self._longest = max(self._longest, record, key=lambda match: len(match.hands))
        else:
            self._longest = record
        self._last = record
        self.count += 1


def check_times(record: ExportedMatch, limits: Limits | None) -> None:
    """Raise Mismatch if a move overdraws the bank. Such a move is a timeout, so no true record has one."""
    if limits is None:
        return
    banks = [limits.bank_ms] * record.rules.players
    for number, hand in enumerate(record.hands, 1):
        for event in hand.events:
            if event.ms and event.ms > limits.move_ms:
                banks[event.seat] -= int(event.ms) - limits.move_ms  # This rounds in the bot's favour.
                if banks[event.seat] < 0:
                    raise Mismatch(
                        f"Match {record.match}, hand {number}: seat {event.seat} ran out of time unpunished."
                    )


class _Replay:
    def __init__(self, record: ExportedMatch, deal: Deal | None) -> None:
        self._record = record
        self._rules = record.rules
        self._match = Match(record.rules, deal or RecordedDeal(record))
        self._faults = deque(record.faults)
        self._limits = record.limits or Limits()
        self._banks = [float(self._limits.bank_ms)] * record.rules.players
        self._out: set[int] = set()  # These seats have forfeited.

    def positions(self) -> Iterator[Position]:
        record, match, rules = self._record, self._match, self._rules
        if record.deal != record.match // rules.sides:
            self._fail(f"it belongs to deal {record.match // rules.sides}, not {record.deal}")
        is_paired = record.bots != record.bots[: rules.sides] * (rules.players // rules.sides)
        if len(set(record.bots[: rules.sides])) != rules.sides or (is_paired and record.format == FORMAT):
            self._fail(f"its bots don't fill {rules.players} seats with one bot for each side")
        self._take_opening_faults()
        for number, hand in enumerate(record.hands):
            yield from self._replay_hand(number, hand)
        if not match.over and self._contested():
            self._fail(f"it stops at {_dashed(match.scores)}, before any side has {rules.target}")
        while self._faults:
            if not self._fault_at(len(record.hands), 0):
                self._fail(f"seat {self._faults[0].seat}'s fault is placed where no bot was asked for anything")
            self._take_fault()
        if record.scores != match.scores:
            self._fail(f"the scores are {_dashed(match.scores)}, not {_dashed(record.scores)}")
        if record.ranks != (ranks := match.ranks(self._sides_out())):
            self._fail(f"the ranks are {ranks}, not {record.ranks}")

    def _take_opening_faults(self) -> None:
        """Take the faults that came before play.

        A fault at the first lead has the same position as those. The difference matters only if the fault ends play.
        """
        while fault := self._fault_at(0, 0):
            sides_left = self._rules.sides - len(self._sides_out() | {self._rules.side_of(fault.seat)})
            if self._record.hands and sides_left < 2:
                return
            self._take_fault()

    def _replay_hand(self, number: int, record: ExportedHand) -> Iterator[Position]:
        match, move_ms, banks = self._match, self._limits.move_ms, self._banks
        if match.over or not self._contested():
            self._fail("the match was already over", number)
        hand = self._deal(number, record)
        while moves := hand.moves:
            at, seat = len(hand.codes), hand.seat
            fault = self._fault_at(number, at)
            if fault and fault.seat == seat and len(moves) > 1:
                self._take_fault()
                if not self._contested():
                    yield Position(match, hand, number, at, None, move_ms, int(banks[seat]))
                    break
            move, event = self._recorded_move(number, record, hand), record.events[at]
            yield Position(match, hand, number, at, event, move_ms, int(banks[seat]))
            if event.ms and event.ms > move_ms:
                banks[seat] = self._limits.bank_after(banks[seat], round(event.ms * 1000))
            hand.play(move)
            for place in range(at + 1, len(hand.codes)):
                self._check_forced(number, record, place, event_of(hand.codes[place]))
        if len(record.events) > len(hand.codes):
            self._fail("the hand was already over", number, len(hand.codes))
        due = tuple(match.score_hand()) if hand.result else ("forfeit", None, 0)
        if (claimed := (record.end, record.winner, record.points)) != due:
            self._fail(f"it ends in {_ending(*due)}, not {_ending(*claimed)}", number)
        if hand.result:
            yield Position(match, hand, number, len(hand.codes), None, move_ms, 0)

    def _deal(self, number: int, record: ExportedHand) -> Hand:
        rules = self._rules
        if [len(tiles) for tiles in record.dealt] != [rules.hand_size] * rules.players:
            self._fail(f"it doesn't deal {rules.hand_size} tiles to each of {rules.players} seats", number)
        if sorted(tile for tiles in (*record.dealt, record.boneyard) for tile in tiles) != list(rules.tile_set.tiles):
            self._fail(f"its tiles aren't one {rules.tiles} set", number)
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
        if fault.kind not in FAULT_KINDS:
            self._fail(f"{fault.kind!r} isn't a kind of fault")
        self._out.add(fault.seat)

    def _sides_out(self) -> set[int]:
        return set(map(self._rules.side_of, self._out))

    def _contested(self) -> bool:
        return self._rules.sides - len(self._sides_out()) >= 2

    def _fail(self, problem: str, hand: int | None = None, event: int | None = None) -> NoReturn:
        """Raise Mismatch. Its message counts hands and moves from 1, as the replays do."""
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


def _check_same_deal(record: ExportedMatch, earlier: ExportedMatch) -> None:
    moved, versions = record.match - earlier.match, earlier.versions or []
    sides = record.rules.sides

    def turned(row: list[Any]) -> list[Any]:
        """Move each side round. A pair keeps the order of its two seats."""
        return [row[seat - seat % sides + (seat - moved) % sides] for seat in range(len(row))]

    if (record.bots, record.versions or []) != (turned(earlier.bots), turned(versions)):
        raise Mismatch(f"Match {record.match}: its seating doesn't follow from match {earlier.match}, of its deal.")
    for number, (hand, twin) in enumerate(zip(record.hands, earlier.hands, strict=False), 1):
        same_tiles = list(map(set, hand.dealt)) == list(map(set, twin.dealt)) and hand.boneyard == twin.boneyard
        if not same_tiles or (number == 1 and hand.leader != twin.leader):
            raise Mismatch(
                f"Match {record.match}, hand {number}: it is dealt or led otherwise than in match {earlier.match}, "
                "of the same deal."
            )
    if (record.round, record.limits, record.seeds) != (earlier.round, earlier.limits, earlier.seeds):
        raise Mismatch(f"Match {record.match}: its round, limits or seeds aren't match {earlier.match}'s, of its deal.")
