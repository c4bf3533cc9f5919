"""A `Referee` plays one match. It asks the seats for their moves, applies them, and rules on faults."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Protocol

from arena.dominoes import Hand, Match, Move, Rules
from arena.dominoes.faults import BENCHED_CAUSE, Fault, FaultError
from arena.dominoes.match import Dealer
from arena.dominoes.records import Record, pack_hands, pack_side, store_hand


class Seat(Protocol):
    """A seat is taken by a Player, or by anything else that has these members."""

    seconds: float
    note: str

    async def begin_match(self, seat: int, seed: int) -> None: ...
    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move: ...
    def end_hand(self, hand: Hand, scores: Sequence[int]) -> None: ...
    def check_limits(self) -> None: ...
    def end_match(self, scores: Sequence[int], ranks: Sequence[int]) -> None: ...


class Referee:
    def __init__(self, rules: Rules, deal: Dealer, seats: Sequence[Seat]) -> None:
        self.match = Match(rules, deal)
        self.faults: list[Fault] = []
        self._deal = deal
        self._seats: list[Seat | None] = list(seats)  # A seat is None once it has forfeited.
        self._forfeited: dict[int, str] = {}  # This holds the kind of each side's first fault.
        self._hands: list[tuple[object, ...]] = []
        self._micros: list[list[int]] = [[] for _ in seats]

    async def play(self, benched_sides: Collection[int] = ()) -> None:
        match = self.match
        for seat, player in self._present():
            try:
                if match.rules.side_of(seat) in benched_sides:
                    raise FaultError("benched", BENCHED_CAUSE)
                await player.begin_match(seat, self._deal.bot_seed(seat))
            except FaultError as error:
                self._forfeit(seat, error)
        while not match.over and self._contested():
            await self._play_hand(match.next_hand())
        for seat, player in self._present():
            try:
                player.check_limits()
            except FaultError as error:
                self._forfeit(seat, error)
        ranks = self.ranks()
        for _, player in self._present():
            player.end_match(match.scores, ranks)

    def ranks(self) -> list[int]:
        return self.match.ranks(self._forfeited)

    def record(self, number: int, bots: Sequence[int]) -> Record:
        """Return the match's record. `bots` holds their ids by side."""
        count = len(bots)
        sides = b"".join(
            pack_side(bot, score, rank, self._forfeited.get(side), list(chain(*self._micros[side::count])))
            for side, (bot, score, rank) in enumerate(zip(bots, self.match.scores, self.ranks(), strict=True))
        )
        return Record(number, sides, pack_hands(self._hands), tuple(self.faults))

    async def _play_hand(self, hand: Hand) -> None:
        seats, scores, events = self._seats, self.match.scores, hand.codes
        micros: dict[int, int] = {}
        notes: dict[int, str] = {}
        while moves := hand.moves:
            if len(moves) == 1 or (player := seats[hand.seat]) is None:
                hand.play(moves[0])
                continue
            try:
                move = await player.choose(hand, scores)
            except FaultError as error:
                self._forfeit(hand.seat, error, len(events))
                if self._contested():
                    continue
                break
            micros[len(events)] = spent = int(player.seconds * 1e6)
            self._micros[hand.seat].append(spent)
            if player.note:
                notes[len(events)] = player.note
            hand.play(move)
        self._hands.append(store_hand(hand, micros, notes))
        if hand.result:
            self.match.score_hand()
            for player in seats:
                if player:
                    player.end_hand(hand, scores)

    def _present(self) -> list[tuple[int, Seat]]:
        return [(seat, player) for seat, player in enumerate(self._seats) if player]

    def _contested(self) -> bool:
        return len(self.match.scores) - len(self._forfeited) >= 2

    def _forfeit(self, seat: int, error: FaultError, event: int = 0) -> None:
        fault = Fault(seat, error.kind, error.cause, error.evidence, len(self._hands), event)
        self.faults.append(fault)
        self._forfeited.setdefault(self.match.rules.side_of(seat), fault.kind)
        self._seats[seat] = None
